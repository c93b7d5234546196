// What the thread hears when a timer ends.

import { driverOf } from '../drivers/drivers.ts';
import { title } from '../names.ts';
import { join, type Message, type Phrase, say } from '../phrase.ts';
import { raisedFields } from '../plan.ts';
import type { EndedTimer } from '../resource/driver.ts';
import type { ResourceRef } from '../resource/resource.ts';
import { type FieldValues, formatSizes, formatValue, isBound, machine } from '../sizes.ts';
import { describeWriter, type PendingRestore, type RequestLink, type Tracks } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';
import { describeAllClosed, markReported, type Restore } from './restore.ts';

type ReportInput = EndedTimer & { request: RequestLink; tracks: Tracks; sentNotices: string[]; now: number };

/** The notice for a timer that has nothing to restore, because its change only raised desired. */
export function timeUpNotice(timer: EndedTimer, live?: FieldValues): Message {
  const { resource, plan } = timer;
  const raised = raisedFields(plan)
    .filter((field) => !isBound(field))
    .map((field) => `${field} was raised to ${plan.after[field]}`);
  const head = say`The time is up for ${title(resource)}. Its ${raised.join(' and ')}${live ? `, and it is now at ${formatSizes(live, resource)}` : ''}.`;
  const rest = live
    ? driverOf(resource).surplusRemarks(timer, live)
    : [say`A timer removes no ${machine(resource.unit)}s, and I could not read how many there are now.`];
  return { code: 'restore', text: join([head, ...rest], '\n') };
}

/** Says why a value does not fit yet, and what will happen. Under a freeze there is no deadline to give. */
export function describeNotFitting(resource: ResourceRef, restore: Restore, one: PendingRestore, now: number): Phrase {
  const { field, value, expiresAt = 0 } = one;
  const { lastRead = {}, note } = restore;
  const { because, once } = driverOf(resource).explainWait(one, lastRead);
  const fact =
    lastRead[field] === undefined
      ? ''
      : `Its ${field} is still ${formatValue(field, lastRead[field], resource)}, because ${because}. `;
  const deadline = note?.code === 'frozen' || expiresAt <= now ? '' : say`, if that is before ${{ time: expiresAt }}`;
  return say`${fact}I will put ${field} back to ${formatValue(field, value, resource)} once ${once}${deadline}.`;
}

/** Tells the thread what was restored, what was skipped and what does not fit yet, if any of that is new. */
export function reportRestore(
  restore: Restore,
  live: FieldValues | undefined,
  input: ReportInput,
): Transition<Restore> {
  const { resource, request, tracks, sentNotices } = input;
  const driver = driverOf(resource);
  const closed = restore.closed.slice(restore.reported);
  const [laterWrite] = closed.flatMap(({ field, why }) => (why === 'later-request' && tracks[field]?.lastWrite) || []);
  const notFitting = restore.pending
    .filter(({ expiresAt }) => expiresAt)
    .map((one) => describeNotFitting(resource, { ...restore, lastRead: live ?? restore.lastRead }, one, input.now));
  const lines = [
    say`The time is up for ${title(resource)}${live ? `, now at ${formatSizes(live, resource)}` : ''}.`,
    ...(closed.length ? [say`${describeAllClosed(closed, resource)}`] : []),
    ...(laterWrite ? [say`That was ${describeWriter(laterWrite)}`] : []),
    ...notFitting,
    ...(live ? driver.surplusRemarks(input, live) : []),
  ];
  const message: Message = { code: 'restore', text: join(lines, '\n') };
  const state = markReported(restore);
  if (notFitting.length && !sentNotices.includes('restore-waiting'))
    return { state, notices: [{ ...message, once: 'restore-waiting' }] };
  return { state, notices: closed.length ? [{ ...message, mention: [request.requester] }] : [] };
}
