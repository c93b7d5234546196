import { once } from 'node:events';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';
import { expect, test } from 'vitest';
import { serve } from '../../src/ops/http.ts';
import { until } from '../support/wait.ts';

const MB = 2 ** 20;
const routes = {
  slackEvents: (request, response) => response.end(`${request.rawBody.length}`),
  notReadyReasons: async () => [],
};

async function served(onTestFinished) {
  const server = await serve(routes, '127.0.0.1', 0);
  onTestFinished(() => server.close());
  const post = (body) =>
    fetch(`http://127.0.0.1:${server.port}/slack/events`, { method: 'POST', body, duplex: 'half' });
  return { ...server, post };
}

/** Sends the start of a request, and never its end. */
function unfinished(port, header, body = '') {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  const upload = { answer: '', closed: new Promise((resolve) => socket.on('close', resolve)), socket };
  socket.on('data', (text) => (upload.answer += text));
  socket.write(`POST /slack/events HTTP/1.1\r\nhost: bot\r\n${header}\r\n\r\n${body}`);
  return upload;
}

test('a body of 1 MB is taken and a larger one refused, with or without a length', async ({ onTestFinished }) => {
  const { post } = await served(onTestFinished);
  for (const form of [(size) => Buffer.alloc(size), (size) => new Blob([Buffer.alloc(size)]).stream()]) {
    expect(await (await post(form(MB))).text()).toBe(`${MB}`);
    expect((await post(form(MB + 1))).status).toBe(413);
  }
});

test('concurrent large uploads are limited, and an ordinary request still gets through', async ({ onTestFinished }) => {
  const { port, post } = await served(onTestFinished);
  const uploads = Array.from({ length: 30 }, () => unfinished(port, `content-length: ${MB}`, 'x'.repeat(MB / 8)));
  await until('all but 8 to be refused', () => uploads.filter(({ answer }) => / 503 /.test(answer)).length === 22);
  expect(await (await post('hello')).text()).toBe('5');
});

test('a request that never ends is timed out', async ({ onTestFinished }) => {
  const upload = unfinished((await served(onTestFinished)).port, 'content-length: 100', 'x');
  await upload.closed;
  expect(upload.answer).toContain(' 408 ');
});

test('closing finishes an answer, and cuts off an upload', async () => {
  let held = null;
  const server = await serve({ ...routes, slackEvents: (_, response) => (held = response) }, '127.0.0.1', 0);
  const upload = unfinished(server.port, 'content-length: 100', 'x');
  await once(upload.socket, 'connect');
  const answer = fetch(`http://127.0.0.1:${server.port}/slack/events`, { method: 'POST', body: 'x' });
  await until('the request', () => held);
  const closed = server.close();
  await upload.closed;
  held.end('late');
  expect([upload.answer, await (await answer).text()]).toEqual(['', 'late']);
  await closed;
});

test('with no host it answers on every kind of loopback address that there is', async ({ onTestFinished }) => {
  const server = await serve(routes, undefined, 0);
  onTestFinished(() => server.close());
  const hasIpv6 = Object.values(networkInterfaces()).some((list) => list.some(({ address }) => address === '::1'));
  for (const host of ['127.0.0.1', ...(hasIpv6 ? ['[::1]'] : [])])
    expect((await fetch(`http://${host}:${server.port}/healthz`)).status).toBe(200);
});
