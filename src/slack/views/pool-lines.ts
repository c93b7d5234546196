// A NodePool in two lines, with what is wrong with it.

import { isBuiltIn, usageAgainstLimits } from '../../core/node-pool/pool.ts';
import { plural } from '../../core/sizes.ts';
import type { PoolCondition } from '../../core/workloads/pool-conditions.ts';
import { poolTroubleOf } from '../../core/workloads/pool-conditions.ts';
import { bold } from '../text.ts';
import { nodeLines } from './group-lines.ts';

export function poolFlags({ pool: { nodePool }, need, notReady = [] }: PoolCondition): string {
  const words = [
    notReady.length && `${notReady.length} not Ready`,
    need?.isAtLimit && 'at its limit',
    need && 'pods Pending',
    !nodePool.isReady && !nodePool.isDeleting && 'not Ready to launch',
  ].filter(Boolean);
  return `${words.length ? `  🔴 ${words.join(', ')}` : ''}${nodePool.isDeleting ? ' · being deleted' : ''}`;
}

export function poolLine(condition: PoolCondition, name: string): string {
  const { pool } = condition;
  const { replicas, managedBy } = pool.nodePool;
  const facts = [
    ...usageAgainstLimits(pool),
    replicas !== undefined && 'static',
    isBuiltIn(pool.nodePool) && 'built in',
    managedBy,
  ];
  return `${bold(name)} · NodePool${poolFlags(condition)}\n${facts.filter(Boolean).join(' · ')}${nodeLines(condition, 5)}`;
}

/** As in "1 NodePool at its limit". Empty when all is well. */
export function poolTroubleCounts(conditions: PoolCondition[]): string {
  const troubled = conditions.filter(poolTroubleOf);
  const full = troubled.filter(({ need }) => need?.isAtLimit).length;
  const others = troubled.length - full;
  return [
    full && `${plural(full, 'NodePool')} at ${full === 1 ? 'its' : 'their'} limit`,
    others && `${plural(others, 'NodePool')} in trouble`,
  ]
    .filter(Boolean)
    .join(', ');
}
