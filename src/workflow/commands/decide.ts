// A click on a card that is open, or approved and waiting for its start.

import {
  approve,
  type Click,
  type ClusterAdmissions,
  cancel,
  deny,
  reject,
  roleToApprove,
  staleClick,
} from '../../core/approval/clicks.ts';
import { approvalsIn } from '../../core/approval/rules.ts';
import { onEarlierStart, type Schedules } from '../../core/approval/schedule.ts';
import { adoptCard } from '../../core/card/first-post.ts';
import { type Cluster, findCluster } from '../../core/cluster/cluster.ts';
import { title } from '../../core/names.ts';
import { type Refusal, type Refused, say } from '../../core/phrase.ts';
import { UNCONFIGURED } from '../../core/reasons.ts';
import type { Request } from '../../core/request/request.ts';
import type { Transition } from '../../core/transition.ts';
import type { Transaction } from '../engine/kind.ts';
import { edit } from '../engine/transact.ts';
import { CHANGES } from '../execution/reconciler.ts';
import type { Context, Lock } from '../ports.ts';
import { loadFreezes } from '../records/freezes.ts';
import { locks } from '../records/keys.ts';
import { describeHolder, loadEmergencyUse, loadRequest, UNKNOWN_REQUEST } from '../records/queries.ts';
import { REQUESTS, saveTransition } from '../records/requests.ts';
import { loadSleeps } from '../records/sleeps.ts';
import { admitApprover, admitAs, admitRequester, admitResponder, profileOf } from '../roles.ts';
import { loadSchedules } from '../timelines/load.ts';

export type CardClick = Omit<Click, 'name'> & { id: string; cardTs?: string };

/** What a click does to the request as it is by the time of the commit. */
type ClickDecider = (request: Request, now: number) => Transition<Request> | Refused;

async function loadAdmissions(
  context: Context,
  request: Request,
  cluster: Cluster,
  clusterId: string,
  click: Click,
): Promise<ClusterAdmissions> {
  function admit(who: Pick<Click, 'action' | 'user'>) {
    const role = roleToApprove(request, cluster, clusterId, who);
    return typeof role === 'string' ? admitAs(context, role, cluster, who.user) : role;
  }
  const [clicker, requester, earlier] = await Promise.all([
    admit(click),
    admitRequester(context, cluster, { user: request.requester, channel: request.card.channel }),
    Promise.all(
      approvalsIn(request, clusterId).map(
        async ({ user }) => [user, await admit({ action: 'approve', user })] as const,
      ),
    ),
  ]);
  const mayUseEmergency = clicker.kind === 'refused' && click.action === 'approve' && cluster.policy.emergency;
  const isResponder = mayUseEmergency && (await admitResponder(context, cluster, click.user)).kind === 'admitted';
  return { cluster, clusterId, clicker, requester, earlier: new Map(earlier), isResponder };
}

/** Loads from Slack and the store everything needed to decide the click. */
async function loadClickDecider(
  context: Context,
  request: Request,
  click: Click,
  schedules: Schedules,
): Promise<ClickDecider> {
  const { config } = context;
  if (click.action === 'cancel') return (latest, now) => cancel(latest, click, now);
  const clusters = request.approvalRules.flatMap((rules) => {
    const cluster = findCluster(config, rules);
    return cluster ? [{ cluster, clusterId: rules.clusterId }] : [];
  });
  if (click.action === 'reject') {
    const admissions = await Promise.all(clusters.map(({ cluster }) => admitApprover(context, cluster, click.user)));
    return (latest, now) => reject(latest, click, admissions, now);
  }
  if (clusters.length < request.approvalRules.length) return () => ({ kind: 'refused', refusal: UNCONFIGURED });
  const [admissions, freezes, sleeps, emergencyUse] = await Promise.all([
    Promise.all(clusters.map(({ cluster, clusterId }) => loadAdmissions(context, request, cluster, clusterId, click))),
    loadFreezes(context),
    loadSleeps(
      context,
      clusters.map(({ clusterId }) => clusterId),
    ),
    loadEmergencyUse(context, request),
  ]);
  return (latest, now) => approve(latest, click, { config, admissions, freezes, sleeps, emergencyUse, schedules, now });
}

/** `request` has just been approved for a start time, or called off. That may change what later starts will do. */
async function notifyLaterStarts(context: Context, transaction: Transaction, request: Request, schedules: Schedules) {
  for (const id of new Set([...schedules.values()].flatMap(({ starts }) => starts.map((start) => start.request.id)))) {
    const later = id === request.id ? undefined : await transaction.open(REQUESTS, id);
    const transition = later && onEarlierStart(later, request, schedules);
    if (transition) saveTransition(transaction, context.config, transition);
  }
}

async function lockRefusal(context: Context, { changes }: Request, lock: Lock): Promise<Refusal> {
  const change = changes.find(({ resource }) => lock.name === locks.resource(resource.id));
  const obstacle = change
    ? `${title(change.resource)} is locked by`
    : 'A cluster drains one group at a time, and this one is busy with';
  const text = say`${obstacle} ${await describeHolder(context, lock)}\nYour click was not counted, and this card stays open. Click again when that change has finished.`;
  return { code: 'locked', text };
}

/** Nobody should be asked for a reason while a lock would turn their click away. */
async function lockInTheWay(context: Context, { changes }: Request): Promise<Lock | undefined> {
  return (await Promise.all(changes.map(({ resource }) => context.store.lock(locks.resource(resource.id))))).find(
    Boolean,
  );
}

/** Returns why the click did not count, if it did not. */
export async function decide(context: Context, clicked: CardClick): Promise<Refusal | undefined> {
  const { config, clock, observer } = context;
  const { id, cardTs } = clicked;
  const request = await loadRequest(context, id);
  if (!request) return UNKNOWN_REQUEST.refusal;
  const [{ name }, schedules] = await Promise.all([profileOf(context, clicked.user), loadSchedules(context, request)]);
  const click = { ...clicked, name };
  const stale = staleClick(request, click, clock.now());
  const decideClick: ClickDecider = stale
    ? () => ({ kind: 'refused', refusal: stale })
    : await loadClickDecider(context, request, click, schedules);

  const outcome = await edit(context, REQUESTS, id, async (stored, transaction) => {
    const { now } = transaction;
    const adopted = cardTs ? saveTransition(transaction, config, adoptCard(stored, cardTs)) : stored;
    const late = staleClick(adopted, click, now);
    const decided = late ? { refusal: late } : decideClick(adopted, now);
    const saved = saveTransition(
      transaction,
      config,
      'refusal' in decided ? deny(adopted, click, decided.refusal) : decided,
    );
    if ((stored.state === 'scheduled') !== (saved.state === 'scheduled'))
      await notifyLaterStarts(context, transaction, saved, schedules);
    const refusal = 'refusal' in decided ? decided.refusal : undefined;
    // Slack opens the form for a reason only within 3 s of the click, and that form says nothing of this commit.
    if (refusal?.code === 'needs-reason') transaction.skipReplicaWait();
    return refusal;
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
  // The click is stored now. If this step fails, any replica picks the request up from the due index.
  if (!outcome.value)
    await CHANGES.claim(context, id)
      .then((work) => work?.())
      .catch((error) => observer.fault(error, 'advancing a request'));
  return outcome.value;
}
