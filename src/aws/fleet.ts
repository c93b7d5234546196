import type { Fleet } from '../workflow/ports.ts';
import { type AwsOptions, awsAccess } from './access.ts';
import { launchFailure, scheduledActions } from './asg.ts';
import { discover } from './discovery.ts';
import { classify } from './errors.ts';
import { readGroups } from './groups.ts';
import { updateStatus } from './nodegroups.ts';
import { sendWrite } from './send.ts';

export function awsFleet(options: AwsOptions): Fleet {
  const { at, writerFor } = awsAccess(options);
  return {
    list: (cluster) =>
      discover(at(cluster).preview, cluster.name).then(
        (entries) => ({ entries }),
        (error) => ({ problem: classify(error).problem }),
      ),

    read(cluster, groups, actor) {
      // The write's own role session is fetched beside the read. If that fails, sending tries again and reports it.
      if (actor)
        writerFor(cluster, actor)
          .eks.config.credentials()
          .catch(() => {});
      return readGroups(at(cluster)[actor ? 'approved' : 'preview'], cluster, groups);
    },

    scheduledActions: (cluster, asgName) => scheduledActions(at(cluster).preview, asgName).catch(() => undefined),

    send: (cluster, group, write, actor) =>
      at(cluster).writes(() => sendWrite(writerFor(cluster, actor), cluster, group, write, options)),

    updateStatus: (cluster, group, updateId) =>
      updateStatus(at(cluster).approved, cluster.name, group.name, updateId).catch(() => ({ kind: 'unreadable' })),

    launchFailure: (cluster, group, since) =>
      launchFailure(at(cluster).approved, group.asgName, since).catch(() => undefined),
  };
}
