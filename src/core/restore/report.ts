// What the thread hears when a timer ends.

import { driverOf } from '../drivers/drivers.ts';
import { title } from '../names.ts';
import { join, type Message, say } from '../phrase.ts';
import { raisedFields } from '../plan.ts';
import type { EndedTimer } from '../resource/driver.ts';
import { type FieldValues, formatSizes, isBound, machine } from '../sizes.ts';
import { describeWriter, type RequestLink, type Tracks } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';
import { describeClosed, markReported, type Restore } from './restore.ts';

type ReportInput = EndedTimer & { request: RequestLink; tracks: Tracks; sentNotices: string[] };

/** The notice for a timer that has nothing to restore, because its change only raised desired. */
export function timeUpNotice(timer: EndedTimer, live?: FieldValues): Message {
  const { resource, plan } = timer;
  const raised = raisedFields(plan)
    .filter((field) => !isBound(field))
    .map((field) => `${field} was raised to ${plan.after[field]}`);
  const head = say`The time is up for ${title(resource)}, whose ${raised.join(' and ')}${live ? `. It is now at ${formatSizes(live)}` : ''}.`;
  const rest = live
    ? driverOf(resource).surplusRemarks(timer, live)
    : [say`A timer removes no ${machine(resource.unit)}s, and I could not read how many there are now.`];
  return { code: 'restore', text: join([head, ...rest], '\n') };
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
  const notFitting = restore.pending.flatMap(({ field, value, expiresAt }) =>
    expiresAt
      ? [
          say`Still owed: ${field}=${value} follows once ${driver.restoreCondition(field).words}, or lapses ${{ time: expiresAt }}.`,
        ]
      : [],
  );
  const lines = [
    say`The time is up for ${title(resource)}${live ? `, now at ${formatSizes(live)}` : ''}.`,
    ...(closed.length ? [say`${closed.map(describeClosed).join('; ')}.`] : []),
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
