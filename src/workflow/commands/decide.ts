// A click on a card that is open, or approved and waiting for its start.
import {
  type Admission,
  approve,
  type Click,
  type ClusterAdmissions,
  roleFor,
  staleClick,
} from '../../core/approval/clicks.ts';
import { revoke } from '../../core/approval/endings.ts';
import { approvalsIn } from '../../core/approval/terms.ts';
import { type Cluster, findCluster } from '../../core/cluster/cluster.ts';
import { approvalsNeeded } from '../../core/cluster/policy.ts';
import { title } from '../../core/node-group/group.ts';
import { type Refusal, type Refused, refuse, say } from '../../core/phrase.ts';
import { auditReason, UNCONFIGURED } from '../../core/reasons.ts';
import type { Request } from '../../core/request/request.ts';
import { sequence, type Transition } from '../../core/transition.ts';
import { edit } from '../engine/transact.ts';
import { loadFreezes } from '../freezes/record.ts';
import type { Context, Lock } from '../ports.ts';
import { locks } from '../request/keys.ts';
import { adoptCard } from '../request/open.ts';
import { describeHolder, loadRequest, loadSpent, UNKNOWN_REQUEST } from '../request/queries.ts';
import { claimWork } from '../request/reconcile.ts';
import { REQUESTS, saveTransition } from '../request/record.ts';
import { admitApprover, admitMember, admitRequester, admitResponder, profileOf } from '../roles.ts';

export type CardClick = Omit<Click, 'name'> & { id: string; cardTs?: string };

/** What a click does to the request as it is by the time of the commit. */
type Verdict = (request: Request, now: number) => Transition<Request> | Refused;

async function standingsIn(
  context: Context,
  request: Request,
  cluster: Cluster,
  place: string,
  click: Click,
): Promise<ClusterAdmissions> {
  const role = roleFor(request, cluster, place, click);
  const admit = {
    responder: admitResponder,
    approver: admitApprover,
    member: (_: Context, __: Cluster, user: string) => admitMember(context, user),
  };
  const needsNone =
    approvalsNeeded(
      cluster.policy,
      request.changes.filter((change) => change.place === place),
    ) === 0;
  const standingOf = async ({ user }: { user: string }): Promise<[string, Admission]> => [
    user,
    await admit[needsNone && user === request.requester ? 'member' : 'approver'](context, cluster, user),
  ];
  const [clicker, requester, earlier] = await Promise.all([
    typeof role === 'string' ? admit[role](context, cluster, click.user) : role,
    admitRequester(context, cluster, { user: request.requester, channel: request.card.channel }),
    Promise.all(approvalsIn(request, place).map(standingOf)),
  ]);
  return { cluster, place, clicker, requester, earlier: new Map(earlier) };
}

/** Asks Slack and the store all that the click rests on. */
async function judge(context: Context, request: Request, click: Click): Promise<Verdict> {
  const { config } = context;
  const { action, user } = click;
  if (action === 'cancel') {
    const text = say`Only ${{ person: request.requester }} can cancel this. An approver can reject it.`;
    return (latest, now) =>
      user === request.requester ? revoke(latest, 'cancelled', click, now) : refuse('not-own', text);
  }
  const clusters = request.terms.flatMap((terms) =>
    [findCluster(config, terms) ?? []].flat().map((cluster) => ({ cluster, place: terms.place })),
  );
  if (action === 'reject' && clusters.length) {
    const standings = await Promise.all(clusters.map(({ cluster }) => admitApprover(context, cluster, user)));
    const refused =
      standings.every(({ kind }) => kind === 'refused') && standings.find((one) => one.kind === 'refused');
    return (latest, now) => refused || revoke(latest, 'rejected', click, now);
  }
  if (clusters.length < request.terms.length) return () => ({ kind: 'refused', refusal: UNCONFIGURED });

  const [standings, freezes, spent] = await Promise.all([
    Promise.all(clusters.map(({ cluster, place }) => standingsIn(context, request, cluster, place, click))),
    loadFreezes(context),
    loadSpent(context, request),
  ]);
  return (latest, now) => approve(latest, click, { config, admissions: standings, freezes, spent, now });
}

async function lockRefusal(context: Context, { changes }: Request, lock: Lock): Promise<Refusal> {
  const change = changes.find(({ group }) => lock.name.endsWith(group.arn));
  const obstacle = lock.name.startsWith(locks.drain(''))
    ? 'A cluster drains one group at a time, and this one is busy with'
    : `${change ? title(change.group) : 'This group'} is locked by`;
  return {
    code: 'locked',
    text: say`${obstacle} ${await describeHolder(context, lock)}\nYour click was not counted, and this card stays open. Click again when that change is through.`,
  };
}

export function deny(
  request: Request,
  { user, action }: { user: string; action: string },
  refusal: Refusal,
): Transition<Request> {
  const { code, detail } = auditReason(refusal);
  return { state: request, events: [{ event: 'denied', user, code, detail: `${action}: ${detail}` }] };
}

/** Nobody is asked for a reason while a lock would turn their click away. */
async function lockInTheWay(context: Context, request: Request): Promise<Lock | undefined> {
  const held = await Promise.all(request.changes.map(({ group }) => context.store.lock(locks.group(group.arn))));
  return held.find(Boolean);
}

/** Returns why the click did not count, if it did not. */
export async function decide(context: Context, clicked: CardClick): Promise<Refusal | undefined> {
  const { config, clock, observer } = context;
  const { id, cardTs } = clicked;
  const request = await loadRequest(context, id);
  if (!request) return UNKNOWN_REQUEST.refusal;
  const click = { ...clicked, name: (await profileOf(context, clicked.user)).name };
  const stale = staleClick(request, click, clock.now());
  const verdict: Verdict = stale ? () => ({ kind: 'refused', refusal: stale }) : await judge(context, request, click);

  const outcome = await edit(context, REQUESTS, id, (stored, transaction) => {
    const { now } = transaction;
    const adopted = sequence(stored, (state) => Boolean(cardTs) && adoptCard(state, cardTs ?? ''));
    const late = staleClick(adopted.state, click, now);
    const decided = late ? { refusal: late } : verdict(adopted.state, now);
    const next = 'refusal' in decided ? deny(adopted.state, click, decided.refusal) : decided;
    saveTransition(
      transaction,
      config,
      sequence(
        stored,
        () => adopted,
        () => next,
      ),
    );
    return 'refusal' in decided ? decided.refusal : undefined;
  });
  const lock =
    outcome.lock ?? (outcome.value?.code === 'needs-reason' ? await lockInTheWay(context, request) : undefined);
  if (lock) {
    const refusal = await lockRefusal(context, request, lock);
    await edit(context, REQUESTS, id, (latest, transaction) =>
      saveTransition(transaction, config, deny(latest, click, refusal)),
    );
    return refusal;
  }
  // The click is on record now. If this step fails, any replica takes it up from the due index.
  if (!outcome.value)
    await claimWork(context, id)
      .then((rest) => rest?.())
      .catch((error) => observer.fault(error, 'advancing a request'));
  return outcome.value;
}
