// Undo and extend: ordinary new cards, worked out from an earlier request.
import { clusterOf, placeOf } from '../core/cluster.ts';
import { type Extras, formatCommand, scaleCommand, type Target } from '../core/command/command.ts';
import { type Group, title } from '../core/group.ts';
import { type Phrase, type Refused, refuse, say } from '../core/phrase.ts';
import { changedBounds } from '../core/plan.ts';
import { type Change, isUndoable, type Request } from '../core/request/request.ts';
import { UNCONFIGURED } from '../core/request/sight.ts';
import { BOUNDS, formatSizes, type Sizes } from '../core/sizes.ts';
import { indexes } from './keys.ts';
import type { Context } from './ports.ts';
import type { Asked } from './preview.ts';
import { propose, proposeTyped } from './propose.ts';
import { loadIndex, loadRequest, UNKNOWN_REQUEST } from './records.ts';
import type { Caller } from './roles.ts';

const UNDO_LOOKBACK = 20;

function undoing(change: Change | undefined, { ref, sizes: live }: Group, isAlone: boolean): Asked | Refused {
  // Among several, a group with nothing to undo is shown as unchanged.
  const nothing = (why: Phrase): Asked | Refused =>
    isAlone ? refuse('nothing-to-undo', say`There is nothing to undo: ${why}`) : { kind: 'asked', asked: {} };
  const plan = change?.run.write?.plan;
  if (!plan) return nothing(say`I have no recent change to ${title(ref)} on record.`);

  const { before, after } = plan;
  const asked: Partial<Sizes> = Object.fromEntries(changedBounds(plan).map((bound) => [bound, before[bound]]));
  const desired = Math.min(before.desired, asked.max ?? live.max);
  if (plan.removed && desired > live.desired) asked.desired = desired;
  if (!plan.removed && !changedBounds(plan).length) {
    const text = say`that change only raised desired, and undo leaves that to the autoscaler. To lower it: ${scaleCommand(ref, { desired: before.desired })}`;
    return nothing(text);
  }

  const restored = change.restore?.closed.filter(({ outcome }) => outcome === 'restored') ?? [];
  const expected = (bound: 'min' | 'max') => restored.find(({ field }) => field === bound)?.value ?? after[bound];
  const isEdited = BOUNDS.some((bound) => live[bound] !== expected(bound));
  const text = say`A later request or someone else has changed ${title(ref)} since: it was left at ${formatSizes(after)} and is now ${formatSizes(live)}. Undoing overwrites that, so look first: ${{ command: formatCommand('history', { cluster: ref.cluster, names: [ref.label] }) }}`;
  return { kind: 'asked', asked, remarks: isEdited ? [{ code: 'changed-since', text }] : [] };
}

function extending(change: Change | undefined, { sizes: live }: Group): Asked {
  const asked: Partial<Sizes> = {};
  for (const { field, held } of change?.restore?.owed ?? []) {
    if (field === 'desired' ? change?.asked.desired !== undefined : held.includes(live[field]))
      asked[field] = live[field];
  }
  return { kind: 'asked', asked };
}

const changeTo = ({ ref }: Group, changes: Change[]) => changes.find(({ group }) => group.arn === ref.arn);

export const undo = (context: Context, caller: Caller, command: { target: Target } & Extras) =>
  proposeTyped(context, caller, { ...command, verb: 'undo' }, (cluster) => async (group, isAlone) => {
    const recent = await loadIndex(context, indexes.history(placeOf(cluster), group.ref.name), UNDO_LOOKBACK);
    return undoing(changeTo(group, recent.flatMap(({ changes }) => changes).filter(isUndoable)), group, isAlone);
  });

const REVISITS = {
  undo: {
    picks: isUndoable,
    ask: undoing,
    extras: (): Extras => ({}),
    none: 'There is nothing to undo: that request changed no group.',
  },
  extend: {
    picks: ({ restore }: Change) => Boolean(restore?.owed.length),
    ask: extending,
    extras: ({ forMs, reason }: Request): Extras => ({ forMs, reason }),
    none: 'There is nothing to extend: that change has already ended, or a later one took over.',
  },
};

/** The undo and extend buttons. */
export async function revisit(context: Context, caller: Caller, verb: keyof typeof REVISITS, id: string) {
  const request = await loadRequest(context, id);
  if (!request) return UNKNOWN_REQUEST;
  const cluster = clusterOf(context.config, request);
  if (!cluster) return refuse('unconfigured', [UNCONFIGURED]);

  const { picks, ask, extras, none } = REVISITS[verb];
  const changes = request.changes.filter(picks);
  if (!changes.length) return refuse(`nothing-to-${verb}`, [none]);
  return propose(context, cluster, caller, {
    verb,
    ...extras(request),
    names: changes.map(({ group }) => group.name),
    ask: (group, isAlone) => ask(changeTo(group, changes), group, isAlone),
    retype: (names) => formatCommand('status', { cluster: cluster.alias, names }),
  });
}
