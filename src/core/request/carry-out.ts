// From an approval to the writes.
import { chargeOf } from '../approval/emergency.ts';
import { endUnsent, returnApproval, revise, revocationOf } from '../approval/endings.ts';
import { type Circumstances, replan, sendBy, type Verdict } from '../approval/replan.ts';
import { approvalGap } from '../approval/terms.ts';
import { type Attempt, type AttemptIn, entering, mayHaveLanded, occurrence } from '../attempt/attempt.ts';
import { beginSending, conclude, later } from '../attempt/send.ts';
import { findCluster } from '../cluster/cluster.ts';
import { title } from '../node-group/group.ts';
import { join, type Message, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import { passesWithTime } from '../reasons.ts';
import { open } from '../removal/course.ts';
import { mustQueue, queue } from '../removal/turns.ts';
import { handOver } from '../restore/handover.ts';
import { sequence, type Transition } from '../transition.ts';
import { inAttempt, subjectOf } from './change.ts';
import type { Effect } from './effect.ts';
import { approversOf, type Change, concerned, type Request } from './request.ts';
import { ofChange } from './transition.ts';

/** A group with a start time lets go of its lock while it waits, unless a write of its own may still land. */
export function awaitTurn(request: Request, attempt: Attempt): Attempt {
  if (request.startsAt === undefined || attempt.state !== 'ready' || attempt.write) return attempt;
  return { state: 'waiting', since: attempt.since, dueAt: attempt.dueAt, note: attempt.note };
}

/** Runs when an attempt ends, since one that may have landed owes its restore. */
export const afterEnd = (request: Request, change: Change, { waiting, now }: Pick<Circumstances, 'waiting' | 'now'>) =>
  mayHaveLanded(change.attempt) && handOver(change, request, waiting.get(change.group.arn) ?? [], now);

function send(
  request: Request,
  change: Change,
  attempt: AttemptIn<'ready'>,
  { fresh, readAt }: Extract<Verdict, { kind: 'go' }>,
  circumstances: Circumstances,
): Transition<Change, Effect> {
  const { now } = circumstances;
  const plan = fresh.preview;
  const planned = {
    ...change,
    // The nodes that it named may have gone by themselves, and left only slots.
    removal: undefined,
    askedAtStart: request.startsAt === undefined ? undefined : fresh.asked,
    charged: request.emergency ? chargeOf(fresh, request) : undefined,
  };
  if (changedFields(plan).length) {
    const intent = { plan, readAt, token: circumstances.newToken(), notAfter: request.endsAt };
    const sent = beginSending(attempt, subjectOf(change, now), intent);
    return inAttempt(planned, { ...sent, state: awaitTurn(request, sent.state) });
  }
  // Only the timer changes, which needs no write.
  const state: Attempt = { state: 'settled', ...entering(attempt, now), result: plan.after };
  return inAttempt(planned, { state, events: [occurrence(state, 'applied', { sent: {} })] });
}

function obey(
  request: Request,
  change: Change,
  verdict: Verdict,
  circumstances: Circumstances,
): Transition<Change, Effect> {
  const { attempt } = change;
  const { now } = circumstances;
  const decide = (): Transition<Change, Effect> | undefined => {
    if (attempt.state !== 'ready') return undefined;
    if (verdict.kind === 'go' && verdict.fresh.removal)
      return mustQueue(request, change) ? queue(change, now) : open(request, change, attempt, verdict, circumstances);
    if (verdict.kind === 'go') return send(request, change, attempt, verdict, circumstances);
    const { kind, why } = verdict;
    const hasStart = request.startsAt !== undefined;
    if (passesWithTime(why) && kind !== 'over' && (hasStart || why.code !== 'frozen')) {
      const text = say`${title(change.group)} has to wait, and I will keep trying until ${{ time: sendBy(request, change) }}. ${why.text}`;
      const notices = hasStart && why.code === 'frozen' ? [{ code: 'start-delayed', text, once: 'start-frozen' }] : [];
      return inAttempt(change, {
        state: awaitTurn(request, later(attempt, now, why, sendBy(request, change))),
        notices,
      });
    }
    const outcome = kind === 'there' || (hasStart && why.code === 'moved') ? 'skipped' : 'failed';
    return inAttempt(change, conclude(attempt, subjectOf(change, now), outcome, why));
  };
  return sequence<Change, Effect>(change, decide, (next) => afterEnd(request, next, circumstances));
}

/** Once anything has been sent the request cannot go back, so a change that no longer fits ends alone. */
export function carryOutAlone(
  request: Request,
  change: Change,
  circumstances: Circumstances,
): Transition<Change, Effect> {
  const revoked = revocationOf(request);
  if (revoked) {
    const skipped = conclude(change.attempt, subjectOf(change, circumstances.now), 'skipped', revoked);
    return sequence<Change, Effect>(
      change,
      () => inAttempt(change, skipped),
      (next) => afterEnd(request, next, circumstances),
    );
  }
  const verdict = replan(request, change, circumstances);
  const gap =
    verdict.kind === 'go' && approvalGap(request, verdict.cluster, change.place, [verdict.fresh], circumstances.spent);
  return obey(request, change, gap ? { kind: 'over', why: gap } : verdict, circumstances);
}

/** While nothing has been sent, the groups go ahead together or not at all. */
export function carryOutTogether(request: Request, circumstances: Circumstances): Transition<Request, Effect> {
  const { config, spent, now } = circumstances;
  const judged = request.changes.map((change) => ({ change, verdict: replan(request, change, circumstances) }));
  const reasons = (kind: Verdict['kind']): Message[] =>
    judged.flatMap(({ verdict }) => (verdict.kind === kind && 'why' in verdict ? [verdict.why] : []));
  const fresh = judged.flatMap(({ verdict }) => ('fresh' in verdict ? [verdict.fresh] : []));
  const [over, blocked, unread, there] = (['over', 'blocked', 'unread', 'there'] as const).map(
    (kind) => reasons(kind)[0],
  );
  const obeyAll = (verdictOf: (verdict: Verdict) => Verdict) =>
    sequence<Request, Effect>(
      request,
      ...judged.map(
        ({ change, verdict }) =>
          (state: Request) =>
            ofChange(state, obey(state, change, verdictOf(verdict), circumstances)),
      ),
    );

  if (over) return endUnsent(request, over, now);
  if (blocked) return returnApproval(request, blocked);
  if (unread) return obeyAll(() => ({ kind: 'unread', why: unread }));
  if (there && !fresh.length) return endUnsent(request, there, now);

  const moves = reasons('moved').map(({ text }) => text);
  const [gap] = request.terms.flatMap((terms) => {
    const cluster = findCluster(config, terms);
    return (cluster && approvalGap(request, cluster, terms.place, fresh, spent)) ?? [];
  });
  const objection = moves.length ? { code: 'moved', text: join(moves, '\n') } : gap;
  if (!objection) return obeyAll((verdict) => verdict);

  const arrived = judged.flatMap(({ change: { group }, verdict }) =>
    verdict.kind === 'there' ? [{ label: group.label, cluster: group.cluster, sizes: verdict.sizes }] : [],
  );
  return revise(
    { ...request, changes: fresh, unchanged: [...request.unchanged, ...arrived] },
    objection,
    circumstances,
  );
}

/** The approvers hear of it with the first write, however many tries that took. */
export function announceEmergency(request: Request): Transition<Request> {
  const approvers = request.terms.flatMap((terms) => terms.approvers);
  const text = say`Emergency: ${{ person: approversOf(request).at(-1) ?? request.requester }} approved this alone. Reason: “${request.reason ?? ''}”`;
  return {
    state: { ...request, isEmergencyAnnounced: true },
    notices: [{ code: 'emergency', text, mention: [...approvers, ...concerned(request)] }],
  };
}
