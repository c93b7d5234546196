// Requests as core holds them, and the few steps that take one from its card to applied.
import { approve } from '../../src/core/approval/clicks.ts';
import { withApprovalRules } from '../../src/core/approval/rules.ts';
import { clusterIdOf } from '../../src/core/cluster/cluster.ts';
import { MINUTE } from '../../src/core/duration.ts';
import { takeAnswers } from '../../src/core/execution/reconcile.ts';
import { previewChange } from '../../src/core/preview/preview.ts';
import { reconcile } from '../../src/core/request/reconcile.ts';
import { clusterWith, groupAt } from './groups.ts';

export const NOW = Date.UTC(2027, 0, 8, 6);
export const PROD = clusterWith({ emergency: { responders: ['U0RESPONDER'], maxIncrease: 5 } });

export const owed = (field, original, held, at = NOW) => ({ field, original, held: [held], at });
export const freezeOn = (name?, until?) => ({
  cluster: 'prod',
  place: clusterIdOf(PROD),
  group: name && { name, label: name, shortNames: [] },
  ...{ user: 'U0APPROVER', channel: 'C0INCIDENT', reason: 'release', since: NOW, until },
});

/** A group with `inService` of its desired, or else all of it. */
export function liveAt(sizes, { inService, name = 'web', ...traits } = {}) {
  const group = groupAt(sizes, traits);
  const count = inService ?? group.sizes.desired;
  const ref = { ...group.ref, name, label: name, asgName: name, arn: `arn:${name}` };
  return { ...group, ref, capacity: { inService: count, started: count, largestInstance: 1 } };
}

export const UNREADABLE = { kind: 'unreadable', problem: 'AWS said: Throttling.', lasting: false };

/** Takes sizes, a group or a reading. */
export function observed(what, at = NOW, rest = {}) {
  const group = typeof what === 'string' ? liveAt(what) : what;
  return { at, reading: group.kind ? group : { kind: 'found', group }, ...rest };
}

/** A pending request for `asked`, on sizes or on a list of groups. */
export function requestFor(groups, asked, { cluster = PROD, waiting = [], ...facts } = {}) {
  const surroundings = { scheduled: [], othersEmpty: false, remarks: [] };
  const wish = { cluster, asked, waiting, surroundings, timed: facts.forMs !== undefined, extras: {} };
  const live = typeof groups === 'string' ? [liveAt(groups)] : groups;
  const request = {
    ...{ id: 'request', revision: 1, state: 'pending', verb: 'scale', requester: 'U0ONCALL', fingerprint: 'twin' },
    ...{ createdAt: NOW, expiresAt: NOW + 30 * MINUTE, remindAt: NOW + 5 * MINUTE },
    ...{ unchanged: [], approvals: [], emergency: false, outbox: [], noticeCount: 0, leases: {} },
    changes: live.map((group) => previewChange({ ...wish, group }, NOW).change),
    terms: [{ cluster: cluster.alias, place: clusterIdOf(cluster) }],
    card: { channel: 'C0INCIDENT', ts: '1.0' },
    ...facts,
  };
  return withApprovalRules(request, { clusters: [cluster] }, new Map());
}

export function circumstances(observations = [], { cluster = PROD, arns, ...rest } = {}) {
  const arnOf = ({ reading }, index) => arns?.[index] ?? reading.group?.ref.arn ?? 'arn:web';
  return {
    config: { clusters: [cluster] },
    observations: new Map(observations.map((one, index) => [arnOf(one, index), one])),
    ...{ freezes: [], waiting: new Map(), spent: new Map(), doubts: new Map(), newToken: () => 'token' },
    now: observations[0]?.at ?? NOW,
    ...rest,
  };
}

/** A click by someone whom Slack admits, unless `standing` says otherwise. */
export function clicked(request, { user = 'U0APPROVER', action = 'approve', standing, cluster = PROD, ...rest } = {}) {
  const [clicker, requester] = [{ kind: 'admitted', via: user }, { kind: 'admitted' }];
  const admissions = [{ cluster, place: clusterIdOf(cluster), clicker, requester, earlier: new Map(), ...standing }];
  return approve(request, { user, action, revision: 1 }, circumstances([], { cluster, admissions, ...rest }));
}

/** Sends an approved request. `answerTo` is given each write's index. */
export function sent(request, groups, answerTo = (_) => ({ kind: 'accepted' }), rest = {}) {
  const known = circumstances(
    groups.map((group) => observed(group)),
    rest,
  );
  const { state, effects } = reconcile(request, known);
  const writes = effects.filter(({ kind }) => kind === 'write');
  const answers = writes.map(({ group, write }, index) => ({ arn: group.arn, write, answer: answerTo(index) }));
  return takeAnswers(state, answers, known).state;
}

/** One group's request, approved and seen at the sizes that it asked for. */
export function applied(sizes, asked, facts = {}) {
  const request = requestFor(sizes, asked, facts);
  const waiting = new Map([['arn:web', facts.waiting ?? []]]);
  const accepted = sent(clicked(request).state, [liveAt(sizes)], undefined, { waiting });
  return reconcile(accepted, circumstances([observed(liveAt(request.changes[0].preview.after))], { waiting })).state;
}

/** A transition in one line: its state, then the codes of its events, notices and effects. */
export const gist = ({ events = [], notices = [], effects = [] }, state) =>
  [
    state,
    ...events.map(({ event }) => event),
    ...notices.map(({ code }) => `says:${code}`),
    ...effects.map(({ kind }) => `does:${kind}`),
  ].join(' ');
