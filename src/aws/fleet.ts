import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { type Cluster, clusterIdOf } from '../core/cluster/cluster.ts';
import type { GroupEntry } from '../core/node-group/group.ts';
import type { Fleet, Purpose } from '../workflow/ports.ts';
import { type AwsOptions, awsAccess } from './access.ts';
import { discover, listAsgs, listNames } from './discovery.ts';
import { classify } from './errors.ts';
import { readGroups } from './groups.ts';
import { readShortage } from './launches.ts';
import { updateStatus } from './nodegroups.ts';
import { isRefreshing, scheduledActions } from './preview-context.ts';
import { READ_TIMEOUT } from './reader.ts';
import { sendWrite } from './send.ts';
import { sendTermination } from './terminate.ts';
import { terminationRight } from './termination-right.ts';

function unlisted(error: unknown) {
  const { problem, kind } = classify(error);
  return { problem, isThrottled: kind === 'throttled' };
}

export function awsFleet(options: AwsOptions): Fleet {
  const { at, writerFor } = awsAccess(options);
  const { now = Date.now } = options;
  const readerOf = (cluster: Cluster, purpose: Purpose = 'preview') =>
    at(cluster)[typeof purpose === 'string' ? purpose : 'approved'];
  const listed = new Map<string, GroupEntry[]>();

  const remembering = (cluster: Cluster, listing: Promise<GroupEntry[]>) =>
    listing.then((entries) => {
      listed.set(
        clusterIdOf(cluster),
        entries.map(({ kind, name, shortNames, asgName }) => ({ kind, name, shortNames, asgName })),
      );
      return { entries };
    }, unlisted);

  return {
    list: (cluster, purpose) => remembering(cluster, discover(readerOf(cluster, purpose), cluster)),

    listNames: (cluster) => remembering(cluster, listNames(readerOf(cluster), cluster)),

    // The next look is the retry. An earlier one would only add to what AWS is throttling.
    listAsgs: (cluster) =>
      listAsgs((call) => at(cluster).background(call, { timeout: READ_TIMEOUT, retries: 0 }), cluster).then(
        (entries) => ({ entries }),
        unlisted,
      ),

    remembered: (cluster) => listed.get(clusterIdOf(cluster)),

    read(cluster, groups, purpose) {
      // The write's own role session is fetched beside the read. If that fails, sending tries again and reports it.
      if (typeof purpose === 'object')
        writerFor(cluster, purpose)
          .eks.config.credentials()
          .catch(() => {});
      return readGroups(readerOf(cluster, purpose), cluster, groups);
    },

    account: (cluster, purpose) =>
      readerOf(
        cluster,
        purpose,
      )((_, abort) => new STSClient(at(cluster).clients.stsSettings).send(new GetCallerIdentityCommand(), abort)).then(
        ({ Account }) => Account,
        () => undefined,
      ),

    scheduledActions: (cluster, asgName) => scheduledActions(readerOf(cluster), asgName).catch(() => undefined),

    // An IAM policy from before this call was made denies it, and that is no cause for a warning.
    isRefreshing: (cluster, asgName) => isRefreshing(readerOf(cluster), asgName).catch(() => false),

    shortage: (cluster, asgName, purpose) =>
      readShortage(readerOf(cluster, purpose), asgName, now()).catch((error) => ({
        isUnread: true,
        isThrottled: unlisted(error).isThrottled || undefined,
      })),

    send: (cluster, group, write, actor) =>
      at(cluster).writes(() => sendWrite(writerFor(cluster, actor), cluster, group, write, options)),

    terminate: (cluster, termination, actor) =>
      at(cluster).writes(() => sendTermination(writerFor(cluster, actor), termination, options)),

    terminationRight: (cluster, asgName) => terminationRight(at(cluster), cluster, asgName),

    updateStatus: (cluster, group, updateId) =>
      updateStatus(at(cluster).approved, cluster.name, group.name, updateId).catch(() => ({ kind: 'unreadable' })),
  };
}
