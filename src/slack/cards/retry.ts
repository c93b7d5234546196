// Suggests the commands that retry a request's failed groups.

import { formatCommand } from '../../core/command/command.ts';
import { NEVER } from '../../core/duration.ts';
import { type Phrase, say } from '../../core/phrase.ts';
import { type Change, isUnderWay, outcomeOf, wasStopped } from '../../core/request/change.ts';
import { extrasOf, type Request } from '../../core/request/request.ts';
import { durationOf, endTimeOf } from '../../core/request/timing.ts';
import { isApplied } from '../../core/resource/outcome.ts';
import { drainStepOf } from '../../core/scale-down/choose.ts';
import { assignments } from '../../core/sizes.ts';

/** Keeps a suggested command well under the length limit, however long the group names are. */
const GROUPS_PER_COMMAND = 8;

function batches(failed: Change[]): Change[][] {
  const lists: Change[][] = [];
  const keyOf = (change?: Change) => `${change?.clusterId} ${assignments(change?.asked ?? {})}`;
  for (const change of failed) {
    const list = lists.find((one) => keyOf(one[0]) === keyOf(change) && one.length < GROUPS_PER_COMMAND);
    if (list) list.push(change);
    else lists.push([change]);
  }
  return lists;
}

export function retryLines(request: Request, now: number): Phrase[] {
  const { changes } = request;
  const failed = changes.filter((change) => outcomeOf(change)?.kind === 'failed' && !wasStopped(outcomeOf(change)));
  if (!failed.length || request.verb === 'replace' || changes.some(isUnderWay)) return [];
  const worked = changes.map(outcomeOf).filter(isApplied).length;
  const summary = `${failed.length} failed${worked ? `, and ${worked} worked. Nothing is rolled back` : ''}.`;
  // The end time has passed, and the same command without an end time would be permanent.
  if ((endTimeOf(request) ?? NEVER) <= now && !durationOf(request)) return [[summary]];
  // Groups that were to drain after one that failed never got their turn.
  const left = changes.filter(
    (change) => failed.includes(change) || (outcomeOf(change)?.kind === 'skipped' && drainStepOf(change)),
  );
  const commands = batches(left).map((list) => {
    const target = { cluster: list[0]?.resource.cluster ?? '', names: list.map(({ resource }) => resource.label) };
    const isUndo = request.verb === 'undo' && list.some(({ putsBack }) => putsBack);
    return say`${{ command: formatCommand(isUndo ? 'undo' : 'scale', target, isUndo ? {} : list[0]?.asked, extrasOf(request, now)) }}`;
  });
  return [[`${summary} To try again:`], ...commands];
}
