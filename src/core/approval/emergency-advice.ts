// What a card says when it adds capacity but a responder cannot approve it alone: why not, and the largest command that they could.

import type { Cluster } from '../cluster/cluster.ts';
import { type CommandOptions, formatCommand } from '../command/command.ts';
import { driverOf } from '../drivers/drivers.ts';
import { HOUR, MINUTE } from '../duration.ts';
import { groupBy } from '../lists.ts';
import { join, type Message, say } from '../phrase.ts';
import { fieldMovesOf, loweredFields, raisedFields } from '../plan.ts';
import { type Change, hasExclusiveStep } from '../request/change.ts';
import { extrasOf, type Request } from '../request/request.ts';
import { endAfter, hasStartTime } from '../request/timing.ts';
import { assignments, entriesOf, type Field, type FieldValues, formatValue, pickFields, sizeOf } from '../sizes.ts';
import { allowanceLeft, type EmergencyUses, emergencyObstacle } from './emergency.ts';

const MOST_COMMANDS = 5;
/** A suggested end stays at least this far before a restore that it must not put off, to leave time for the click. */
const MARGIN = 5 * MINUTE;

type Raise = { change: Change; asked: FieldValues };

/** The asked values that are raises, each cut down to what is left of the allowance. */
function largestRaise(change: Change, leftOf: (field: Field) => number): Raise {
  const { resource, preview } = change;
  const driver = driverOf(resource);
  const ceilings = Object.fromEntries(
    fieldMovesOf(preview).map(({ field, from, to }) => [
      field,
      Math.min(to, from + leftOf(field) * driver.perNode(resource, field)),
    ]),
  );
  const after = driver.largestWithin(ceilings, resource);
  const raised = raisedFields({ before: preview.before, after }).filter((field) => change.asked[field] !== undefined);
  return { change, asked: pickFields(after, raised) };
}

/** The request's own end if that qualifies, or else a `for=` that does. Returns undefined if no end would. */
function qualifyingEnd(request: Request, raises: Raise[], now: number): CommandOptions | undefined {
  const { forMs, until } = extrasOf(request, now);
  const end = endAfter(request, now);
  const involvesTimers = raises.some(({ change }) => change.supersededRestores.length || change.putsBack);
  const firstRaisingRestore = Math.min(
    ...raises.flatMap(({ change: { supersededRestores, preview }, asked }) =>
      supersededRestores.flatMap(({ field, value, at }) =>
        value > (asked[field] ?? preview.before[field] ?? 0) ? at : [],
      ),
    ),
  );
  if (end === undefined ? !involvesTimers : end + MARGIN <= firstRaisingRestore) return { forMs, until };
  // The later of the two ends wins, so a short `for=` still lasts until the restore.
  const minutes = Math.floor(Math.min(HOUR, (firstRaisingRestore - now) / 2) / MINUTE);
  return minutes > 0 ? { forMs: minutes * MINUTE } : undefined;
}

const relativeSizes = ({ change, asked }: Raise) =>
  Object.fromEntries(
    entriesOf(asked).map(([field, to]) => [
      field,
      `+${formatValue(field, to - sizeOf(change.preview.before, field), change.resource)}`,
    ]),
  );

/** Groups share a command where their sizes, or else their increases, are the same. */
function commandsFor({ alias }: Cluster, raises: Raise[], options: CommandOptions): string[] {
  const commandsBy = (sizesOf: (raise: Raise) => Partial<Record<Field, number | string>>) =>
    [...groupBy(raises, (raise) => assignments(sizesOf(raise))).values()].map((alike) => {
      const names = alike.map(({ change }) => change.resource.label);
      return formatCommand('scale', { cluster: alias, names }, alike.map(sizesOf)[0], options);
    });
  const [absolute, relative] = [commandsBy(({ asked }) => asked), commandsBy(relativeSizes)];
  return relative.length < absolute.length ? relative : absolute;
}

/** Returns undefined if the emergency path is open, or if nobody would look for it on this card. */
export function emergencyAdvice(cluster: Cluster, request: Request, uses: EmergencyUses): Message | undefined {
  const { changes, approvalRules, reason } = request;
  const { emergency } = cluster.policy;
  const takesAway = changes.some((change) => hasExclusiveStep(change) || loweredFields(change.preview).length);
  if (!emergency || takesAway || hasStartTime(request) || approvalRules.length > 1) return undefined;
  const obstacle = emergencyObstacle(cluster, request, uses);
  if (!obstacle) return undefined;

  const raises = changes
    .map((change) =>
      largestRaise(change, (field) => allowanceLeft(emergency.maxIncrease, uses.get(change.resource.id), field)),
    )
    .filter(({ asked }) => entriesOf(asked).length);
  const end = qualifyingEnd(request, raises, Math.max(...changes.map(({ previewedAt }) => previewedAt)));
  const commands = end ? commandsFor(cluster, raises, { ...end, reason }) : [];
  if (!commands.length) return obstacle;
  const shown = commands.slice(0, MOST_COMMANDS).map((command) => [{ command }]);
  const more = commands.length > MOST_COMMANDS ? ', and likewise for the other groups' : '';
  return {
    ...obstacle,
    text: say`${obstacle.text} A responder can approve this much alone: ${join(shown, ' and ')}${more}`,
  };
}
