// Finds the tool that also manages a pool, such as Argo CD, and what to commit there so that a change lasts.

import type { Cluster } from '../cluster/cluster.ts';
import { groupSettingFor } from '../cluster/policy.ts';
import { title } from '../names.ts';
import type { OwnerSummary } from '../node-group/owner.ts';
import type { Message, Phrase } from '../phrase.ts';
import { join, say } from '../phrase.ts';
import type { FieldValues } from '../sizes.ts';
import { fieldsOf, formatValue, LIMIT_FIELDS, UNLIMITED } from '../sizes.ts';
import type { Pool } from './pool.ts';
import { LIMIT_KEYS } from './pool.ts';

/** When each tool puts its own limits back. */
const WHEN: Record<string, string> = {
  'Argo CD': 'at its next sync, or within seconds if it self-heals',
  Flux: 'at its next reconciliation',
  Helm: 'at its next upgrade',
};

const plain = (name: string) => name.toLowerCase().replace(/\W/g, '');

/** An `owner` under `groups` comes first, and then the marks on the pool. The cluster's own `owner` comes last. */
function ownerOf(cluster: Cluster, { ref, nodePool }: Pool): string | undefined {
  const named = groupSettingFor(cluster, ref, 'owner') ?? nodePool.managedBy ?? cluster.policy.owner;
  return named && (Object.keys(WHEN).find((known) => plain(known) === plain(named)) ?? named);
}

function ownerLines({ ref }: Pool, limits: FieldValues): Phrase {
  const lines = LIMIT_FIELDS.flatMap((field) => {
    const [value, key] = [limits[field], LIMIT_KEYS[field]];
    if (value === undefined) return [];
    return [
      value === UNLIMITED ? say`no ${{ literal: key }}` : [{ literal: `${key}: ${formatValue(field, value, ref)}` }],
    ];
  });
  return say`${join(lines, ' and ')} under ${{ literal: 'spec.limits' }}`;
}

export function poolOwnerSummary(cluster: Cluster, pool: Pool): OwnerSummary | undefined {
  const name = ownerOf(cluster, pool);
  return name ? { name, when: WHEN[name] ?? 'when it next runs' } : undefined;
}

/** `newLimits` are those that a change sets for good. */
export function poolOwnerWarning(cluster: Cluster, pool: Pool, newLimits: FieldValues = {}): Message | undefined {
  const owner = poolOwnerSummary(cluster, pool);
  if (!owner) return undefined;
  const advice = fieldsOf(newLimits).length
    ? say`To keep this one, commit ${ownerLines(pool, newLimits)} there.`
    : say`For a change to hold, make it leave ${{ literal: 'spec.limits' }} alone, or pause it.`;
  return {
    code: 'owner',
    text: say`${owner.name} manages ${title(pool.ref)}. It may meet a conflict, or revert a change ${owner.when}. ${advice}`,
  };
}

/** The lines to commit, which stay on the card after the change is applied. */
export function poolLinesToCommit(cluster: Cluster, pool: Pool, newLimits: FieldValues): Message | undefined {
  const owner = ownerOf(cluster, pool);
  if (!owner || !fieldsOf(newLimits).length) return undefined;
  return {
    code: 'owner',
    text: say`To keep this change to ${title(pool.ref)}, commit ${ownerLines(pool, newLimits)} for ${owner}.`,
  };
}
