import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

export type Routes = {
  /** Present in HTTP mode only. */
  slackEvents?: RequestListener;
  /** What keeps the bot from working just now. */
  obstacles(): Promise<string[]>;
  metrics(): Promise<{ type: string; body: string }>;
};

/** The bot's one port: probes and metrics in both modes, and Slack's requests in HTTP mode. */
export async function serve(routes: Routes, host: string, port: number) {
  const server = createServer(async (request, response) => {
    const answer = (status: number, body: string, type = 'text/plain') =>
      response.writeHead(status, { 'content-type': type }).end(body);
    const route = `${request.method === 'HEAD' ? 'GET' : request.method} ${request.url?.split('?')[0]}`;
    if (!server.listening) response.setHeader('connection', 'close');

    if (route === 'POST /slack/events' && routes.slackEvents) {
      routes.slackEvents(request, response);
    } else if (route === 'GET /healthz') {
      answer(200, 'ok\n');
    } else if (route === 'GET /readyz') {
      const obstacles = await routes.obstacles();
      answer(obstacles.length ? 503 : 200, `${obstacles.join('\n') || 'ok'}\n`);
    } else if (route === 'GET /metrics') {
      const { body, type } = await routes.metrics();
      answer(200, body, type);
    } else {
      answer(404, 'not found\n');
    }
  });
  await once(server.listen({ host, port, backlog: 1024 }), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    /** Resolves once every request that was begun has had its answer. */
    async close() {
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      await once(server.close(), 'close');
      clearInterval(sweep);
    },
  };
}
