// Requests as core holds them, and the few steps that take one from its card to applied.
import { approve } from '../../src/core/approval/clicks.ts';
import { withApprovalRules } from '../../src/core/approval/rules.ts';
import { clusterIdOf } from '../../src/core/cluster/cluster.ts';
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { reconcileRequest, takeAnswers } from '../../src/core/execution/reconcile.ts';
import { fireTimers } from '../../src/core/execution/timers.ts';
import { previewChange } from '../../src/core/preview/preview.ts';
import { timingFrom } from '../../src/core/request/timing.ts';
import { sequence } from '../../src/core/transition.ts';
import { clusterWith, groupAt } from './groups.ts';

export const NOW = Date.UTC(2027, 0, 8, 6);
export const PROD = clusterWith({ emergency: { responders: ['U0RESPONDER'], maxIncrease: 5 } });

export const linkFor = (id) => ({ id, requester: 'U0ONCALL', card: { channel: 'C0INCIDENT', ts: '1.0' } });

/** The track of a field that a request holds at `value`, and that goes back to `lasting` at `until`. */
export const timedTrack = (lasting, value, until = NOW, request = 'earlier') => ({
  lasting: { value: lasting },
  timed: [{ request, value, since: NOW - MINUTE, until, how: 'set' }],
  leftAt: [value],
  isWatched: true,
});

export const freezeOn = (name?, until?) => ({
  cluster: 'prod',
  clusterId: clusterIdOf(PROD),
  group: name && { name, label: name, shortNames: [] },
  ...{ user: 'U0APPROVER', channel: 'C0INCIDENT', reason: 'release', since: NOW, until },
});

/** A group with `inService` of its desired, or else all of it. */
export function liveAt(sizes, { inService, name = 'web', ...traits } = {}) {
  const group = groupAt(sizes, traits);
  const count = inService ?? group.sizes.desired;
  const ref = { ...group.ref, name, label: name, asgName: name, id: `arn:${name}` };
  return { ...group, ref, capacity: { inService: count, started: count, largestInstance: 1 } };
}

export const UNREADABLE = { kind: 'unreadable', problem: 'AWS said: Throttling.', lasting: false };

/** Takes sizes, a group or a reading. */
export function observed(what, at = NOW, rest = {}) {
  const group = typeof what === 'string' ? liveAt(what) : what;
  return { at, reading: group.kind ? group : { kind: 'found', group }, ...rest };
}

/** A pending request for `asked`, on sizes or on a list of groups. `tracks` is each group's timeline. */
export function requestFor(groups, asked, { cluster = PROD, tracks = {}, forMs, startsAt, endsAt, ...facts } = {}) {
  const timing = timingFrom({ forMs, startsAt, endsAt });
  const previewContext = { scheduled: [], othersEmpty: false, remarks: [] };
  const input = { cluster, asked, tracks, timing, previewContext, extras: {} };
  const live = typeof groups === 'string' ? [liveAt(groups)] : groups;
  const request = {
    ...{ ...linkFor('request'), revision: 1, state: 'pending', verb: 'scale', fingerprint: 'fingerprint', timing },
    ...{ createdAt: NOW, expiresAt: NOW + 30 * MINUTE, remindAt: NOW + 5 * MINUTE },
    ...{ unchanged: [], authority: { kind: 'approvals', approvals: [] }, outbox: [], noticeCount: 0 },
    changes: live.map((resource) => previewChange({ ...input, resource }, NOW).change),
    approvalRules: [{ cluster: cluster.alias, clusterId: clusterIdOf(cluster) }],
    ...facts,
  };
  return withApprovalRules(request, { clusters: [cluster] }, new Map());
}

/** What a decision is given. `ids` names the resource of each observation, where the reading does not. */
export function inputWith(observations = [], { cluster = PROD, ids, ...rest } = {}) {
  const idOf = ({ reading }, index) => ids?.[index] ?? reading.group?.ref.id ?? 'arn:web';
  return {
    config: { clusters: [cluster] },
    observations: new Map(observations.map((one, index) => [idOf(one, index), one])),
    ...{
      freezes: [],
      sleeps: [],
      timelines: new Map(),
      emergencyUse: new Map(),
      approvalDoubts: new Map(),
      schedules: new Map(),
    },
    newToken: () => 'token',
    now: observations[0]?.at ?? NOW,
    ...rest,
  };
}

/** A click by someone whom Slack admits, unless `admissions` says otherwise. */
export function clicked(
  request,
  { user = 'U0APPROVER', action = 'approve', admissions, cluster = PROD, ...rest } = {},
) {
  const admitted = { clicker: { kind: 'admitted', via: user }, requester: { kind: 'admitted' }, earlier: new Map() };
  const inCluster = { cluster, clusterId: clusterIdOf(cluster), ...admitted, ...admissions };
  return approve(request, { user, action, revision: 1 }, inputWith([], { cluster, admissions: [inCluster], ...rest }));
}

/** Fires the timers that are due at `now`. */
export const atTime = (request, now, rest = {}) =>
  fireTimers(request, inputWith([], { now, isLocked: () => false, isLeased: () => false, ...rest }));

/** Reads the groups, and answers any write that follows. `answerTo` is given each write's index. */
export function afterReading(request, groups, { answerTo = (_) => ({ kind: 'accepted' }), now = NOW, ...rest } = {}) {
  const input = inputWith(
    groups.map((group) => observed(group, now)),
    rest,
  );
  const decided = reconcileRequest(request, input);
  const writes = decided.effects.filter(({ kind }) => kind === 'write');
  const answers = writes.map(({ resource, write }, index) => [
    resource.id,
    { kind: 'write', write, answer: answerTo(index) },
  ]);
  return sequence(
    request,
    () => decided,
    (state) => takeAnswers(state, new Map(answers), input),
  );
}

/** The timelines that a decision saves, by resource id. */
export const savedTimelines = ({ effects }) =>
  new Map(effects.filter(({ kind }) => kind === 'timeline').map(({ resource, tracks }) => [resource.id, tracks]));

/** Reads prod/web at each of these sizes in turn. Returns the request and the group's tracks as they are afterwards. */
export const afterReadings = (before, readings, rest = {}) =>
  readings.reduce(({ request, tracks }, sizes) => {
    const next = afterReading(request, [liveAt(sizes)], { timelines: new Map([['arn:web', tracks]]), ...rest });
    return { request: next.state, tracks: savedTimelines(next).get('arn:web') ?? tracks };
  }, before);

/** One group's request and tracks, once it is approved and the group shows the sizes that it asked for. */
export function applied(sizes, asked, facts = {}) {
  const request = clicked(requestFor(sizes, asked, facts)).state;
  return afterReadings({ request, tracks: facts.tracks ?? {} }, [sizes, request.changes[0].preview.after]);
}

/** A transition in one line: its state, then the codes of its events and notices, then its writes. */
export const summarize = ({ events = [], notices = [], effects = [] }, state) =>
  [
    state,
    ...events.map(({ event }) => event),
    ...notices.map(({ code }) => `says:${code}`),
    ...effects.filter(({ kind }) => kind !== 'timeline').map(({ kind }) => `does:${kind}`),
  ].join(' ');

/** An applied outcome is settled once the bot has stopped counting its nodes. */
export const outcomeName = ({ kind, countAt }) => (kind === 'applied' && countAt === undefined ? 'settled' : kind);

/** Restores in one line. `max=4@2` means that max goes back to 4 in two hours. */
export const listRestores = (restores = []) =>
  restores.map(({ field, value, at }) => `${field}=${value}@${(at - NOW) / HOUR}`).join(' ');
