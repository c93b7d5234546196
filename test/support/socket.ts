import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { WebSocketServer } from 'ws';

/** Slack's side of Socket Mode. */
export async function startSocketServer() {
  const waiting = new Map();
  const socket = { connections: 0, refuses: false };
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, verifyClient: () => !socket.refuses });
  let latest = null;
  server.on('connection', (client) => {
    latest = client;
    socket.connections++;
    client.on('message', (data) => {
      const { envelope_id, payload = {} } = JSON.parse(data);
      waiting.get(envelope_id)?.(payload);
    });
    client.send(JSON.stringify({ type: 'hello' }));
  });
  await once(server, 'listening');

  return Object.assign(socket, {
    url: `ws://127.0.0.1:${server.address().port}`,
    deliver(envelope) {
      const envelope_id = randomUUID();
      latest.send(JSON.stringify({ ...envelope, envelope_id, accepts_response_payload: true }));
      return new Promise((acknowledged) => waiting.set(envelope_id, acknowledged));
    },
    drop: () => latest.terminate(),
    /** Keeps the socket open but stops reading, as when a NAT drops the connection. */
    goSilent: () => latest.pause(),
    stop() {
      for (const client of server.clients) client.terminate();
      server.close();
    },
  });
}
