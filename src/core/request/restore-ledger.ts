// The books of `for=`: what is owed, how each debt was closed, and what the thread hears of it.
import { scaleCommand } from '../command/command.ts';
import { DAY } from '../duration.ts';
import { title } from '../group.ts';
import { join, type Phrase, say } from '../phrase.ts';
import { type Owed, owedAfter, touched } from '../restore-plan.ts';
import { amount, clamp, type Field, formatSizes, machine, type Sizes } from '../sizes.ts';
import { type Draft, notify, notifyOnce, record } from './draft.ts';
import { type Change, type Closed, cardOf, isApplied, type Restore } from './request.ts';

/** How long a bound that does not fit is waited for. */
export const LAPSE = DAY;

const OUTCOMES = {
  restored: 'restored',
  skipped: 'skipped, since someone else has changed the bounds',
  lapsed: 'lapsed, since it did not fit for 24 hours',
  superseded: 'replaced by a later request',
  abandoned: 'dropped',
};

export const describeClosed = ({ field, value, outcome }: Closed) => `${field}=${value} ${OUTCOMES[outcome]}`;

/** Desired comes back only as far as the max that comes back with it. */
export function describeOwed(owed: Owed[]): string {
  const max = owed.find(({ field }) => field === 'max')?.original ?? Number.POSITIVE_INFINITY;
  return owed
    .map(({ field, original }) => `${field}=${field === 'desired' ? Math.min(original, max) : original}`)
    .join(' ');
}

export function closeField(draft: Draft, change: Change, field: Field, outcome: Closed['outcome'], value?: number) {
  const { restore } = change;
  const owed = restore?.owed.find((one) => one.field === field);
  if (!restore || !owed) return;
  const closed = { field, value: value ?? owed.original, outcome };
  restore.owed = restore.owed.filter((one) => one !== owed);
  restore.closed.push(closed);
  record(draft, 'restore_closed', { restore: true, code: outcome, detail: describeClosed(closed) }, [change]);
}

function takeNews(restore: Restore): Closed[] {
  const news = restore.closed.slice(restore.reported);
  restore.reported = restore.closed.length;
  return news;
}

/** Runs in the commit that ends a change and frees its lock, so that no other writer can come between. */
export function handOver(draft: Draft, change: Change, earlier: Draft[]) {
  const { request, now } = draft;
  const { run, asked, group } = change;
  const plan =
    run.write?.plan ?? (run.result ? { before: run.result, after: run.result, write: {}, removed: 0 } : change.preview);
  const timed = request.forMs !== undefined;
  // If this write did not land, earlier restores must stand; if it did, they will find the bound changed.
  if (!timed && !isApplied(run)) return;

  const inherited: Owed[] = [];
  for (const other of earlier) {
    const theirs = other.request.changes.find((one) => one.group.arn === group.arn);
    const taken = touched(theirs?.restore?.owed ?? [], { asked, plan, timed });
    if (!theirs?.restore || !taken.length) continue;
    inherited.push(...taken);
    for (const { field } of taken) closeField(other, theirs, field, 'superseded');
    takeNews(theirs.restore);
    const text = say`A later request by ${{ person: request.requester }} ${timed ? 'took over' : 'cancelled'} the restore of ${title(group)} to ${describeOwed(taken)}: ${cardOf(request)}`;
    notify(other, { code: 'superseded', text }, [other.request.requester]);
  }

  const owed = request.forMs ? owedAfter(plan, inherited, now + request.forMs, isApplied(run)) : [];
  const onlyRaises = !owed.length && plan.after.desired > plan.before.desired && isApplied(run);
  if (request.forMs && onlyRaises) change.timeUpAt = now + request.forMs;
  if (!owed.length) return;
  change.restore = { owed, closed: [], reported: 0, retryAt: now, writing: [] };
  const until = new Date(Math.max(...owed.map(({ at }) => at))).toISOString();
  record(draft, 'restore_scheduled', { restore: true, until, detail: describeOwed(owed) }, [change]);
}

function surplus({ group, run, preview }: Change, live: Sizes): Phrase[] {
  const { before, after } = run.write?.plan ?? preview;
  const desired = clamp(before.desired, live.min, live.max);
  if (after.desired < before.desired || live.desired <= desired) return [];
  return [
    say`Desired stays at ${live.desired}, which is ${amount(live.desired - desired, group.unit)} more than before: a timer removes none. An autoscaler can drain what is idle. To remove them now: ${scaleCommand(group, { desired })}`,
  ];
}

export function reportTimeUp(draft: Draft, change: Change) {
  const { group, run, preview } = change;
  const { before, after } = run.write?.plan ?? preview;
  const text = say`The time is up for ${title(group)}, whose desired was raised to ${after.desired}. A timer removes no ${machine(group.unit)}s, so any that were added remain until an autoscaler drains them. To remove them now: ${scaleCommand(group, { desired: before.desired })}`;
  change.timeUpAt = undefined;
  notify(draft, { code: 'restore', text }, [draft.request.requester]);
}

/** Tells the thread what was restored, skipped or is still owed, if any of that is new. */
export function reportRestore(draft: Draft, change: Change, live: Sizes | undefined, waiting: Owed[]) {
  if (!change.restore) return;
  const news = takeNews(change.restore);
  const lines = [say`The time is up for ${title(change.group)}${live ? `, now at ${formatSizes(live)}` : ''}.`];
  if (news.length) lines.push(say`${news.map(describeClosed).join('; ')}.`);
  for (const owed of waiting) {
    const condition = owed.field === 'max' ? 'desired fits under it' : 'max allows it';
    lines.push(
      say`Still owed: ${describeOwed([owed])} follows once ${condition}, or lapses ${{ time: owed.lapsesAt ?? draft.now + LAPSE }}.`,
    );
  }
  if (live) lines.push(...surplus(change, live));

  const message = { code: 'restore', text: join(lines, '\n') };
  if (waiting.length && notifyOnce(draft, change, 'restore-waiting', message)) return;
  if (news.length) notify(draft, message, [draft.request.requester]);
}
