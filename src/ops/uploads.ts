// Limits request bodies. Anyone who reaches the port can send one, and a signature can be checked only on a complete
// body.
import type { IncomingMessage } from 'node:http';

const LARGEST_BODY = 2 ** 20;
/** Slack's payloads are nearly always under 64 KiB. Such bodies are accepted however many large ones are being read. */
const ORDINARY_BODY = 64 * 2 ** 10;
const LARGE_BODIES_AT_ONCE = 8;

export type Upload = { body: Buffer } | { status: number; problem: string };

const TOO_LARGE = { status: 413, problem: 'the body is over 1 MB' };
const TOO_MANY = { status: 503, problem: 'too many large bodies at once' };

/**
 * Returns a function that reads a body, or stops reading and gives the reason. Its promise never settles if the sender
 * disconnects.
 */
export function uploadReader() {
  const large = new Set<IncomingMessage>();
  return (request: IncomingMessage) =>
    new Promise<Upload>((resolve) => {
      if (Number(request.headers['content-length']) > LARGEST_BODY) return resolve(TOO_LARGE);
      const chunks: Buffer[] = [];
      let size = 0;
      const refuse = (refusal: Upload) => {
        request.pause().off('data', take);
        chunks.length = 0;
        large.delete(request);
        resolve(refusal);
      };
      const take = (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > ORDINARY_BODY) large.add(request);
        if (size > LARGEST_BODY) refuse(TOO_LARGE);
        else if (large.size > LARGE_BODIES_AT_ONCE) refuse(TOO_MANY);
      };
      request.on('data', take);
      request.on('end', () => resolve({ body: Buffer.concat(chunks.splice(0)) }));
      request.on('close', () => large.delete(request));
    });
}
