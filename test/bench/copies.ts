// Fills a store faster than Slack could, by copying what the bot itself stored.

import { randomUUID } from 'node:crypto';
import { DAY } from '../../src/core/duration.ts';
import { encodeRecord } from '../../src/workflow/engine/kind.ts';
import { REQUESTS } from '../../src/workflow/records/requests.ts';

const BATCH = 200;

async function inBatches({ store }, count, commitOf) {
  for (let from = 0; from < count; from += BATCH)
    await store.commit(commitOf(Array.from({ length: BATCH }, (_, i) => from + i)));
}

function saving(requests) {
  const entriesOf = (request) => {
    const due = REQUESTS.due(request, Date.now()).map(({ index, at }) => ({ index, score: at }));
    return [...REQUESTS.indexes(request), ...due.filter(({ score }) => Number.isFinite(score))];
  };
  return {
    saves: requests.map((request) => ({ key: REQUESTS.key(request.id), version: 0, body: encodeRecord(request, {}) })),
    add: requests.flatMap((request) => entriesOf(request).map((entry) => ({ ...entry, member: request.id }))),
  };
}

async function modelWith(stage, wanted) {
  const event = (await stage.audit()).find(({ event }) => event === wanted);
  return { event, body: (await stage.store.read(REQUESTS.key(event.request))).body };
}

/** Copies a finished request, with its index entries and one audit event. */
export async function addPast({ stage }, count) {
  const { event, body } = await modelWith(stage, 'settled');
  const model = REQUESTS.decode(body).record;
  await inBatches(stage, count, (numbers) => {
    const copies = numbers.map(() => ({ ...model, id: randomUUID() }));
    return { ...saving(copies), events: copies.map(({ id }) => JSON.stringify({ ...event, request: id })) };
  });
}

/** Copies an approved request for c0/g0 that waits for its start, to every group in turn. */
export async function addWaiting({ stage }, count) {
  const { body } = await modelWith(stage, 'scheduled');
  const all = stage.cloud.clusters.flatMap(({ name, groups }) => groups.map((group) => ({ cluster: name, group })));
  const [{ group: first }] = all;
  function copy(n) {
    const { cluster, group } = all[n % all.length];
    const moved = body.replaceAll(first.arn, group.arn).replaceAll(first.asgName, group.asgName);
    const { record: request } = REQUESTS.decode(
      moved.replace(/\bc0"/g, `${cluster}"`).replaceAll('"g0"', `"${group.name}"`),
    );
    return { ...request, id: randomUUID(), fingerprint: randomUUID() };
  }
  await inBatches(stage, count, (numbers) => saving(numbers.map(copy)));
}

/** Copies the whole audit, which is that of one request, evenly over the past 90 days. */
export async function addAudited({ stage }, count) {
  const events = await stage.audit();
  const start = Date.now() - 90 * DAY;
  function copy(n) {
    const [request, time] = [randomUUID(), new Date(start + (n / count) * 90 * DAY).toISOString()];
    return events.map((event) => JSON.stringify({ ...event, request, time }));
  }
  await inBatches(stage, count, (numbers) => ({ events: numbers.flatMap(copy) }));
}
