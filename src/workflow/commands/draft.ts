// From a proposal to the request that it would make. Nothing is stored or posted, so it also serves to try a command out.

import { createHash } from 'node:crypto';
import { deadlinesOf, withApprovalRules } from '../../core/approval/rules.ts';
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import {
  type CommandOptions,
  formatCommand,
  LIMITS,
  scaleCommand,
  type Target,
  type TypedSizes,
} from '../../core/command/command.ts';
import { needsZone, resolveTimes, type Times } from '../../core/command/moment.ts';
import { WIDENING_INTROS, withWidenedBounds } from '../../core/node-group/widen.ts';
import { listSome, type Refusal, type Refused, refuse, say, withOffer } from '../../core/phrase.ts';
import { changesIn, extrasOf, type Request } from '../../core/request/request.ts';
import { startTimeOf, type Timing, timingFrom } from '../../core/request/timing.ts';
import { isGroup } from '../../core/resource/resource.ts';
import { assignments, formatSizes, legendOf } from '../../core/sizes.ts';
import { resolveClusters } from '../../core/target/clusters.ts';
import type { Entry, Member } from '../../core/target/members.ts';
import { loadLiveWarnings } from '../card/other-cards.ts';
import { clustersOf, type Found, withoutClusters } from '../groups/find.ts';
import type { Context } from '../ports.ts';
import { loadEmergencyUse } from '../records/queries.ts';
import { admitMember, admitRequester, type Caller, profileOf } from '../roles.ts';
import type { NamedResource, ResourceInDetail } from './look-up.ts';
import { lookUp } from './look-up.ts';
import { type Ask, type GroupRefusal, type Preview, preview } from './preview.ts';
import { removalPreviewer } from './removal.ts';

export type Proposal = {
  verb: Request['verb'];
  target: Target;
  extras: CommandOptions;
  ask: Ask;
  /** As typed, for a scale command. */
  sizes?: TypedSizes;
  /** An end that is known already, as an extension's is. */
  endsAt?: number;
  raise?: Request['raise'];
  /** For a button: the very resources that it is about, and a key that is the same whoever clicks it. */
  button?: { key: string; picked: NamedResource[] };
};

/** For the audit: the groups that a refusal is about, or else the clusters. */
export type RefusedDraft = Refused & { members?: Member<Entry>[]; clusters?: Cluster[] };

export type Drafted = { kind: 'drafted'; request: Request } | RefusedDraft;

const retyper =
  ({ verb, sizes, extras, button }: Proposal) =>
  (target: Target, others = sizes) =>
    button ? formatCommand('status', target) : formatCommand(verb, target, others, extras);

/**
 * Whether the proposal could empty a group. Only then does the card need the other groups' sizes, to warn that it
 * empties the last one.
 */
const mayEmpty = ({ sizes, extras }: Proposal) =>
  !sizes ||
  extras.remove !== undefined ||
  [sizes.desired, sizes.max].some((size) => size !== undefined && Number.parseInt(String(size), 10) <= 0);

export const fingerprintOf = (facts: unknown) => createHash('sha256').update(JSON.stringify(facts)).digest('hex');

export async function timesOf(context: Context, user: string, extras: CommandOptions): Promise<Times | Refused> {
  const { zone = '' } = needsZone(extras) ? await profileOf(context, user) : {};
  return resolveTimes(extras, zone, context.clock.now());
}

