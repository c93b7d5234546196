// Buttons that make an ordinary new card, from whoever clicked.

import { askedByExtend, extensionOf, isExtendable } from '../../core/buttons/extend.ts';
import { isUndoable } from '../../core/buttons/undo.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { freezeRefusal } from '../../core/freeze/freeze.ts';
import { type Refused, refuse, say } from '../../core/phrase.ts';
import { UNCONFIGURED } from '../../core/reasons.ts';
import { type Change, clusterOf } from '../../core/request/change.ts';
import { changeTo, type Request } from '../../core/request/request.ts';
import { duplicateRefusal, type Opened } from '../card/open.ts';
import type { Context } from '../ports.ts';
import { loadFreezes } from '../records/freezes.ts';
import { loadRequest, UNKNOWN_REQUEST } from '../records/queries.ts';
import { admitRequester, type Caller } from '../roles.ts';
import { fingerprintOf, type Proposal } from './draft.ts';
import type { NamedResource } from './look-up.ts';
import { propose } from './propose.ts';
import { auditRefusal } from './refusals.ts';
import { askUndo } from './typed.ts';

/** `value` is the button's. `reason` is what the person gave when asked for one. */
export type ButtonClick = Caller & { value: string; reason?: string };
export type ButtonHandler = (context: Context, press: ButtonClick) => Promise<Opened | Refused>;

export type ButtonProposal = Pick<Proposal, 'verb' | 'ask' | 'endsAt' | 'raise'> & {
  /** The same for every click that would make the same card. */
  key: string;
  groups: NamedResource[];
  forMs?: number;
  reason?: string;
  /** Used where the policy requires no reason, so that an emergency approval need not ask for one. */
  fallbackReason?: string;
};

/** The clicker's channel, or else the first one that every cluster allows. */
function channelFor(clusters: Cluster[], own: string): string {
  const candidates = [own, ...clusters.flatMap(({ policy }) => policy.channels ?? [])];
  return (
    candidates.find((channel) => clusters.every(({ policy }) => policy.channels?.includes(channel) ?? true)) ?? own
  );
}

async function askForReason(context: Context, caller: Caller, groups: ButtonProposal['groups']): Promise<Refused> {
  const freezes = await loadFreezes(context);
  for (const { cluster, name } of groups) {
    const refusal = freezeRefusal(freezes, cluster, name);
    if (!refusal) continue;
    await auditRefusal(context, caller, refusal, [{ cluster: cluster.alias, group: name }], {});
    return { kind: 'refused', refusal };
  }
  return refuse('ask-reason', say`This needs a reason (requireReason). Click again to give one.`);
}

const clustersIn = (groups: ButtonProposal['groups']) => [...new Set(groups.map(({ cluster }) => cluster))];

/** Settles the channel and the reason of a button's card. A refusal with the code `ask-reason` opens the modal. */
export async function admitClick(
  context: Context,
  press: ButtonClick,
  { key, groups, ...given }: Pick<ButtonProposal, 'groups' | 'reason' | 'fallbackReason'> & { key: unknown },
): Promise<{ kind: 'admitted'; caller: Caller; reason?: string } | Refused> {
  const clusters = clustersIn(groups);
  const caller = { user: press.user, channel: channelFor(clusters, press.channel) };
  const needsReason = clusters.some(({ policy }) => policy.requireReason);
  const reason = press.reason ?? given.reason ?? (needsReason ? undefined : given.fallbackReason);

  // Check access and duplicates first, so that nobody is asked for a reason in vain. Do it before calling AWS, because
  // the modal must open within 3 s.
  const admissions = await Promise.all(clusters.map((cluster) => admitRequester(context, cluster, caller)));
  if (admissions.every(({ kind }) => kind === 'admitted')) {
    const duplicate = await duplicateRefusal(context, fingerprintOf(key), press.user);
    if (duplicate) return duplicate;
    if (needsReason && !reason) return askForReason(context, caller, groups);
  }
  return { kind: 'admitted', caller, reason };
}

export async function proposeFromButton(context: Context, press: ButtonClick, proposal: ButtonProposal) {
  const admitted = await admitClick(context, press, proposal);
  if (admitted.kind === 'refused') return admitted;
  const { caller, reason } = admitted;
  const { key, groups, forMs, fallbackReason: _, ...wanted } = proposal;
  const clusters = clustersIn(groups);
  return propose(context, caller, {
    ...wanted,
    target: { cluster: clusters.map(({ alias }) => alias).join(), names: [...new Set(groups.map(({ name }) => name))] },
    extras: { forMs, reason },
    button: { key, picked: groups },
  });
}

type ButtonRules = {
  picks(change: Change, now: number): boolean;
  none: Refused;
  want(request: Request): Omit<ButtonProposal, 'key' | 'groups'> | Refused;
};

/** A button on an earlier request's card or in its thread. Its value begins with that request's id. */
export const requestButton =
  (name: string, rules: (context: Context) => ButtonRules): ButtonHandler =>
  async (context, press) => {
    const [id = ''] = press.value.split(':');
    const request = await loadRequest(context, id);
    if (!request) return UNKNOWN_REQUEST;
    const { picks, none, want } = rules(context);
    const changes = request.changes.filter((change) => picks(change, context.clock.now()));
    if (!changes.length) return none;
    const groups = changes.flatMap((change) =>
      [clusterOf(context.config, change) ?? []]
        .flat()
        .map((cluster) => ({ cluster, name: change.resource.name, kind: change.resource.kind })),
    );
    if (groups.length < changes.length) return { kind: 'refused', refusal: UNCONFIGURED };
    const wanted = want(request);
    return 'refusal' in wanted
      ? wanted
      : proposeFromButton(context, press, { ...wanted, key: `${name}:${id}`, groups });
  };

export const onUndo = requestButton('undo', (context) => ({
  picks: isUndoable,
  none: refuse('nothing-to-undo', say`There is nothing to undo: that request changed no group.`),
  want: (request) => ({ verb: 'undo', ask: askUndo(context, request) }),
}));

export const onExtend = requestButton('extend', ({ clock }) => ({
  picks: isExtendable,
  none: refuse('nothing-to-extend', say`There is nothing to extend: a later request has taken its timer over.`),
  want(request) {
    const extension = extensionOf(request, clock.now());
    return {
      ...extension,
      reason: request.reason,
      ask(group, { tracks }) {
        const change = changeTo(request, group.ref.id);
        return change ? askedByExtend(change, group, tracks, extension.verb) : { kind: 'asked', asked: {} };
      },
    };
  },
}));
