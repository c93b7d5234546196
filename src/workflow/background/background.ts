// Everything that a replica does without being asked.

import type { AuditEvent } from '../../core/audit.ts';
import { MESSAGES } from '../card/reconciler.ts';
import { startLiftingOrphanedCordons } from '../cordons/lift-orphans.ts';
import type { Reconciler } from '../engine/reconciler.ts';
import { startWorker } from '../engine/worker.ts';
import { CHANGES } from '../execution/reconciler.ts';
import { FREEZE_CHANGES } from '../freezes/reconciler.ts';
import { startMigrating } from '../migration/migrate.ts';
import type { Context } from '../ports.ts';
import { PREFLIGHT } from '../preflight/reconciler.ts';
import { startRecordingOwnInstance } from '../replicas/instances.ts';
import { startFollowingSleepConfig } from '../sleep/follow-config.ts';
import { SLEEP_POSTS, SLEEP_REPORTS } from '../sleep/messages.ts';
import { SLEEP } from '../sleep/reconciler.ts';
import { WATCH } from '../watch/reconciler.ts';
import { startWakingWatches, wakeClusterWatch } from '../watch/wake.ts';
import { startAuditingPolicies } from './audit-policies.ts';

export const RECONCILERS: Reconciler[] = [
  CHANGES,
  MESSAGES,
  PREFLIGHT,
  FREEZE_CHANGES,
  SLEEP,
  SLEEP_REPORTS,
  SLEEP_POSTS,
  WATCH,
];

export function startBackgroundWork(context: Context) {
  const worker = startWorker(context, RECONCILERS);
  const sweeps = [
    startAuditingPolicies(context),
    startMigrating(context),
    startWakingWatches(context),
    startFollowingSleepConfig(context),
    startRecordingOwnInstance(context),
    startLiftingOrphanedCordons(context),
  ];
  return {
    wake: worker.wake,

    /** A change that has just ended may have left a bound to watch. */
    onEvents(events: AuditEvent[]) {
      const aliases = events.flatMap(({ event, cluster }) =>
        /^(applied|partial|restore_closed)$/.test(event) ? cluster : [],
      );
      // If this fails, the next sweep starts the watch.
      for (const cluster of context.config.clusters)
        if (aliases.includes(cluster.alias)) wakeClusterWatch(context, cluster).catch(() => {});
    },

    /** Takes nothing new, and resolves when what it has begun is done. */
    stop() {
      for (const sweep of sweeps) sweep.stop();
      return worker.stop();
    },
  };
}