/** Returns, for each cluster, the entry of `requesters` that admitted the caller. */
export async function admitRequesterInAll(
  context: Context,
  caller: Caller,
  clusters: Cluster[],
  reason: string | undefined,
  withOthers = (refusal: Refusal, _refused: Cluster[]): Refused => ({ kind: 'refused', refusal }),
): Promise<Map<Cluster, string | undefined> | RefusedDraft> {
  const admissions = await Promise.all(clusters.map((cluster) => admitRequester(context, cluster, caller)));
  const refused = clusters.filter((_, index) => admissions[index]?.kind === 'refused');
  const first = admissions.find((admission) => admission.kind === 'refused');
  if (first)
    return {
      ...withOthers(first.refusal, refused),
      clusters: refused,
    };

  const strict = clusters.find(({ policy }) => policy.requireReason);
  if (strict && !reason) {
    const text = say`${strict.alias} needs a reason for every change (requireReason). Send it again with reason= and why at its end.`;
    return { ...refuse('needs-reason', text, 'reason'), clusters: [strict] };
  }
  return new Map(
    clusters.map((cluster, index) => [
      cluster,
      admissions[index]?.kind === 'admitted' ? admissions[index].via : undefined,
    ]),
  );
}

const admitAll = (context: Context, caller: Caller, proposal: Proposal, clusters: Cluster[], found?: Found<Entry>) =>
  admitRequesterInAll(context, caller, clusters, proposal.extras.reason, (refusal, refused) =>
    withoutClusters(refusal, refused, clusters, retyper(proposal), proposal.target, found?.listings),
  );

/** Suggests a command that avoids the refusal, or else one that leaves the refused groups out. */
function withAlternative(
  { refusal, members }: GroupRefusal,
  proposal: Proposal,
  found: Found<Entry>,
  reads: ResourceInDetail[],
): Refused {
  const { target, sizes, button } = proposal;
  const retype = retyper(proposal);
  const refused: Refused = { kind: 'refused', refusal };
  const lead = WIDENING_INTROS[refusal.code];
  const groups = reads.flatMap(({ reading }) => ('group' in reading ? reading.group : []));
  if (lead && sizes && !button && !proposal.extras.remove)
    return withOffer(refused, lead, retype(target, withWidenedBounds(sizes, groups)));
  if (button || refusal.offer || proposal.extras.remove || found.members.length === members.length) return refused;

  const clusters = clustersOf(found.members);
  if (clusters.length > 1)
    return withoutClusters(refusal, clustersOf(members), clusters, retype, target, found.listings);
  const labels = members.map(({ locator }) => locator.label);
  const others = target.names.filter((name) => !labels.includes(name));
  const names =
    labels.every((label) => target.names.includes(label)) && !others.some((name) => name.includes('*'))
      ? others
      : [...target.names, ...labels.map((label) => `!${label}`)];
  const without = `I made no card for the other groups either. Without ${listSome(labels, 5)}:`;
  return withOffer(refused, without, retype({ ...target, names }));
}

/** When a drain is refused, suggests the same command without draining. */
function undrained(refused: Refused, { verb, target, sizes, extras, button }: Proposal, request: Request): Refused {
  const offer = (command: string) => withOffer(refused, 'To let AWS pick the nodes, undrained:', command);
  if (!button) return extras.remove ? refused : offer(formatCommand(verb, target, sizes, { ...extras, drain: false }));
  // A typed undo would undo the group's last change, which need not be the button's. A scale command cannot reinstate a
  // timer.
  const [only, ...others] = request.changes;
  if (!only || others.length || only.putsBack) return refused;
  const same: CommandOptions = { ...extrasOf(request, request.createdAt), drain: false };
  return offer(scaleCommand(only.resource, only.asked, same).command);
}

