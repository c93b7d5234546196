// Does whatever a request has due in AWS and Kubernetes: its timers, its steps and its restores.

import { NEVER } from '../../core/duration.ts';
import { changeDueAt, leaseOf } from '../../core/execution/due.ts';
import type { Effect, StoredInput } from '../../core/execution/input.ts';
import { reconcileRequest, takeAnswers } from '../../core/execution/reconcile.ts';
import { fireTimers } from '../../core/execution/timers.ts';
import { clusterOf, isUnderWay } from '../../core/request/change.ts';
import { changeTo, type Request } from '../../core/request/request.ts';
import type { ResourceRef } from '../../core/resource/resource.ts';
import type { StepAnswer, StepEffect } from '../../core/steps/steps.ts';
import type { Transition } from '../../core/transition.ts';
import { actOnDrainStep } from '../drain/step.ts';
import { driverIoOf } from '../drivers/drivers.ts';
import type { Transaction } from '../engine/kind.ts';
import { reconciler } from '../engine/reconciler.ts';
import type { Context } from '../ports.ts';
import { due, locks } from '../records/keys.ts';
import { REQUESTS, saveTimeline, saveTransition } from '../records/requests.ts';
import { openTracks } from '../records/timelines.ts';
import { actorOf, type Observed, observeRequest } from './observe.ts';

/** Opens the timelines of the changes that are not yet through, makes a decision, and saves the request with any timeline that changed. */
export async function decideOn(
  context: Context,
  transaction: Transaction,
  request: Request,
  decide: (input: StoredInput) => Transition<Request, Effect>,
): Promise<StepEffect[]> {
  const { config } = context;
  const timelines = await openTracks(
    transaction,
    request.changes.filter((change) => isUnderWay(change) || changeDueAt(change) < NEVER),
  );
  const next = decide({ config, timelines, now: transaction.now });
  if (next.state === request && !next.events?.length && !next.notices?.length) return [];
  const saved = saveTransition(transaction, config, next);
  const { effects = [] } = next;
  for (const effect of effects) if (effect.kind === 'timeline') await saveTimeline(context, transaction, saved, effect);
  return effects.filter((effect) => effect.kind !== 'timeline');
}

async function send(context: Context, request: Request, effect: StepEffect): Promise<StepAnswer | undefined> {
  const change = changeTo(request, effect.resource.id);
  if (!change) return undefined;
  switch (effect.kind) {
    case 'write': {
      const cluster = clusterOf(context.config, change);
      return (
        cluster && {
          ...effect,
          answer: await driverIoOf(effect.resource).send(context, cluster, effect, actorOf(request)),
        }
      );
    }
    case 'drain':
      return actOnDrainStep(context, change, effect, actorOf(request));
  }
}

export const CHANGES = reconciler<Request, Observed, StepEffect, Map<string, StepAnswer>>({
  kind: REQUESTS,
  index: due.changes,

  async prepare(context, request, transaction, held) {
    const isLocked = ({ id }: ResourceRef) => held.locks.includes(locks.resource(id));
    await decideOn(context, transaction, request, (input) =>
      fireTimers(request, { ...input, isLocked, isLeased: held.isLeased }),
    );
  },

  observe: observeRequest,

  decide: (context, request, observed, transaction) =>
    decideOn(context, transaction, request, (input) =>
      reconcileRequest(request, { ...input, ...observed, newToken: context.clock.uuid }),
    ),

  leaseFor(request, { resource }) {
    const change = changeTo(request, resource.id);
    return change && leaseOf(request, change);
  },

  async act(context, request, effects) {
    const answers = await Promise.all(effects.map((effect) => send(context, request, effect)));
    return new Map(effects.flatMap(({ resource }, index) => (answers[index] ? [[resource.id, answers[index]]] : [])));
  },

  async takeAnswer(context, request, answers, transaction) {
    await decideOn(context, transaction, request, (input) => takeAnswers(request, answers, input));
  },
});
