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

function listingFailure(error: unknown) {
  const { problem, kind } = classify(error);
  return { problem, isThrottled: kind === 'throttled' };
}

export function awsFleet(options: AwsOptions, { at, writerFor } = awsAccess(options)): Fleet {
  const { now = Date.now } = options;
  const readerOf = (cluster: Cluster, purpose: Purpose = 'preview') =>
    at(cluster)[typeof purpose === 'string' ? purpose : purpose.isBackground ? 'background' : 'approved'];
  const lastListings = new Map<string, GroupEntry[]>();

  const cacheListing = (cluster: Cluster, listing: Promise<GroupEntry[]>) =>
    listing.then((entries) => {
      lastListings.set(
        clusterIdOf(cluster),
        entries.map(({ kind, name, shortNames, asgName }) => ({ kind, name, shortNames, asgName })),
      );
      return { entries };
    }, listingFailure);

  return {
    list: (cluster, purpose) => cacheListing(cluster, discover(readerOf(cluster, purpose), cluster)),

    listNames: (cluster) => cacheListing(cluster, listNames(readerOf(cluster), cluster)),

    // No retries: the next poll tries again, and an earlier retry would add load while AWS is throttling.
    listAsgs: (cluster) =>
      listAsgs((call) => at(cluster).background(call, { timeout: READ_TIMEOUT, retries: 0 }), cluster).then(
        (entries) => ({ entries }),
        listingFailure,
      ),

    remembered: (cluster) => lastListings.get(clusterIdOf(cluster)),

    read(cluster, groups, purpose) {
      // Fetch the credentials for the coming write in parallel with the read. If the fetch fails, the write fetches
      // them again and reports the error.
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

    // IAM policies printed by earlier releases deny this call, and that denial should not cause a warning.
    isRefreshing: (cluster, asgName) => isRefreshing(readerOf(cluster), asgName).catch(() => false),

    shortage: (cluster, asgName, purpose) =>
      readShortage(readerOf(cluster, purpose), asgName, now()).catch((error) => ({
        isUnread: true,
        isThrottled: listingFailure(error).isThrottled || undefined,
      })),

    send: (cluster, group, write, actor) =>
      at(cluster)[actor.isBackground ? 'backgroundWrites' : 'writes'](() =>
        sendWrite(writerFor(cluster, actor), cluster, group, write, options),
      ),

    terminate: (cluster, termination, actor) =>
      at(cluster).writes(() => sendTermination(writerFor(cluster, actor), termination, options)),

    terminationRight: (cluster, asgName) => terminationRight(at(cluster), cluster, asgName),

    updateStatus: (cluster, group, updateId) =>
      updateStatus(at(cluster).approved, cluster.name, group.name, updateId).catch(() => ({
        kind: 'unreadable',
      })),
  };
}