/** `key` is for a request that is the same one whoever asks for it. */
export function newRequest(
  { clock }: Context,
  caller: Caller,
  { verb, extras, raise, key }: Pick<Proposal, 'verb' | 'extras' | 'raise'> & { key?: unknown },
  { changes, unchanged }: Pick<Preview, 'changes' | 'unchanged'>,
  timing: Timing,
  admittedVia: Map<Cluster, string | undefined>,
): Request {
  const { reason, remove, drain } = extras;
  const asked = changes.map((change) => `${change.resource.id} ${assignments(change.asked)}`).sort();
  const clusters = [...admittedVia.keys()].filter((cluster) => changesIn({ changes }, clusterIdOf(cluster)).length);
  return {
    id: clock.uuid(),
    revision: 1,
    state: 'pending',
    verb,
    requester: caller.user,
    reason,
    timing,
    isUndrained: drain === false || undefined,
    raise,
    fingerprint: fingerprintOf(
      key ?? { user: caller.user, asked, start: timing.start, end: timing.end, reason, remove, drain },
    ),
    createdAt: clock.now(),
    ...deadlinesOf({ timing, changes }, clusters, clock.now()),
    changes,
    unchanged,
    approvalRules: clusters.map((cluster) => ({
      cluster: cluster.alias,
      clusterId: clusterIdOf(cluster),
      requesterVia: admittedVia.get(cluster),
      needs: 0,
      approvers: [],
      responders: [],
    })),
    authority: { kind: 'approvals', approvals: [] },

    // A card that is still open at its start time must stop promising that time.
    card: { channel: caller.channel, redrawAt: startTimeOf({ timing }) },
    outbox: [],
    noticeCount: 0,
  };
}

export async function draft(context: Context, caller: Caller, proposal: Proposal): Promise<Drafted> {
  const { target, extras, button } = proposal;
  const retype = retyper(proposal);
  const resolved = resolveClusters(context.config, target, retype);
  if (resolved.kind === 'refused') return resolved;
  const { clusters } = resolved;
  // Someone who may not ask at all is refused before AWS is asked. Among several clusters, only those that match count.
  const early =
    clusters.length === 1
      ? await admitAll(context, caller, proposal, clusters)
      : await admitMember(context, caller.user);
  if ('refusal' in early) return { clusters, ...early };
  const times = await timesOf(context, caller.user, extras);
  if (times.kind === 'refused') return times;

  const sought = { target, sizes: proposal.sizes, picked: button?.picked, needsSizes: mayEmpty(proposal) };
  const found = await lookUp(context, clusters, sought, retype);
  if (found.kind === 'refused') return found;
  const { members } = found;
  if (members.length > LIMITS.groups)
    return refuse(
      'too-many-groups',
      say`That matches ${members.length} groups, and one request takes ${LIMITS.groups} at most. Narrow the pattern, or split the list.`,
    );
  const admittedVia =
    early instanceof Map ? early : await admitAll(context, caller, proposal, clustersOf(members), found);
  if ('refusal' in admittedVia) return admittedVia;

  const reads = await found.read();
  const timing = timingFrom({ ...times, endsAt: times.endsAt ?? proposal.endsAt, forMs: extras.forMs });
  // This leaves a change as it is, unless the change removes running nodes.
  const removals = removalPreviewer(context, extras);
  const previewed = await preview(context, reads, found.listings, removals.withNamedNodes(proposal.ask), {
    timing,
    extras,
  });
  if (previewed.kind === 'refused') return { ...withAlternative(previewed, proposal, found, reads), members };
  if (!previewed.changes.length) {
    const currentSizes = previewed.unchanged.map(
      (one) => `${one.cluster}/${one.label} is already at ${formatSizes(one.sizes, one)}`,
    );
    const legend = legendOf(...previewed.unchanged.map(({ sizes }) => sizes));
    return refuse('unchanged', say`Nothing to change: ${listSome(currentSizes, 5)}${legend}.`);
  }

  const unmatched = found.unmatched.length ? found.unmatched.map(({ alias }) => alias) : undefined;
  const bare = {
    ...newRequest(context, caller, { ...proposal, key: button?.key }, previewed, timing, admittedVia),
    unmatched,
  };
  const [changes, emergencyUse, liveWarnings] = await Promise.all([
    removals.complete(bare, previewed.resources.filter(isGroup)),
    loadEmergencyUse(context, bare),
    loadLiveWarnings(context, bare),
  ]);
  if ('refusal' in changes) return undrained(changes, proposal, bare);
  return {
    kind: 'drafted',
    request: withApprovalRules({ ...bare, changes, liveWarnings }, context.config, emergencyUse),
  };
}
