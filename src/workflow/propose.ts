// From a wish to a card. Scale, undo, extend and the form all come through here.
import { createHash } from 'node:crypto';
import { auditEvent } from '../core/audit.ts';
import { type Cluster, placeOf, resolveCluster } from '../core/cluster.ts';
import { absolute, type Command, type Extras, formatCommand, LIMITS, type Target } from '../core/command/command.ts';
import type { Locator } from '../core/group.ts';
import { type Refused, refuse, say, someOf } from '../core/phrase.ts';
import { explained } from '../core/request/draft.ts';
import { termsOf } from '../core/request/preview.ts';
import type { Request } from '../core/request/request.ts';
import { formatSizes } from '../core/sizes.ts';
import { findGroups } from './lookup.ts';
import { type Opened, openRequest } from './open.ts';
import type { Context } from './ports.ts';
import { type Ask, type Preview, preview } from './preview.ts';
import { admitRequester, type Caller } from './roles.ts';
import { commitEvents } from './transact.ts';

export type Proposal = Extras & {
  verb: Request['verb'];
  names: string[];
  ask: Ask;
  retype(names: string[]): string;
};

/** Refusals that are a rule's doing, and so an auditor's business. Typos are not. */
const AUDITED = [
  'not-member',
  'not-requester',
  'wrong-channel',
  'read-only',
  'wrong-account',
  'above-ceiling',
  'protected',
  'frozen',
];

function newRequest(
  { clock }: Context,
  cluster: Cluster,
  caller: Caller,
  proposal: Proposal,
  previewed: Preview,
): Request {
  const { changes, unchanged, emergencySpent } = previewed;
  const { verb, forMs, reason } = proposal;
  const wishes = changes.map(({ group, asked }) => [group.arn, asked.min, asked.desired, asked.max].join()).sort();
  return {
    format: 1,
    id: clock.uuid(),
    revision: 1,
    state: 'pending',
    verb,
    cluster: cluster.alias,
    place: placeOf(cluster),
    requester: caller.user,
    reason,
    forMs,
    fingerprint: createHash('sha256')
      .update(JSON.stringify([caller.user, wishes, forMs, reason]))
      .digest('hex'),
    createdAt: clock.now(),
    expiresAt: clock.now() + cluster.policy.expiresAfterMs,
    changes,
    unchanged,
    terms: termsOf(cluster, { ...previewed, forMs }),
    emergencySpent,
    approvals: [],
    emergency: false,
    card: { channel: caller.channel },
    outbox: [],
    noticeCount: 0,
    leases: {},
  };
}

async function attempt(
  context: Context,
  cluster: Cluster,
  caller: Caller,
  proposal: Proposal,
): Promise<Opened | (Refused & { groups?: Locator[] })> {
  const admitted = await admitRequester(context, cluster, caller);
  if (admitted.kind === 'refused') return admitted;
  const found = await findGroups(context, cluster, proposal.names, proposal.retype);
  if (found.kind === 'refused') return found;
  if (found.groups.length > LIMITS.groups) {
    const text = say`That matches ${found.groups.length} groups, and one request takes ${LIMITS.groups} at most. Narrow the pattern, or split the list.`;
    return refuse('too-many-groups', text);
  }

  const previewed = await preview(context, cluster, found, proposal.ask, proposal);
  if (previewed.kind === 'refused') return { ...previewed, groups: found.groups };
  if (!previewed.changes.length) {
    const standing = previewed.unchanged.map(
      ({ label, sizes }) => `${cluster.alias}/${label} is already at ${formatSizes(sizes)}`,
    );
    return refuse('unchanged', say`Nothing to change: ${someOf(standing, 5)} (min/desired/max).`);
  }
  return openRequest(context, {
    ...newRequest(context, cluster, caller, proposal, previewed),
    requesterVia: admitted.via,
  });
}

export async function propose(
  context: Context,
  cluster: Cluster,
  caller: Caller,
  proposal: Proposal,
): Promise<Opened | Refused> {
  const result = await attempt(context, cluster, caller, proposal);
  if (result.kind === 'refused' && AUDITED.includes(result.refusal.code)) {
    const details = {
      cluster: cluster.alias,
      user: caller.user,
      reason: proposal.reason,
      card: { channel: caller.channel },
      ...explained(result.refusal),
    };
    // Someone who may not ask at all is refused before AWS is asked what the names mean.
    const groups = result.groups ?? proposal.names.map((name) => ({ name, shortNames: undefined }));
    const events = groups.map(({ name, shortNames }) =>
      auditEvent('refused', context.clock.now(), { ...details, group: name, groupShortNames: shortNames }),
    );
    await commitEvents(context, events);
  }
  return result;
}

/** Proposes for the groups that a typed command names. */
export async function proposeTyped(
  context: Context,
  caller: Caller,
  command: { verb: 'scale' | 'undo'; target: Target; sizes?: Parameters<typeof absolute>[0] } & Extras,
  ask: (cluster: Cluster) => Ask,
): Promise<Opened | Refused> {
  const resolved = resolveCluster(context.config, command.target);
  if (resolved.kind === 'refused') return resolved;
  const { cluster } = resolved;
  const { verb, target, sizes, forMs, reason } = command;
  const retype = (names: string[]) => formatCommand(verb, { cluster: cluster.alias, names }, sizes, command);
  return propose(context, cluster, caller, { verb, names: target.names, forMs, reason, ask: ask(cluster), retype });
}

export const scale = (context: Context, caller: Caller, command: Extract<Command, { verb: 'scale' }>) =>
  proposeTyped(context, caller, command, () => (group) => ({
    kind: 'asked',
    asked: absolute(command.sizes, group.sizes),
  }));
