import { DescribeUpdateCommand } from '@aws-sdk/client-eks';
import { clip } from '../core/phrase.ts';
import type { UpdateStatus } from '../core/request/sight.ts';
import type { Fleet } from '../workflow/ports.ts';
import { type AwsOptions, awsAccess, type Reader } from './access.ts';
import { launchFailure, scheduledActions } from './asg.ts';
import { discover } from './discovery.ts';
import { classify } from './errors.ts';
import { readGroups } from './groups.ts';
import { sendWrite } from './send.ts';

async function updateStatus(
  read: Reader,
  name: string,
  nodegroupName: string,
  updateId: string,
): Promise<UpdateStatus> {
  const { update } = await read(({ eks }, options) =>
    eks.send(new DescribeUpdateCommand({ name, nodegroupName, updateId }), options),
  );
  if (update?.status === 'Successful') return { kind: 'successful' };
  if (update?.status === 'InProgress') return { kind: 'running' };
  if (update?.status !== 'Failed' && update?.status !== 'Cancelled') return { kind: 'unreadable' };
  const errors =
    update.errors?.map(({ errorCode, errorMessage }) => [errorCode, errorMessage].filter(Boolean).join(': ')) ?? [];
  return { kind: 'failed', problem: clip(`${update.status}. ${errors.join('; ') || 'EKS gave no reason'}`, 700) };
}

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
      at(cluster).writes(() => sendWrite(writerFor(cluster, actor), cluster, group, write, options.onError)),

    updateStatus: (cluster, group, updateId) =>
      updateStatus(at(cluster).approved, cluster.name, group.name, updateId).catch(() => ({ kind: 'unreadable' })),

    launchFailure: (cluster, group, since) =>
      launchFailure(at(cluster).approved, group.asgName, since).catch(() => undefined),
  };
}
