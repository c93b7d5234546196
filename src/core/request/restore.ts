// Carries out a restore. Each try takes the group's lock before it reads, and lets go unless it has something to send.
import { backOff } from '../duration.ts';
import { freezeRefusal } from '../freeze.ts';
import { sameGroup, title, unavailability } from '../group.ts';
import { type Message, say } from '../phrase.ts';
import { planChange } from '../plan.ts';
import { accountRefusal, ceilingRefusal, readOnlyRefusal } from '../policy.ts';
import { planRestore } from '../restore-plan.ts';
import { type Draft, type Job, notify, notifyOnce } from './draft.ts';
import { type Change, isApplied, type Restore } from './request.ts';
import { closeField, LAPSE, reportRestore } from './restore-ledger.ts';
import { beginSending } from './run.ts';
import { firstEnd } from './schedule.ts';
import { settle } from './settle.ts';
import { type Sight, UNCONFIGURED, type World } from './sight.ts';

const dueOf = (restore: Restore, now: number) => restore.owed.filter(({ at }) => at <= now);

export function remind(draft: Draft) {
  const { request, now } = draft;
  const end = firstEnd(request);
  request.reminded = true;
  if (end > now)
    notify(draft, { code: 'reminder', text: say`This change ends ${{ time: end }}. Need it for longer?` }, [
      request.requester,
    ]);
}

export function postponeRestore({ now }: Draft, restore: Restore) {
  const due = dueOf(restore, now);
  const nextEnds = restore.owed.filter(({ at }) => at > now).map(({ at }) => at);
  restore.retryAt = due.length ? Math.min(backOff(Math.max(...due.map(({ at }) => at)), now), ...nextEnds) : now;
}

export function beginRestore(draft: Draft, change: Change, restore: Restore) {
  // Whatever is still being followed into service is about to be overtaken.
  const note = { code: 'overtaken', text: say`The time was up before it settled.` };
  for (const run of [change.run, restore.run]) if (run?.state === 'applied') settle({ draft, change, run }, note);
  restore.run = { state: 'ready', since: draft.now, dueAt: draft.now };
}

function standDown({ draft, change }: Job, restore: Restore, why?: Message) {
  restore.run = undefined;
  restore.note = why && { code: why.code, text: why.text };
  postponeRestore(draft, restore);
  if (!why) return;
  const text = say`The restore of ${title(change.group)} has to wait, and I will keep trying. ${why.text}`;
  notifyOnce(draft, change, `restore-${why.code}`, { code: 'restore-delayed', text });
}

function abandon(job: Job, restore: Restore, why: Message) {
  const { draft, change } = job;
  for (const { field } of restore.owed) closeField(draft, change, field, 'abandoned');
  standDown(job, restore);
  notify(draft, { code: 'restore-abandoned', text: say`There is nothing left to restore. ${why.text}` });
}

export function tryRestore(job: Job, restore: Restore, sight: Sight, { cluster, freezes, newToken }: World) {
  const { draft, change } = job;
  if (!cluster) return standDown(job, restore, { code: 'unconfigured', text: [UNCONFIGURED] });
  const found = sameGroup(change.group, sight.reading);
  if ('why' in found) return (found.why.code === 'unreadable' ? standDown : abandon)(job, restore, found.why);
  const { group } = found;
  const obstacle =
    readOnlyRefusal(cluster) ??
    accountRefusal(cluster, group.ref) ??
    freezeRefusal(freezes, group.ref.name) ??
    unavailability(group);
  if (obstacle) return standDown(job, restore, obstacle);

  const due = dueOf(restore, draft.now);
  const { asked, fields } = planRestore(group.sizes, due);
  for (const owed of due) {
    const { field } = owed;
    const standing = fields.get(field);
    if (standing === 'restored' || standing === 'skipped') closeField(draft, change, field, standing);
    if (standing !== 'waiting') continue;
    owed.lapsesAt ??= draft.now + LAPSE;
    if (draft.now >= owed.lapsesAt) closeField(draft, change, field, 'lapsed');
  }

  const planned = planChange(group, asked);
  if (planned.kind === 'unchanged') {
    standDown(job, restore);
    return reportRestore(draft, change, group.sizes, dueOf(restore, draft.now));
  }
  if (planned.kind === 'refused') return standDown(job, restore, planned.refusal);
  const tooLarge = ceilingRefusal(cluster, group.ref, planned.plan);
  if (tooLarge) return standDown(job, restore, tooLarge);

  restore.note = undefined;
  restore.writing = due.map(({ field }) => field).filter((field) => fields.get(field) === 'writing');
  if (!beginSending(job, planned.plan, sight.at, newToken())) standDown(job, restore);
}

/** A try has ended. What it did not bring back stays owed, and is planned afresh. */
export function finishRestore({ draft, change, run }: Job, restore: Restore) {
  const plan = run.write?.plan;
  if (isApplied(run)) {
    for (const field of restore.writing) closeField(draft, change, field, 'restored', plan?.after[field]);
    reportRestore(draft, change, run.result, dueOf(restore, run.write?.sentAt ?? draft.now));
  } else {
    restore.note = run.note;
    // Desired has moved since an unanswered write: raising it again could undo what the autoscaler did.
    const hasMoved = run.state === 'unknown' && run.result && run.result.desired !== plan?.before.desired;
    if (hasMoved && restore.writing.includes('desired')) closeField(draft, change, 'desired', 'abandoned');
  }
  postponeRestore(draft, restore);
}
