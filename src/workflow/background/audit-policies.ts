// Puts each cluster's policy into the audit when it differs from the one last recorded.
import { auditEvent } from '../../core/audit.ts';
import { MINUTE } from '../../core/duration.ts';
import { repeatUntilStopped } from '../engine/repeat.ts';
import { transact } from '../engine/transact.ts';
import type { Context } from '../ports.ts';
import { POLICIES, POLICIES_ID, policyHashOf } from '../records/policies.ts';

const CHECK_EVERY = 5 * MINUTE;

function auditPolicies(context: Context, isStart: boolean) {
  return transact(context, async (transaction) => {
    transaction.skipReplicaWait();
    const recorded = (await transaction.open(POLICIES, POLICIES_ID)) ?? [];
    const hashes = new Map(recorded.map(({ cluster, hash }) => [cluster, hash]));
    const events = context.config.clusters.flatMap(({ alias, policy }) => {
      const hash = policyHashOf(policy);
      if (isStart ? hashes.get(alias) === hash : hashes.has(alias)) return [];
      hashes.set(alias, hash);
      return auditEvent('policy_loaded', transaction.now, { cluster: alias, policy: hash, rules: policy });
    });
    const next = [...hashes].map(([cluster, hash]) => ({ cluster, hash }));
    if (events.length) transaction.save(POLICIES, POLICIES_ID, next, events);
  });
}

/**
 * After its start, a replica records a policy only if Redis has lost the record. Otherwise two replicas with different
 * configs, as in a rolling restart, would take turns at recording theirs.
 */
export function startAuditingPolicies(context: Context) {
  let isStart = true;
  return repeatUntilStopped(context, 'recording the policies', CHECK_EVERY, async () => {
    await auditPolicies(context, isStart);
    isStart = false;
  });
}
