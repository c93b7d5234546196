// A click on a pending card.
import { type Cluster, clusterOf } from '../core/cluster.ts';
import { freezeRefusal } from '../core/freeze.ts';
import { title } from '../core/group.ts';
import { type Refusal, type Refused, refuse, say } from '../core/phrase.ts';
import { approvalsNeeded, askApprovers, emergencyRefusal } from '../core/policy.ts';
import { approve, cancel, type Decision, reject, staleClick } from '../core/request/decisions.ts';
import { type Draft, explained, record } from '../core/request/draft.ts';
import type { Request } from '../core/request/request.ts';
import { UNCONFIGURED } from '../core/request/sight.ts';
import { advance } from './advance.ts';
import { EMERGENCY_INTERVAL, locks } from './keys.ts';
import { describeHolder } from './lookup.ts';
import { adoptCard } from './open.ts';
import type { Context, Lock } from './ports.ts';
import { loadFreezes, loadRequest, UNKNOWN_REQUEST } from './records.ts';
import { type Admitted, admitApprover, admitMember, admitRequester, admitResponder } from './roles.ts';
import { edit } from './transact.ts';

export type Click = { action: Decision; id: string; revision: number; user: string; cardTs?: string; reason?: string };

/** What an allowed click does to the request. It can still refuse, on the request as it is by then. */
type Permit = { kind: 'permit'; apply(draft: Draft): Refusal | undefined };

const permit = (apply: (draft: Draft) => void): Permit => ({ kind: 'permit', apply: (draft) => void apply(draft) });

async function admitClicker(
  context: Context,
  cluster: Cluster,
  request: Request,
  click: Click,
): Promise<Admitted | Refused> {
  if (click.action === 'emergency') {
    const refusal = emergencyRefusal(cluster, request);
    if (refusal) return { kind: 'refused', refusal };
    const admitted = await admitResponder(context, cluster, click.user);
    const lacksReason = admitted.kind === 'admitted' && !request.reason && !click.reason;
    return lacksReason
      ? refuse('needs-reason', say`The emergency path needs a reason. Type the command again with reason=… at its end.`)
      : admitted;
  }
  const isOwn = click.user === request.requester;
  if (approvalsNeeded(cluster.policy, request) === 0) {
    return isOwn
      ? admitMember(context, click.user)
      : refuse('not-own', say`Only ${{ person: request.requester }} can confirm this card.`);
  }
  if (isOwn)
    return refuse('own-request', say`You cannot approve your own request. ${askApprovers(cluster.policy, click.user)}`);
  return admitApprover(context, cluster, click.user);
}

async function permitApproval(
  context: Context,
  cluster: Cluster,
  request: Request,
  click: Click,
): Promise<Permit | Refused> {
  const [admitted, requester, freezes, earlier] = await Promise.all([
    admitClicker(context, cluster, request, click),
    admitRequester(context, cluster, { user: request.requester, channel: request.card.channel }),
    loadFreezes(context, cluster),
    Promise.all(
      request.approvals.map(async ({ user }) => ({ user, standing: await admitApprover(context, cluster, user) })),
    ),
  ]);
  if (admitted.kind === 'refused') return admitted;
  if (requester.kind === 'refused') {
    return refuse(
      requester.refusal.code,
      say`${{ person: request.requester }}'s request cannot go ahead. ${requester.refusal.text}`,
    );
  }
  const [frozen] = request.changes.flatMap(({ group }) => freezeRefusal(freezes, group.name) ?? []);
  if (frozen) return { kind: 'refused', refusal: frozen };

  const isEmergency = click.action === 'emergency';
  const lapsed: string[] = [];
  for (const { user, standing } of earlier) {
    if (standing.kind === 'admitted') continue;
    if (standing.refusal.code === 'lookup-failed' && !isEmergency) return standing;
    lapsed.push(user);
  }

  const apply = (draft: Draft) => {
    const { request: latest, now } = draft;
    const approvals = latest.approvals.filter(({ user }) => !lapsed.includes(user));
    const isShort = approvals.length < approvalsNeeded(cluster.policy, latest);
    if (!isEmergency && isShort && approvals.some(({ user }) => user === click.user)) {
      return { code: 'already-approved', text: say`You have already approved. It needs another person.` };
    }
    Object.assign(latest, { approvals, requesterVia: requester.via, reason: latest.reason ?? click.reason });
    approve(draft, cluster, { user: click.user, at: now, via: admitted.via }, isEmergency);
    return undefined;
  };
  return { kind: 'permit', apply };
}

async function permitClick(context: Context, request: Request, click: Click): Promise<Permit | Refused> {
  const { action, user } = click;
  if (action === 'cancel') {
    return user === request.requester
      ? permit((draft) => cancel(draft, user))
      : refuse('not-own', say`Only ${{ person: request.requester }} can cancel this. An approver can reject it.`);
  }
  const cluster = clusterOf(context.config, request);
  if (!cluster) return refuse('unconfigured', [UNCONFIGURED]);
  if (action !== 'reject') return permitApproval(context, cluster, request, click);
  const admitted = await admitApprover(context, cluster, user);
  return admitted.kind === 'refused' ? admitted : permit((draft) => reject(draft, user));
}

async function lockRefusal(context: Context, { changes }: Request, lock: Lock): Promise<Refusal> {
  const change = changes.find(({ group }) => lock.name.endsWith(group.arn));
  const name = change ? title(change.group) : 'This group';
  const holder = await describeHolder(context, lock);
  if (lock.name.startsWith(locks.emergency(''))) {
    const next = { time: lock.since + EMERGENCY_INTERVAL };
    return {
      code: 'emergency-spent',
      text: say`The emergency path works once an hour for ${name}, so again ${next}. Until then it takes an approver. It was used on ${holder}`,
    };
  }
  return {
    code: 'locked',
    text: say`${name} is locked by ${holder}\nYour click was not counted, and this card stays open. Click again when that change is through.`,
  };
}

function deny(draft: Draft, { user, action }: Click, refusal: Refusal): Refusal {
  const { code, detail } = explained(refusal);
  record(draft, 'denied', { user, code, detail: `${action}: ${detail}` });
  return refusal;
}

/** Returns why the click did not count, if it did not. */
export async function decide(context: Context, click: Click): Promise<Refusal | undefined> {
  const request = await loadRequest(context, click.id);
  if (!request) return UNKNOWN_REQUEST.refusal;
  const stale = staleClick(request, click, context.clock.now());
  const permitted = stale ? ({ kind: 'refused', refusal: stale } as const) : await permitClick(context, request, click);

  const outcome = await edit(context, click.id, (draft) => {
    if (click.cardTs) adoptCard(draft, click.cardTs);
    const refusal =
      staleClick(draft.request, click, draft.now) ??
      (permitted.kind === 'refused' ? permitted.refusal : permitted.apply(draft));
    return refusal && deny(draft, click, refusal);
  });
  if (outcome.lock) {
    const refusal = await lockRefusal(context, request, outcome.lock);
    await edit(context, click.id, (draft) => deny(draft, click, refusal));
    return refusal;
  }
  // The click is on record now. If this step fails, any replica takes it up from the due index.
  if (!outcome.value)
    await advance(context, click.id).catch((error) => context.observer.fault(error, 'advancing a request'));
  return outcome.value;
}
