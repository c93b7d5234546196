// The proposals that typed commands make.

import { type Asked, type Nothing, undoing } from '../../core/buttons/undo.ts';
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { absolute, type Command, type Extras, scaleCommand } from '../../core/command/command.ts';
import { type Group, title } from '../../core/node-group/group.ts';
import { type Refused, refuse, say, withOffer } from '../../core/phrase.ts';
import { changeTo, isUndoable, type Request } from '../../core/request/request.ts';
import { settingsOn } from '../../core/request/settings.ts';
import type { Context } from '../ports.ts';
import { loadRecent } from '../request/queries.ts';
import type { Proposal } from './draft.ts';
import type { Ask } from './preview.ts';

export type Proposing = Extract<Command, { verb: 'scale' | 'undo' }>;

/** Undoes `request`, or without one each group's last change. */
export const askUndo =
  (context: Context, request?: Request, extras?: Extras): Ask =>
  async (group: Group, cluster, isAlone): Promise<Asked | Refused> => {
    const { arn } = group.ref;
    const recent = await loadRecent(context, { place: clusterIdOf(cluster), group: group.ref });
    const [last] = (request ? [request] : recent).flatMap((one) =>
      [changeTo(one, arn) ?? []]
        .flat()
        .filter(isUndoable)
        .map((change) => ({ id: one.id, change })),
    );
    const wanted: Asked | Nothing = last
      ? undoing(last.id, last.change, group, settingsOn(recent, arn), context.clock.now())
      : { kind: 'nothing', why: say`I have no recent change to ${title(group.ref)} on record.` };
    if (wanted.kind === 'asked') return wanted;
    // Among several, a group with nothing to undo is shown as unchanged.
    if (!isAlone) return { kind: 'asked', asked: {} };
    const refused = refuse('nothing-to-undo', say`There is nothing to undo: ${wanted.why}`);
    if (!wanted.instead) return refused;
    return withOffer(refused, 'To lower it:', scaleCommand(group.ref, wanted.instead, extras).command);
  };

export function proposalOf(context: Context, command: Proposing): Proposal {
  const { verb, target, forMs, at, until, remove, drain, reason } = command;
  const extras = { forMs, at, until, remove, drain, reason };
  if (command.verb === 'undo') return { verb, target, extras, ask: askUndo(context, undefined, extras) };
  const { sizes } = command;
  return { verb, target, extras, sizes, ask: (group) => ({ kind: 'asked', asked: absolute(sizes, group.sizes) }) };
}
