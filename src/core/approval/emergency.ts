// What a responder may approve alone: a raise of each field by `maxIncrease` an hour. That is the emergency allowance.

import type { Cluster } from '../cluster/cluster.ts';
import { askApprovers } from '../cluster/policy.ts';
import { driverOf } from '../drivers/drivers.ts';
import { HOUR } from '../duration.ts';
import { title } from '../names.ts';
import { type Message, type Phrase, type Refusal, say } from '../phrase.ts';
import { fieldMovesOf, loweredFields, type Plan, raisedFields } from '../plan.ts';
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
import { entriesOf, type Field, type FieldValues, fieldsOf, formatValue, plural, sizeOf, UNLIMITED } from '../sizes.ts';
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

/** A limit divided by a node need not be a whole number. */
const rounded = (nodes: number) => Math.round(nodes * 100) / 100;

/** The raise of each field, counted in nodes. */
export function emergencyChargeOf(change: Change, request: Proposed): FieldValues {
  const moves = [change.preview, ...(isTimed(request) ? [] : [planBeyondTimers(change, request)])].flatMap(
    fieldMovesOf,
  );
  const raiseOf = (field: Field) =>
    Math.max(0, ...moves.filter((move) => move.field === field).map(({ from, to }) => to - from));
  const inNodes = (field: Field) => rounded(raiseOf(field) / driverOf(change.resource).perNode(change.resource, field));
  return Object.fromEntries(fieldsOf(change.preview.before).map((field) => [field, inNodes(field)]));
}

export const withEmergencyCharge = (change: Change, request: Request, planned = change): Change => ({
  ...change,
  emergencyCharge: isEmergency(request) ? emergencyChargeOf(planned, request) : undefined,
});

const usesOf = (use: EmergencyUse = [], field: Field) => use.filter(({ charge }) => charge[field]);

export const allowanceLeft = (maxIncrease: number, use: EmergencyUse | undefined, field: Field) =>
  Math.max(
    usesOf(use, field).reduce((rest, { charge }) => rounded(rest - (charge[field] ?? 0)), maxIncrease),
    0,
  );

/** The restore of a lowered size that the change would cancel or put off. A timed raise may take it over if it keeps its time. */
function delayedRestore(change: Change, request: Proposed): PendingRestore | undefined {
  const { preview, supersededRestores, promisedRestores } = change;
  const keptLow = loweredFields(planBeyondTimers(change, request));
  if (!isTimed(request) || !raisedFields(preview).length)
    return supersededRestores.findLast(({ field }) => keptLow.includes(field));
  const isKept = (old: PendingRestore) =>
    promisedRestores.some(({ field, value, at }) => field === old.field && value >= old.value && at <= old.at);
  return supersededRestores.find((old) => old.value > (preview.after[old.field] ?? 0) && !isKept(old));
}

function allowanceObstacle(change: Change, request: Proposed, maxIncrease: number, use?: EmergencyUse): Message[] {
  const { resource, preview } = change;
  return entriesOf(emergencyChargeOf(change, request)).flatMap(([field, size]): Message[] => {
    const left = allowanceLeft(maxIncrease, use, field);
    if (size <= left) return [];
    const perNode = driverOf(resource).perNode(resource, field);
    const isByCancelling = size > rounded((sizeOf(preview.after, field) - sizeOf(preview.before, field)) / perNode);
    const worth = perNode === 1 ? size : `as much as ${plural(size, 'node')}`;
    const by = preview.after[field] === UNLIMITED ? 'to unlimited' : `by ${worth}`;
    const fact = `This ${isByCancelling ? 'cancels a timer, which counts as raising' : 'raises'} ${title(resource)}'s ${field} ${by}`;
    if (size > maxIncrease)
      return [
        { code: 'no-emergency', text: say`${fact}, and a responder alone may raise it by ${maxIncrease} at most.` },
      ];
    const freeAt = Math.min(...usesOf(use, field).map(({ at }) => at)) + EMERGENCY_WINDOW;
    const text = say`${fact}. A responder alone may raise it by ${maxIncrease} an hour, and ${left ? `${rounded(maxIncrease - left)}` : 'all'} of that has been used. More becomes available ${{ time: freeAt }}.`;
    return [{ code: 'emergency-spent', text }];
  });
}

/** Why a responder cannot approve these changes alone. */
export function emergencyObstacle(
  { alias, policy }: Cluster,
  request: Proposed,
  emergencyUse: EmergencyUses,
): Message | undefined {
  const no = (text: Phrase): Message => ({ code: 'no-emergency', text });
  const { changes } = request;
  if (!policy.emergency) return no(say`${alias} has no emergency path.`);
  if (hasStartTime(request) || new Set(changes.map(({ clusterId }) => clusterId)).size > 1)
    return no(say`The emergency path is not for a start time, or for several clusters.`);
  const isLowered = (change: Change) => loweredFields(change.preview).length > 0;
  const cannotLower = no(say`The emergency path cannot lower a size.`);
  if (changes.some(isLowered)) return cannotLower;
  for (const change of changes) {
    const delayed = delayedRestore(change, request);
    if (delayed)
      return no(
        say`A timer is to put ${title(change.resource)}'s ${delayed.field} back up to ${formatValue(delayed.field, delayed.value, change.resource)} ${{ time: delayed.at }}, and a responder alone may not cancel or delay that.`,
      );
  }
  // An undo may bring back a timer whose end lowers a size.
  if (!isTimed(request) && changes.some((change) => loweredFields(planBeyondTimers(change, request)).length))
    return cannotLower;

  if (changes.some(isRemoval)) return no(say`The emergency path cannot replace a node.`);

  const { maxIncrease } = policy.emergency;
  const over = changes.flatMap((change) =>
    allowanceObstacle(change, request, maxIncrease, emergencyUse.get(change.resource.id)),
  );
  return over.find(({ code }) => code !== 'emergency-spent') ?? over[0];
}

export function emergencyRefusal(
  cluster: Cluster,
  request: Proposed,
  emergencyUse: EmergencyUses,
): Refusal | undefined {
  const obstacle = emergencyObstacle(cluster, request, emergencyUse);
  return obstacle && { ...obstacle, text: say`${obstacle.text} ${askApprovers(cluster.policy)}` };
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
