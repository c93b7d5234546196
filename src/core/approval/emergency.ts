// What a responder may approve alone.
import type { Cluster } from '../cluster/cluster.ts';
import { askApprovers } from '../cluster/policy.ts';
import { HOUR } from '../duration.ts';
import { title } from '../node-group/group.ts';
import { type Phrase, type Refusal, say } from '../phrase.ts';
import { loweredFields, type Plan } from '../plan.ts';
import { anySent, approvedAt, type Change, changeTo, isTimed, type Request } from '../request/request.ts';
import { FIELDS, type Field, type Sizes } from '../sizes.ts';

export const EMERGENCY_WINDOW = HOUR;

/** What has been taken from a group's budget within the hour, and for each size when the first of it is free again. */
export type EmergencyUse = Sizes & { freeAt?: Sizes };

type Proposed = Pick<Request, 'changes' | 'forMs' | 'endsAt' | 'startsAt'>;

/** An approval is refunded if nothing is sent. */
export const spendsEmergency = (request: Request) =>
  request.emergency && (request.state === 'applying' || anySent(request));

/** Release 0.1 kept no amounts, so its emergency, like a lock whose holder cannot be read, counts as the whole budget. */
export function spentOn(arn: string, recent: Request[], now: number, unknownSince?: number): EmergencyUse {
  const whole = { min: Number.POSITIVE_INFINITY, desired: Number.POSITIVE_INFINITY, max: Number.POSITIVE_INFINITY };
  const charges = recent
    .filter((request) => spendsEmergency(request) && approvedAt(request) > now - EMERGENCY_WINDOW)
    .flatMap((request) =>
      [changeTo(request, arn) ?? []].flat().map(({ charged = whole }) => ({ at: approvedAt(request), charged })),
    );
  if (unknownSince !== undefined) charges.push({ at: unknownSince, charged: whole });
  const bySize = (of: (field: Field) => number): Sizes => ({ min: of('min'), desired: of('desired'), max: of('max') });
  const total = (field: Field) => charges.reduce((sum, { charged }) => sum + (charged[field] ?? 0), 0);
  const first = (field: Field) => Math.min(...charges.filter(({ charged }) => charged[field]).map(({ at }) => at));
  return { ...bySize(total), freeAt: bySize((field) => first(field) + EMERGENCY_WINDOW) };
}

/** Stopping a restore is a change too, from the sizes that it would have brought back. */
function overRestores({ preview, touches, revives = [] }: Change): Plan {
  const valuesOf = (owed: Change['touches']) =>
    Object.fromEntries(owed.map(({ field, original }) => [field, original]));
  return {
    ...preview,
    before: { ...preview.before, ...valuesOf(touches) },
    after: { ...preview.after, ...valuesOf(revives) },
  };
}

export function chargeOf(change: Change, request: Proposed): Partial<Sizes> {
  const plans = [change.preview, ...(isTimed(request) ? [] : [overRestores(change)])];
  return Object.fromEntries(
    FIELDS.map((field) => [field, Math.max(0, ...plans.map(({ before, after }) => after[field] - before[field]))]),
  );
}

export function emergencyRefusal(
  { alias, policy }: Cluster,
  request: Proposed,
  spent: Map<string, EmergencyUse>,
): Refusal | undefined {
  const no = (why: Phrase, code = 'no-emergency'): Refusal => ({ code, text: say`${why} ${askApprovers(policy)}` });
  const { changes } = request;
  if (!policy.emergency) return no(say`${alias} has no emergency path.`);
  if (request.startsAt !== undefined || new Set(changes.map(({ place }) => place)).size > 1)
    return no(say`The emergency path is not for a start time, or for several clusters.`);
  if (changes.some((change) => loweredFields(change.preview).length || loweredFields(overRestores(change)).length))
    return no(say`The emergency path cannot lower a size, or keep one lowered.`);

  const { maxIncrease } = policy.emergency;
  const charges = changes.flatMap((change) =>
    FIELDS.map((field) => ({
      group: change.group,
      field,
      size: chargeOf(change, request)[field] ?? 0,
      spent: spent.get(change.group.arn),
    })),
  );
  if (charges.some(({ size }) => size > maxIncrease))
    return no(say`The emergency path raises a size by ${maxIncrease} at most (maxIncrease).`);
  const over = charges.find(({ field, size, spent }) => size + (spent?.[field] ?? 0) > maxIncrease);
  if (!over?.spent) return undefined;
  const left = Math.max(maxIncrease - over.spent[over.field], 0);
  const text = say`The emergency path may raise ${title(over.group)}'s ${over.field} by ${maxIncrease} an hour (maxIncrease). ${left || 'None'} of that is left, and more is free ${{ time: over.spent.freeAt?.[over.field] ?? 0 }}.`;
  return no(text, 'emergency-spent');
}
