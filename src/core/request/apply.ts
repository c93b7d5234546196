// The second plan. An approval covers an effect: a change is sent only if the live group still gives that effect.
import type { Cluster } from '../cluster.ts';
import { MINUTE } from '../duration.ts';
import { freezeRefusal } from '../freeze.ts';
import { isUpdating, sameGroup, title, unavailability } from '../group.ts';
import { join, type Message, people, type Refusal, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import { approvalsNeeded, channelRefusal, emergencyRefusal, readOnlyRefusal } from '../policy.ts';
import { amount, formatSizes, type Sizes, sameBounds } from '../sizes.ts';
import { returnApproval, revise } from './decisions.ts';
import { concerned, type Draft, explained, type Job, notify, record, recordRun } from './draft.ts';
import { previewChange } from './preview.ts';
import { approvedAt, type Change, owedOn, type Request } from './request.ts';
import { beginSending, end, enter, wait } from './run.ts';
import { UNCONFIGURED, type World } from './sight.ts';

const APPROVAL_LIFE = 10 * MINUTE;

type Verdict =
  | { kind: 'go'; fresh: Change; readAt: number }
  | { kind: 'moved'; fresh: Change; why: Message }
  | { kind: 'there'; sizes: Sizes; why: Message }
  /** `blocked` passes with time or an unfreeze, `unread` when AWS answers again, `over` never. */
  | { kind: 'blocked' | 'unread' | 'over'; why: Message };

function standingRefusal(request: Request, cluster: Cluster): Refusal | undefined {
  const { requesters } = cluster.policy;
  if (requesters && !requesters.includes(request.requesterVia ?? request.requester)) {
    return {
      code: 'not-requester',
      text: say`${{ person: request.requester }} may no longer request changes here (requesters).`,
    };
  }
  return readOnlyRefusal(cluster) ?? channelRefusal(cluster, request.card.channel);
}

/** Whether the approvals on record are enough under the live policy. */
function approvalGap(request: Request, cluster: Cluster, changes: Change[]): Message | undefined {
  const { policy } = cluster;
  const changed = {
    code: 'policy-changed',
    text: say`The policy has changed, and the approvals given no longer meet it.`,
  };
  if (request.emergency) {
    const isResponder = policy.emergency?.responders.includes(request.approvals.at(-1)?.via ?? '');
    return emergencyRefusal(cluster, { ...request, changes }) ?? (isResponder ? undefined : changed);
  }
  const valid = request.approvals.filter(({ via }) => via && policy.approvers.includes(via));
  return valid.length < approvalsNeeded(policy, request) ? changed : undefined;
}

function judge({ request, now }: Draft, change: Change, { cluster, freezes, sights, earlier }: World): Verdict {
  const sight = sights.get(change.group.arn);
  if (!cluster || !sight) return { kind: 'over', why: { code: 'unconfigured', text: [UNCONFIGURED] } };
  if (now - approvedAt(request) > APPROVAL_LIFE) {
    const last = change.run.note ? say` The last obstacle: ${change.run.note.text}` : '';
    return {
      kind: 'over',
      why: { code: 'too-late', text: say`I send nothing more than 10 minutes after the approval.${last}` },
    };
  }
  const refusal = standingRefusal(request, cluster);
  if (refusal) return { kind: 'over', why: refusal };
  const frozen = freezeRefusal(freezes, change.group.name);
  if (frozen) return { kind: 'blocked', why: frozen };

  const found = sameGroup(change.group, sight.reading);
  if ('why' in found) return { kind: found.lasting ? 'over' : 'unread', why: found.why };
  const { group } = found;
  const unavailable = unavailability(group);
  if (unavailable) return { kind: isUpdating(group) ? 'blocked' : 'over', why: unavailable };

  const others = earlier.map((draft) => draft.request);
  // An extension names desired only to take over its restore. It means the live value, whatever that is by now.
  const keepsDesired = request.verb === 'extend' && change.asked.desired !== undefined;
  const wish = {
    group,
    asked: keepsDesired ? { ...change.asked, desired: group.sizes.desired } : change.asked,
    waiting: owedOn(others, group.ref.arn),
    surroundings: change.surroundings,
  };
  const previewed = previewChange(cluster, wish, request, now);
  if (previewed.kind === 'refused') return { kind: 'over', why: previewed.refusal };

  const name = title(change.group);
  if (previewed.kind === 'unchanged') {
    const text = say`${name} is already at ${formatSizes(group.sizes)}, so there was nothing to write.`;
    return { kind: 'there', sizes: group.sizes, why: { code: 'already-there', text } };
  }
  const fresh = previewed.change;
  const { before, removed } = fresh.preview;
  const removesMore = removed > change.preview.removed;
  if (sameBounds(before, change.preview.before) && !removesMore) return { kind: 'go', fresh, readAt: sight.at };

  const cost = removesMore
    ? ` This would now remove ${amount(removed, group.ref.unit)}, not ${change.preview.removed}.`
    : '';
  const text = say`${name} moved from ${formatSizes(change.preview.before)} to ${formatSizes(before)} since the preview.${cost}`;
  return { kind: 'moved', fresh, why: { code: 'moved', text } };
}

function carryOut(job: Job, verdict: Verdict, world: World) {
  if (verdict.kind === 'go') {
    const plan = verdict.fresh.preview;
    if (changedFields(plan).length) {
      beginSending(job, plan, verdict.readAt, world.newToken());
      return;
    }
    // Only the timer changes, which needs no write.
    enter(job, 'settled');
    job.run.result = plan.after;
    recordRun(job, 'applied', { sent: {} });
  } else if (verdict.kind === 'unread' || verdict.why.code === 'updating') {
    wait(job, verdict.why);
  } else {
    end(job, verdict.kind === 'there' ? 'skipped' : 'failed', verdict.why);
  }
}

function endUnsent(draft: Draft, why: Message) {
  const state = why.code === 'too-late' || why.code === 'unreadable' ? 'failed' : 'skipped';
  const ending = { code: why.code, text: say`${state === 'failed' ? 'Failed' : 'Ended'} without a write. ${why.text}` };
  for (const change of draft.request.changes) enter({ draft, change, run: change.run }, state, why);
  draft.request.ending = ending;
  record(draft, state, explained(why));
  notify(draft, ending);
}

function announceEmergency(draft: Draft, { policy }: Cluster) {
  const { request } = draft;
  const responder = people(request.approvals.slice(-1).map(({ user }) => user));
  const text = say`Emergency: ${responder} approved this alone. Reason: “${request.reason ?? ''}”`;
  notify(draft, { code: 'emergency', text }, [...policy.approvers, ...concerned(request)]);
}

/** While nothing has been sent, the groups go ahead together or not at all. */
export function applyTogether(draft: Draft, world: World) {
  const { request } = draft;
  const judged = request.changes.map((change) => ({ change, verdict: judge(draft, change, world) }));
  const reasons = (kind: Verdict['kind']) =>
    judged.flatMap(({ verdict }) => (verdict.kind === kind && 'why' in verdict ? [verdict.why] : []));
  const fresh = judged.flatMap(({ verdict }) => ('fresh' in verdict ? [verdict.fresh] : []));
  const [over, blocked, unread, there] = (['over', 'blocked', 'unread', 'there'] as const).map(
    (kind) => reasons(kind)[0],
  );

  if (over || !world.cluster) return endUnsent(draft, over ?? { code: 'unconfigured', text: [UNCONFIGURED] });
  if (blocked) return returnApproval(draft, blocked);
  if (unread) {
    for (const { change } of judged) wait({ draft, change, run: change.run }, unread);
    return;
  }
  if (there && !fresh.length) return endUnsent(draft, there);

  const moves = reasons('moved').map(({ text }) => text);
  const objection = moves.length
    ? { code: 'moved', text: join(moves, '\n') }
    : approvalGap(request, world.cluster, fresh);
  if (objection) {
    for (const { change, verdict } of judged) {
      if (verdict.kind === 'there') request.unchanged.push({ label: change.group.label, sizes: verdict.sizes });
    }
    return revise(draft, world.cluster, fresh, objection);
  }

  for (const { change, verdict } of judged) {
    if (change.run.state === 'ready') carryOut({ draft, change, run: change.run }, verdict, world);
  }
  if (request.emergency && request.changes.some(({ run }) => run.write || run.state === 'settled')) {
    announceEmergency(draft, world.cluster);
  }
}

/** Once anything has been sent the request cannot go back, so a change that no longer fits ends alone. */
export function applyAlone(job: Job, world: World) {
  const verdict = judge(job.draft, job.change, world);
  const gap = verdict.kind === 'go' && world.cluster && approvalGap(job.draft.request, world.cluster, [verdict.fresh]);
  carryOut(job, gap ? { kind: 'over', why: gap } : verdict, world);
}
