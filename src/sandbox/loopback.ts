import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export type Incoming = { method: string; url: URL; headers: IncomingMessage['headers']; body: string };
export type Reply = { status: number; headers?: Record<string, string>; body: string };

export const json = (value: unknown, status = 200, headers: Reply['headers'] = {}): Reply => ({
  status,
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(value),
});

/** Starts a server on 127.0.0.1. If `handle` returns no reply, the connection is cut. */
export async function serveOnLoopback(handle: (incoming: Incoming) => Promise<Reply | undefined>, port = 0) {
  const server = createServer(async (request, response) => {
    const { method = '', url = '', headers } = request;
    try {
      const reply = await handle({ method, url: new URL(url, 'http://127.0.0.1'), headers, body: await text(request) });
      if (reply) response.writeHead(reply.status, reply.headers).end(reply.body);
      else response.destroy();
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  });
  // Idle connections are never closed, because a client that reused one at that moment would get a reset.
  server.keepAliveTimeout = 0;
  await once(server.listen({ host: '127.0.0.1', port, backlog: 2048 }), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

type Interceptor<Call> = (proceed: () => Reply, call: Call) => Reply | undefined | Promise<Reply | undefined>;

/** A log of an API's calls, and the means to make them slow or make them fail. */
export class Traffic<Call extends { action: string }> {
  readonly calls: Call[] = [];
  #interceptors: { action: string; left: number; run: Interceptor<Call> }[] = [];

  /** Passes the next `times` calls of `action` (`*` for any) to `run`. Returns a function that stops intercepting. */
  intercept(action: string, run: Interceptor<Call>, times = 1): () => void {
    const interceptor = { action, left: times, run };
    this.#interceptors.push(interceptor);
    return () => {
      interceptor.left = 0;
    };
  }

  async pass(call: Call, proceed: () => Reply): Promise<Reply | undefined> {
    this.calls.push(call);
    const interceptor = this.#interceptors.find(({ action, left }) => left > 0 && [call.action, '*'].includes(action));
    if (!interceptor) return proceed();
    interceptor.left--;
    return interceptor.run(proceed, call);
  }
}
