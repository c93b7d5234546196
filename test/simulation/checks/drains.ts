// Promise 6, checked against the nodes that the approved card's text named.
import { SECOND } from '../../../src/core/duration.ts';
import { changeTo } from '../../../src/core/request/request.ts';
import { drainStepOf } from '../../../src/core/scale-down/choose.ts';
import { namesIn, nodesOf, rowsOf, timesOf } from '../card-text.ts';
import { approvalsOf } from './approvals.ts';
import { delayedWriteRace, delayRaceOf, movesOf } from './races.ts';
import { checkEviction, isWarnedOf } from './workloads.ts';

const describe = ({ request, kind, instance }) => `${request}'s ${kind} of ${instance}`;

/** The card rows that the request's approvers saw, if every row named the instance. */
function approvedRows(world, { request: id, instance, leftAt }) {
  const { history, drainRecorder } = world;
  const request = history.requests.get(id);
  const rows = (request && approvalsOf(world, request, leftAt))?.map(({ seen }) => ({
    all: '',
    ...rowsOf(seen).get(drainRecorder.groupOf(instance).name),
    ...timesOf(seen),
  }));
  const names = [instance, ...namesIn(drainRecorder.hostOf(instance))];
  return rows?.every((row) => nodesOf(row).some((name) => names.includes(name))) ? rows : undefined;
}

function* checkTermination(world, call, [row]) {
  const { history } = world;
  const { group, instance, landed, found, readAt: from } = call;
  const finding = (what, race) => ({ promise: 6, race, what: `${describe(call)} ${what}` });
  const own = history.events.filter(({ request, groupArn }) => request === call.request && groupArn === group.arn);
  const intended = own.findLastIndex((e) => e.event === 'termination_intended' && e.instance === instance);
  if (intended < 0) yield finding('was not committed first');
  if (own.slice(0, intended).some(({ event }) => event === 'drain_stopped')) yield finding('came after a stop');
  const isSame = (other) => other.kind === 'terminate' && other.request === call.request && other.instance === instance;
  if (!call.isDeferred && history.drainCalls.find((other) => isSame(other) && !other.isDeferred) !== call)
    yield finding('was sent twice');
  if (call.leftAt > row.end + SECOND + world.skewMs) yield finding('came after its end', call.wasFrozen && 'frozen');
  if (!landed) return;

  const isSinceLastRead = (one) => one.instance === instance && one.at >= from && one.at <= landed.at;
  const lateCalls = history.drainCalls.filter((one) => one.isLate && isSinceLastRead({ ...one, at: one.arrivedAt }));
  const race =
    history.nodeDisruptions.some(isSinceLastRead) || found.joinedAt >= from ? 'moved' : delayRaceOf(call, ...lateCalls);
  if (found.node && !found.node.isCordoned) yield finding('found it schedulable', race);
  if (found.node && !found.node.isExcludedFromLoadBalancers) yield finding('found it in its load balancers', race);
  // On a dead node no kubelet can confirm a deletion, so a pod counts as gone after its grace period.
  const isDead = found.node?.isReady === false;
  const isWrittenOff = isDead && /terminated whatever runs on it/.test(row.all);
  const pods = found.pods.filter(({ graceEndsAt }) => !(isDead && graceEndsAt <= landed.at + world.skewMs));
  if (pods.length && !isWrittenOff) yield finding(`killed ${pods[0].name}`, race);
  if (found.attached.length && !isDead) yield finding('found a volume still attached', race);
  const lateEvictions = history.drainCalls.filter(
    (one) => one.kind === 'evict' && one.instance === instance && one.isLate,
  );
  for (const [workload, lost] of isDead ? [] : found.unrecovered)
    if (lost > Number(isWarnedOf(row, /One pod short/, workload)))
      yield finding(`left ${workload} ${lost} Ready pods short`, race ?? delayRaceOf(...lateEvictions));

  const { choice } = drainStepOf(changeTo(history.requests.get(call.request), group.arn));
  if (row.isReplacement) {
    if (landed.after.desired !== landed.before.desired) yield finding('changed desired');
  } else if (landed.isRepeat || (!choice.byName && landed.after.desired < row.after.desired)) {
    const window = { group, own: call, from: from - group.around.behaviour.readLagMs, to: landed.at };
    const moved = movesOf(world, group, from, landed.at).length > 0;
    yield finding(
      'took desired too low',
      moved ? 'moved' : (delayRaceOf(call) ?? delayedWriteRace(world, window, () => true)),
    );
  }
  const isHeld = (hold) => hold.owner === call.request && hold.arn === group.arn && landed.at <= hold.to;
  if (!history.lockHolds.some(isHeld)) yield { ...finding('landed without the lock', delayRaceOf(call)), promise: 4 };
}

export function* checkDrains(world) {
  const { history, model } = world;
  for (const call of history.drainCalls) {
    const finding = (what) => ({ promise: 6, what: `${describe(call)} ${what}` });
    if (call.kind === 'include') continue;
    if (call.kind === 'uncordon') {
      if (call.wasCordonedByPerson && call.answer.kind === 'patched') yield finding("lifted a person's cordon");
      continue;
    }
    // An eviction or a label carries no request id, and a paused process may send one after losing its lock.
    const senders = [
      call.request,
      ...(call.kind === 'evict' || call.kind === 'exclude' ? history.requests.keys() : []),
    ];
    const rows = senders.map((request) => approvedRows(world, { ...call, request })).find(Boolean);
    if (!rows) yield finding('was not on an approved card');
    else if (call.kind === 'terminate') yield* checkTermination(world, call, rows);
    else if (call.kind === 'evict') yield* checkEviction(world, call, rows[0]);
  }
  for (const { name, isCordoned, cordonedBy, isExcludedByBot } of model?.nodes() ?? []) {
    if (isCordoned && cordonedBy) yield { promise: 6, what: `${cordonedBy} left ${name} cordoned` };
    if (isExcludedByBot) yield { promise: 6, what: `${name} was left out of its load balancers` };
  }
}
