// What a responder may approve alone: a raise of each field by `maxIncrease` an hour. That is the emergency allowance.

import type { Cluster } from '../cluster/cluster.ts';
import { askApprovers } from '../cluster/policy.ts';
import { HOUR } from '../duration.ts';
import { title } from '../names.ts';
import { type Phrase, type Refusal, say } from '../phrase.ts';
import { fieldMovesOf, loweredFields, type Plan } from '../plan.ts';
import type { ReasonCode } from '../reason-codes.ts';
import { type Change, isRemoval } from '../request/change.ts';
import {
  anySent,
  approvedAt,
  approversOf,
  changeTo,
  isEmergency,
  peopleConcerned,
  type Request,
} from '../request/request.ts';
import { hasStartTime, isTimed } from '../request/timing.ts';
import { entriesOf, type Field, type FieldValues, fieldsOf } from '../sizes.ts';
import type { PendingRestore } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';

export const EMERGENCY_WINDOW = HOUR;

/** What other requests have taken from a resource's allowance within the hour, and when each did. */
export type EmergencyUse = { at: number; charge: FieldValues }[];
/** By resource id. */
export type EmergencyUses = Map<string, EmergencyUse>;

type Proposed = Pick<Request, 'changes' | 'timing'>;

/** An emergency approval under which nothing was sent takes nothing. */
export const emergencyUseOf = (resourceId: string, recent: Request[], now: number): EmergencyUse =>
  recent
    .filter((request) => isEmergency(request) && anySent(request) && approvedAt(request) > now - EMERGENCY_WINDOW)
    .map((request) => ({ at: approvedAt(request), charge: changeTo(request, resourceId)?.emergencyCharge ?? {} }));

/** Cancelling a restore is a change too: it is measured from the values that the restore would have brought back. */
function planBeyondTimers({ preview, supersededRestores, promisedRestores }: Change, request: Proposed): Plan {
  const valuesOf = (restores: PendingRestore[]) =>
    Object.fromEntries(restores.map(({ field, value }) => [field, value]));
  return {
    ...preview,
    before: { ...preview.before, ...valuesOf(supersededRestores) },
    after: { ...preview.after, ...valuesOf(isTimed(request) ? [] : promisedRestores) },
  };
}

export function emergencyChargeOf(change: Change, request: Proposed): FieldValues {
  const moves = [change.preview, ...(isTimed(request) ? [] : [planBeyondTimers(change, request)])].flatMap(
    fieldMovesOf,
  );
  const raiseOf = (field: Field) =>
    Math.max(0, ...moves.filter((move) => move.field === field).map(({ from, to }) => to - from));
  return Object.fromEntries(fieldsOf(change.preview.before).map((field) => [field, raiseOf(field)]));
}

export const withEmergencyCharge = (change: Change, request: Request, planned = change): Change => ({
  ...change,
  emergencyCharge: isEmergency(request) ? emergencyChargeOf(planned, request) : undefined,
});

export function emergencyRefusal(
  { alias, policy }: Cluster,
  request: Proposed,
  emergencyUse: EmergencyUses,
): Refusal | undefined {
  const no = (why: Phrase, code: ReasonCode = 'no-emergency'): Refusal => ({
    code,
    text: say`${why} ${askApprovers(policy)}`,
  });
  const { changes } = request;
  if (!policy.emergency) return no(say`${alias} has no emergency path.`);
  if (hasStartTime(request) || new Set(changes.map(({ clusterId }) => clusterId)).size > 1)
    return no(say`The emergency path is not for a start time, or for several clusters.`);
  if (
    changes.some(
      (change) => loweredFields(change.preview).length || loweredFields(planBeyondTimers(change, request)).length,
    )
  )
    return no(say`The emergency path cannot lower a size, or keep one lowered.`);

  if (changes.some(isRemoval)) return no(say`The emergency path cannot replace a node.`);

  const { maxIncrease } = policy.emergency;
  const charges = changes.flatMap((change) =>
    entriesOf(emergencyChargeOf(change, request)).map(([field, size]) => {
      const uses = emergencyUse.get(change.resource.id)?.filter(({ charge }) => charge[field]) ?? [];
      const left = Math.max(
        uses.reduce((rest, { charge }) => rest - (charge[field] ?? 0), maxIncrease),
        0,
      );
      return {
        resource: change.resource,
        field,
        size,
        left,
        freeAt: Math.min(...uses.map(({ at }) => at)) + EMERGENCY_WINDOW,
      };
    }),
  );
  if (charges.some(({ size }) => size > maxIncrease))
    return no(say`The emergency path raises a size by ${maxIncrease} at most (maxIncrease).`);
  const over = charges.find(({ size, left }) => size > left);
  if (!over) return undefined;
  const text = say`The emergency path may raise ${title(over.resource)}'s ${over.field} by ${maxIncrease} an hour (maxIncrease). ${over.left || 'None'} of that is left, and more is free ${{ time: over.freeAt }}.`;
  return no(text, 'emergency-spent');
}

/** The approvers hear of an emergency with its first write, however many tries that took. */
export function announceEmergency(request: Request): Transition<Request> | undefined {
  const { authority, approvalRules, requester, reason = '' } = request;
  if (authority.kind !== 'emergency' || authority.isAnnounced || !anySent(request)) return undefined;
  const text = say`Emergency: ${{ person: approversOf(request).at(-1) ?? requester }} approved this alone. Reason: “${reason}”`;
  return {
    state: { ...request, authority: { ...authority, isAnnounced: true } },
    notices: [
      {
        code: 'emergency',
        text,
        mention: [...approvalRules.flatMap(({ approvers }) => approvers), ...peopleConcerned(request)],
      },
    ],
  };
}
