import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { SECOND } from '../core/duration.ts';
import { uploadReader } from './uploads.ts';

const TIMEOUTS = { requestTimeout: 10 * SECOND, headersTimeout: 10 * SECOND, connectionsCheckingInterval: SECOND / 2 };
/** How long data that is already in transit gets to arrive before a connection is closed. */
const GRACE = SECOND;

export type Routes = {
  /** Present in HTTP mode only. */
  slackEvents?: RequestListener;
  /** Returns the reasons why the bot is not ready, if any. */
  notReadyReasons(): Promise<string[]>;
  metrics(): Promise<{ type: string; body: string }>;
};

async function route(routes: Routes, request: IncomingMessage, response: ServerResponse) {
  const answer = (status: number, body: string, type = 'text/plain') =>
    response.writeHead(status, { 'content-type': type }).end(body);
  const wanted = `${request.method === 'HEAD' ? 'GET' : request.method} ${request.url?.split('?')[0]}`;

  if (wanted === 'POST /slack/events' && routes.slackEvents) {
    routes.slackEvents(request, response);
  } else if (wanted === 'GET /healthz') {
    answer(200, 'ok\n');
  } else if (wanted === 'GET /readyz') {
    const notReadyReasons = await routes.notReadyReasons();
    answer(notReadyReasons.length ? 503 : 200, `${notReadyReasons.join('\n') || 'ok'}\n`);
  } else if (wanted === 'GET /metrics') {
    const { body, type } = await routes.metrics();
    answer(200, body, type);
  } else {
    answer(404, 'not found\n');
  }
}

/**
 * Sends an error and closes the connection 1 second later. Ending the response normally would read the rest of the
 * request body, and closing at once could reset the connection before the client reads the error.
 */
function rejectUpload(response: ServerResponse, status: number, problem: string) {
  const body = `${problem}\n`;
  const headers = { 'content-type': 'text/plain', 'content-length': body.length, connection: 'close' };
  response.writeHead(status, headers).write(body);
  setTimeout(() => response.destroy(), GRACE);
}

/**
 * The bot's one port: probes and metrics in both modes, and Slack's requests in HTTP mode.
 * With no `host`, Node listens on every IPv6 and IPv4 address, or on IPv4 alone where there is no IPv6.
 */
export async function serve(routes: Routes, host: string | undefined, port: number) {
  const readUpload = uploadReader();
  const sockets = new Set<Socket>();
  const answering = new WeakMap<Socket, ServerResponse>();

  const server = createServer(TIMEOUTS, async (request, response) => {
    const upload = await readUpload(request);
    if ('problem' in upload) return rejectUpload(response, upload.status, upload.problem);
    answering.set(request.socket, response);
    if (!server.listening) response.setHeader('connection', 'close');
    // Bolt takes a body that has already been read from `rawBody`.
    await route(routes, Object.assign(request, { rawBody: upload.body }), response);
  });
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen({ host, port, backlog: 1024 }), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    /** Resolves once every fully received request has been answered. */
    async close() {
      const cutAt = performance.now() + GRACE;
      const sweep = setInterval(() => {
        server.closeIdleConnections();
        if (performance.now() < cutAt) return;
        for (const socket of sockets) if (answering.get(socket)?.writableEnded ?? true) socket.destroy();
      }, 50);
      await once(server.close(), 'close');
      clearInterval(sweep);
    },
  };
}
