// The proposals that typed commands make.

import { type Asked, askedByUndo, isUndoable, type NothingToAsk } from '../../core/buttons/undo.ts';
import { clusterIdOf } from '../../core/cluster/cluster.ts';
import { type Command, type CommandOptions, scaleCommand } from '../../core/command/command.ts';
import { driverOf } from '../../core/drivers/drivers.ts';
import { title } from '../../core/names.ts';
import { type Refused, refuse, say, withOffer } from '../../core/phrase.ts';
import { isUnderWay } from '../../core/request/change.ts';
import { cardOf, changeTo, type Request } from '../../core/request/request.ts';
import type { Context } from '../ports.ts';
import { indexes } from '../records/keys.ts';
import { loadIndex } from '../records/queries.ts';
import type { Proposal } from './draft.ts';
import type { Ask } from './preview.ts';

export type ScaleOrUndoCommand = Extract<Command, { verb: 'scale' | 'undo' }>;

const MOST_LOOKED_BACK = 20;

/** Undoes `request`, or without one each group's last change. */
export const askUndo =
  (context: Context, request?: Request, extras?: CommandOptions): Ask =>
  async (group, { cluster, tracks, isAlone }): Promise<Asked | Refused> => {
    const recent = request
      ? [request]
      : await loadIndex(context, indexes.history(clusterIdOf(cluster), group.ref.name), MOST_LOOKED_BACK);
    // A drain can run for long after its first write, and is the group's last change all that time.
    const running = recent.find((one) => [changeTo(one, group.ref.id) ?? []].flat().some(isUnderWay));
    if (running)
      return refuse(
        'unconfirmed',
        say`The last change to ${title(group.ref)} is still under way: ${cardOf(running)}\nWait until that card shows the result, then try again.`,
      );
    const [last] = recent.flatMap((one) => {
      const change = changeTo(one, group.ref.id);
      return change && isUndoable(change) ? [{ id: one.id, change }] : [];
    });
    const wanted: Asked | NothingToAsk = last
      ? askedByUndo(last.id, last.change, group, tracks, context.clock.now())
      : { kind: 'nothing', why: say`I have no recent change to ${title(group.ref)} on record.` };
    if (wanted.kind === 'asked') return wanted;
    // Among several, a group with nothing to undo is shown as unchanged.
    if (!isAlone) return { kind: 'asked', asked: {} };
    const refused = refuse('nothing-to-undo', say`There is nothing to undo: ${wanted.why}`);
    if (!wanted.instead) return refused;
    return withOffer(refused, 'To lower it:', scaleCommand(group.ref, wanted.instead, extras).command);
  };

export function proposalOf(context: Context, command: ScaleOrUndoCommand): Proposal {
  const { verb, target, forMs, at, until, remove, drain, reason } = command;
  const extras = { forMs, at, until, remove, drain, reason };
  if (command.verb === 'undo') return { verb, target, extras, ask: askUndo(context, undefined, extras) };
  const { sizes } = command;
  const ask: Ask = (resource, { isAlone }) => {
    const wanted = driverOf(resource.ref).askedOf(resource, { sizes, extras, isAlone });
    return 'refusal' in wanted ? wanted : { kind: 'asked', ...wanted };
  };
  return { verb, target, extras, sizes, ask };
}
