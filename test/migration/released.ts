// What each release left in Redis and in Slack, and what stood in AWS and Kubernetes then.
// The fixtures must work in every later release, so never regenerate one. Their ARNs depend on the order of the groups here.
import { readFileSync } from 'node:fs';
import { HOME } from '../../src/sandbox/aws/cloud.ts';
import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { hostsOf } from '../kubernetes/on-stage.ts';
import { Shown } from '../support/shown.ts';
import { APPROVER, CHANNEL, OTHER_CHANNEL, SECOND_APPROVER } from '../support/stage.ts';

const US = { ...HOME, region: 'us-east-1' };

export const FORMAT_2_CONFIG = {
  clusters: {
    prod: { region: HOME.region, approvers: [APPROVER], kubernetes: 'drain' },
    us: { region: US.region, approvers: [SECOND_APPROVER] },
  },
};

export const FORMAT_3_CONFIG = {
  clusters: {
    prod: { region: HOME.region, approvers: [APPROVER], kubernetes: 'drain', nodePools: true },
    edge: { region: HOME.region, approvers: [APPROVER], alerts: { channel: OTHER_CHANNEL, after: '1m' } },
    dev: {
      region: HOME.region,
      approvers: [APPROVER],
      sleep: { awake: 'daily 07:00-20:00', zone: 'UTC', channel: CHANNEL },
    },
  },
};

export const fixtureOf = (format) =>
  JSON.parse(readFileSync(new URL(`../fixtures/format-${format}.json`, import.meta.url), 'utf8'));

/** A fixture's request for a group, as it was stored. */
export const storedRequest = (format, name) =>
  fixtureOf(format)
    .redis.filter(([, key]) => key.startsWith('request:'))
    .map(([, , , body]) => JSON.parse(body))
    .find(({ changes }) => changes[0].group.name === name);

async function load(stage, format) {
  const { savedAt, redis, slack, cordons } = fixtureOf(format);
  await stage.connect();
  for (const [command, key, ...args] of redis) await stage.redis.call(command, stage.prefix + key, ...args);
  stage.workspace.messages.push(...slack);
  stage.jump(savedAt - stage.now());
  const cardFor = (name) =>
    new Shown(
      stage,
      slack.find(({ ts }) => ts === storedRequest(format, name).card.ts),
    );
  return { cardFor, cordons, audit: await stage.audit() };
}

/** An open card, a write that got no answer, a timer and a freeze. */
export async function leftByRelease01(stage) {
  const loaded = await load(stage, 1);
  const { cloud } = stage;
  const groups = {
    boosted: cloud.managedGroup('prod/boosted', '3/4/30'),
    pending: cloud.managedGroup('prod/pending', '1/2/4'),
    sending: cloud.selfManagedGroup('prod/sending', '1/2/6'),
    frozen: cloud.selfManagedGroup('prod/frozen', '1/2/4'),
  };
  return { ...loaded, groups };
}

/** A start time, an end time, a card for two clusters, and a drain that waits for a disruption budget. */
export async function leftByRelease02(stage) {
  const loaded = await load(stage, 2);
  const { cloud } = stage;
  const groups = {
    later: cloud.managedGroup('prod/later', '1/2/4'),
    boosted: cloud.selfManagedGroup('prod/boosted', '1/2/4'),
    here: cloud.managedGroup('prod/both', '1/2/4'),
    there: cloud.selfManagedGroup('us/both', '1/2/4', {}, US),
    drained: cloud.selfManagedGroup('prod/drained', '1/3/4'),
  };
  const { model, stop } = await startKubernetes(cloud, 'prod');
  stage.onClose(stop);
  model.workload('checkout', { on: hostsOf(groups.drained) });
  const setBudget = model.budget('checkout-pdb', 'checkout', { maxUnavailable: 0 });
  groups.boosted.edit({ max: 30 });
  for (const { name, cordonedBy } of loaded.cordons) model.editNode(name, { isCordoned: true, cordonedBy });
  return { ...loaded, groups, model, setBudget };
}

