// The ready commands for the groups of a request that failed.
import { isApplied, isUnderWay } from '../../core/attempt/attempt.ts';
import { formatCommand } from '../../core/command/command.ts';
import { type Phrase, say } from '../../core/phrase.ts';
import { type Change, extrasOf, type Request } from '../../core/request/request.ts';
import { assignments } from '../../core/sizes.ts';

/** So that a command stays well inside what one may be, whatever the names. */
const GROUPS_A_COMMAND = 8;

function batches(failed: Change[]): Change[][] {
  const lists: Change[][] = [];
  const keyOf = (change?: Change) => `${change?.place} ${assignments(change?.asked ?? {})}`;
  for (const change of failed) {
    const list = lists.find((one) => keyOf(one[0]) === keyOf(change) && one.length < GROUPS_A_COMMAND);
    if (list) list.push(change);
    else lists.push([change]);
  }
  return lists;
}

export function retryLines(request: Request, now: number): Phrase[] {
  const { changes, endsAt = Number.POSITIVE_INFINITY } = request;
  const failed = changes.filter(({ attempt }) => attempt.state === 'failed');
  if (!failed.length || changes.some(({ attempt }) => isUnderWay(attempt))) return [];
  const worked = changes.filter(({ attempt }) => isApplied(attempt)).length;
  const summary = `${failed.length} failed${worked ? `, and ${worked} worked. Nothing is rolled back` : ''}.`;
  // Without its end, the same command would be for good.
  if (endsAt <= now && !request.forMs) return [[summary]];
  // Groups that were to drain after one that failed never got their turn.
  const left = changes.filter((change) => failed.includes(change) || change.removal?.stage === 'queued');
  const commands = batches(left).map((list) => {
    const target = { cluster: list[0]?.group.cluster ?? '', names: list.map(({ group }) => group.label) };
    const isUndo = request.verb === 'undo' && list.some(({ revives }) => revives);
    return say`${{ command: formatCommand(isUndo ? 'undo' : 'scale', target, isUndo ? {} : list[0]?.asked, extrasOf(request, now)) }}`;
  });
  return [[`${summary} To try again:`], ...commands];
}
