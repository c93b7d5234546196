// Promise 6, held against the nodes that the approved card's text named.
import { SECOND } from '../../../src/core/duration.ts';
import { changeTo } from '../../../src/core/request/request.ts';
import { drainStepOf } from '../../../src/core/scale-down/choose.ts';
import { namesIn, nodesOf, rowsOf, timesOf } from '../reading.ts';
import { approvalsOf } from './approvals.ts';
import { delayOf, movesOf, strayCause } from './races.ts';

const describe = ({ request, kind, instance }) => `${request}'s ${kind} of ${instance}`;

/** The rows that its approvers saw, if each of them named the instance. */
function approvedRows(world, { request: id, instance, leftAt }) {
  const { ledger, witness } = world;
  const request = ledger.requests.get(id);
  const rows = (request && approvalsOf(world, request, leftAt))?.map(({ seen }) => ({
    all: '',
    ...rowsOf(seen).get(witness.groupOf(instance).name),
    ...timesOf(seen),
  }));
  const names = [instance, ...namesIn(witness.hostOf(instance))];
  return rows?.every((row) => nodesOf(row).some((name) => names.includes(name))) ? rows : undefined;
}

function* terminationKept(world, act, [row]) {
  const { ledger } = world;
  const { group, instance, landed, found, readAt: from } = act;
  const finding = (what, race) => ({ promise: 6, race, what: `${describe(act)} ${what}` });
  const own = ledger.events.filter(({ request, groupArn }) => request === act.request && groupArn === group.arn);
  const intended = own.findLastIndex((e) => e.event === 'termination_intended' && e.instance === instance);
  if (intended < 0) yield finding('was not committed first');
  if (own.slice(0, intended).some(({ event }) => event === 'drain_stopped')) yield finding('came after a stop');
  const isSame = (other) => other.kind === 'terminate' && other.request === act.request && other.instance === instance;
  if (!act.isDeferred && ledger.acts.find((other) => isSame(other) && !other.isDeferred) !== act)
    yield finding('was sent twice');
  if (act.leftAt > row.end + SECOND + world.skewMs) yield finding('came after its end', act.wasFrozen && 'frozen');
  if (!landed) return;

  const isMeddling = (one) => one.instance === instance && one.at >= from && one.at <= landed.at;
  const strays = ledger.acts.filter((one) => one.isLate && isMeddling({ ...one, at: one.arrivedAt }));
  const race = ledger.meddling.some(isMeddling) || found.joinedAt >= from ? 'moved' : delayOf(act, ...strays);
  if (found.node && !found.node.isCordoned) yield finding('found it schedulable', race);
  // Where no kubelet can confirm it, a pod counts as gone after its grace period.
  const wasDead = ledger.meddling.some((one) => one.instance === instance && one.what === 'dies');
  const pods = found.pods.filter(({ graceEndsAt }) => !(wasDead && graceEndsAt <= landed.at + world.skewMs));
  if (pods.length) yield finding(`killed ${pods[0].name}`, race);
  const lateEvictions = ledger.acts.filter((one) => one.kind === 'evict' && one.instance === instance && one.isLate);
  if (found.homeless.length && !wasDead)
    yield finding(`left a pod of ${found.homeless[0].workload} with no place`, race ?? delayOf(...lateEvictions));

  const { choice } = drainStepOf(changeTo(ledger.requests.get(act.request), group.arn));
  if (landed.isRepeat || (!choice.byName && landed.after.desired < row.after.desired)) {
    const window = { group, own: act, from: from - group.around.behaviour.readLagMs, to: landed.at };
    const moved = movesOf(world, group, from, landed.at).length > 0;
    yield finding('took desired too low', moved ? 'moved' : (delayOf(act) ?? strayCause(world, window, () => true)));
  }
  const isHeld = (hold) => hold.owner === act.request && hold.arn === group.arn && landed.at <= hold.to;
  if (!ledger.holds.some(isHeld)) yield { ...finding('landed without the lock', delayOf(act)), promise: 4 };
}

export function* drainsKept(world) {
  const { ledger, model } = world;
  for (const act of ledger.acts) {
    const finding = (what) => ({ promise: 6, what: `${describe(act)} ${what}` });
    if (act.kind === 'uncordon') {
      if (act.wasTheirs && act.answer.kind === 'patched') yield finding("lifted a person's cordon");
      continue;
    }
    // An eviction does not say whose it is, and a process that stood still may send one after its lock has gone.
    const senders = act.kind === 'evict' ? [...ledger.requests.keys()] : [act.request];
    const rows = senders.map((request) => approvedRows(world, { ...act, request })).find(Boolean);
    if (!rows) yield finding('was not on an approved card');
    else if (act.kind === 'terminate') yield* terminationKept(world, act, rows);
    if (act.kind === 'evict' && (act.pod.controller?.kind ?? 'DaemonSet') === 'DaemonSet')
      yield finding(`took ${act.pod.name}, which may not be evicted`);
  }
  for (const { name, isCordoned, cordonedBy } of model?.nodes() ?? [])
    if (isCordoned && cordonedBy) yield { promise: 6, what: `${cordonedBy} left ${name} cordoned` };
}