/** The groups, pods and NodePool of format 3's fixture, before anything was changed. */
async function worldOfRelease03(stage) {
  const { cloud } = stage;
  const groups = {
    later: cloud.managedGroup('prod/later', '1/2/4'),
    boosted: cloud.selfManagedGroup('prod/boosted', '1/2/4'),
    pending: cloud.managedGroup('prod/pending', '1/2/4'),
    frozen: cloud.managedGroup('prod/frozen', '1/2/4'),
    drained: cloud.selfManagedGroup('prod/drained', '1/3/4'),
    full: cloud.managedGroup('edge/full', '1/4/4'),
    asleep: cloud.selfManagedGroup('dev/asleep', '1/2/4'),
  };
  const { model, stop } = await startKubernetes(cloud, 'prod');
  stage.onClose(stop);
  model.workload('checkout', { on: hostsOf(groups.drained) });
  const setBudget = model.budget('checkout-pdb', 'checkout', { maxUnavailable: 0 });
  return { groups, model, setBudget, pool: model.nodePool('general', { cpu: 10 }) };
}

/** A start time, timers of a group and a NodePool, an open card, a freeze, an alert, a drain and a sleeping cluster, just after 20:00. */
export async function leftByRelease03(stage) {
  const loaded = await load(stage, 3);
  const world = await worldOfRelease03(stage);
  world.groups.boosted.edit({ max: 30 });
  world.groups.asleep.edit({ min: 0, desired: 0, max: 0 });
  world.pool.edit({ cpu: 20 });
  for (const { name, cordonedBy } of loaded.cordons) world.model.editNode(name, { isCordoned: true, cordonedBy });
  const messageAbout = (text) =>
    stage.workspace.messages.map((message) => new Shown(stage, message)).find((shown) => shown.text.includes(text));
  return { ...loaded, ...world, messageAbout };
}

/** The names of the indexes that only formats 1 and 2 used, and that still have an entry. */
export async function oldIndexesLeft({ redis, prefix }) {
  const names = (await redis.keys(`${prefix}index:*`)).map((key) => key.slice(`${prefix}index:`.length));
  return names.filter((name) => /^(owing|due:(work|slack|timers|cards|freezes|watches)$)/.test(name));
}

/** Saves a record over whatever is stored under its key. */
export async function overwrite({ store }, key, record, add = []) {
  const { version = 0 } = (await store.read(key)) ?? {};
  await store.commit({ saves: [{ key, version, body: JSON.stringify(record) }], add });
}

/** Stores an applied change as a replica of 0.2 does, and makes it in AWS. `owed` has the values that its timer goes back to. */
export async function changeByOldReplica(stage, group, asked, { owed = {}, forMs, leases = {} } = {}) {
  const [now, before, id] = [stage.now(), { ...group.live }, crypto.randomUUID()];
  group.edit(asked);
  const after = { ...group.live };
  const plan = { before, after, write: asked, removed: Math.max(before.desired - after.desired, 0) };
  const restores = Object.entries(owed).map(([field, original]) => ({
    field,
    original,
    held: [after[field]],
    at: now + forMs,
  }));
  const template = storedRequest(2, 'boosted');
  const { name, arn } = group;
  const change = {
    ...template.changes[0],
    group: { ...template.changes[0].group, arn, name, label: name, asgName: name },
    asked,
    preview: plan,
    autoscalerCheckAt: undefined,
    run: { state: 'settled', since: now, dueAt: now, write: { plan, token: id, sentAt: now, deadline: now } },
    restore: forMs && { owed: restores, closed: [], reported: 0, retryAt: now, writing: [] },
  };
  const card = { channel: template.card.channel, ts: `${Math.floor(now / 1000)}.9${String(now).slice(-5)}` };
  stage.workspace.messages.push({ ...fixtureOf(2).slack[1], ...card });
  const approvals = [{ ...template.approvals[0], at: now }];
  const request = { ...template, format: 1, id, createdAt: now, endsAt: undefined, forMs, approvals, card, leases };
  const timerIndexes = forMs ? ['owing', `owing:${arn}`] : [];
  await overwrite(stage, `request:${id}`, { ...request, changes: [change] }, [
    ...['history', ...timerIndexes].map((index) => ({ index, member: id, score: now })),
    ...(forMs ? [{ index: 'due:work', member: id, score: now + forMs }] : []),
  ]);
  return id;
}

export const formatOf = async ({ store }, key) => JSON.parse((await store.read(key)).body).format;
