// What a card says of a NodePool.

import type { PoolRef } from '../../core/node-pool/pool.ts';
import { formatUsage } from '../../core/node-pool/pool.ts';
import type { Phrase } from '../../core/phrase.ts';
import { say } from '../../core/phrase.ts';
import { loweredFields, raisedFields, shownFields } from '../../core/plan.ts';
import type { Change } from '../../core/request/change.ts';
import { planOf } from '../../core/request/change.ts';
import type { Outcome } from '../../core/resource/outcome.ts';
import { plural } from '../../core/sizes.ts';
import { describeFollowedPods } from './followed-pods.ts';
import type { Wording } from './wording.ts';

function describeUsage({ resource, usage = {}, preview }: Change): Phrase {
  const fields = shownFields(preview).filter((field) => field !== 'nodes');
  const amounts = fields.map((field) => `${formatUsage(field, usage[field] ?? 0, resource)} ${field}`);
  return say`In use at the preview: ${[plural(usage.nodes ?? 0, 'node'), ...amounts].join(', ')}.`;
}

function limitEffects(changes: Change[]): Phrase[] {
  const raises = changes.some(({ preview }) => raisedFields(preview).length);
  const lowers = changes.some(({ preview }) => loweredFields(preview).length);
  return [
    raises ? say`A higher limit starts no node by itself. Karpenter adds nodes when pods need them.` : [],
    lowers ? say`A lower limit removes no node. A pool at its limit starts none, not even to replace one.` : [],
  ];
}

/** A tick says that the capacity is there, so only a raise whose pods have nodes gets one. */
function applied(change: Change, { note, pods, countAt, result }: Outcome): string {
  const unread = result ? '' : ' I could not read the limits back.';
  if (note?.code === 'later-request') return pods ? '⚠️ Applied, but I never saw its pods get nodes.' : '☑️ Applied.';
  if (!pods) {
    const mark = note ? '⚠️' : countAt === undefined ? '☑️' : '⏳';
    const effect = raisedFields(planOf(change)).length ? ' A higher limit starts no node by itself.' : '';
    return `${mark} Applied.${effect}${unread}`;
  }
  const mark = note ? '⚠️' : pods.waiting === 0 ? '✅' : '⏳';
  return `${mark} Applied.${describeFollowedPods(pods, countAt, 'Karpenter')}${unread}`;
}

export const POOL_WORDING: Wording<PoolRef> = {
  heading: 'limit',
  kindName: () => 'NodePool',
  facts: () => [],
  effects: (change) => [describeUsage(change), ...limitEffects([change])],
  totalEffects: ({ changes }) => limitEffects(changes),
  timerCaveat: ({ changes }) =>
    changes.some(({ preview }) => raisedFields(preview).length)
      ? say`A timer removes no node: each limit goes back only once the pool's usage fits it.`
      : [],
  applied,
};
