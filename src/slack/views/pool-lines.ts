// A NodePool in two lines, with what is wrong with it.

import type { Pool } from '../../core/node-pool/pool.ts';
import { formatUsage, limitedFields } from '../../core/node-pool/pool.ts';
import { formatValue, plural, UNLIMITED } from '../../core/sizes.ts';
import { bold } from '../text.ts';

/** As in "6 of 100 cpu". A pool with no limit on CPU still shows what it uses. */
function usageAgainstLimits(pool: Pool): string {
  const { ref, sizes, usage } = pool;
  const limits = limitedFields(pool).map(
    (field) => `${formatUsage(field, usage[field], ref)} of ${formatValue(field, sizes[field], ref)} ${field}`,
  );
  const nodes = sizes.nodes === UNLIMITED ? [plural(usage.nodes, 'node')] : [];
  return [...(limits.length ? limits : [`${usage.cpu} cpu, no limits`]), ...nodes].join(' · ');
}

export const poolLine = ({ pool }: { pool: Pool }, name: string) =>
  `${bold(name)} · NodePool\n${usageAgainstLimits(pool)}`;
