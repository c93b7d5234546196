// The AWS calls that `doctor` makes. All of them are reads.
import { ListClustersCommand } from '@aws-sdk/client-eks';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import type { Cluster } from '../core/cluster/cluster.ts';
import type { GroupEntry } from '../core/node-group/group.ts';
import { type AwsOptions, allPages, awsAccess } from './access.ts';
import { discover } from './discovery.ts';
import { classify, type Failure } from './errors.ts';
import { readGroups } from './groups.ts';
import { readShortage } from './launches.ts';
import { updateStatus } from './nodegroups.ts';
import { scheduledActions } from './preview-context.ts';
import { terminationRight } from './termination-right.ts';

const NO_SUCH_UPDATE = '00000000-0000-0000-0000-000000000000';

const valueOrFailure = <T>(pending: Promise<T>): Promise<{ value: T } | Failure> =>
  pending.then((value) => ({ value }), classify);

export function awsInspector(options: AwsOptions) {
  const { at } = awsAccess(options);
  return (cluster: Cluster) => {
    const { preview: read, clients } = at(cluster);
    return {
      identity: () =>
        valueOrFailure(
          read((_, abort) => new STSClient(clients.stsSettings).send(new GetCallerIdentityCommand(), abort)),
        ),

      groups: () => valueOrFailure(discover(read, cluster)),

      terminationRight: (asgName: string) => terminationRight(at(cluster), cluster, asgName),

      clusterNames: () =>
        valueOrFailure(
          allPages(async (nextToken) => {
            const page = await read(({ eks }, abort) => eks.send(new ListClustersCommand({ nextToken }), abort));
            return [page.clusters, page.nextToken];
          }),
        ),

      /** On one group, makes each kind of read that a change would make, and returns the problems. */
      async readProblems(entry: GroupEntry): Promise<Pick<Failure, 'kind' | 'problem'>[]> {
        const [reading] = await readGroups(read, cluster, [{ ...entry, label: entry.name }]);
        if (reading?.kind === 'unreadable')
          return [{ kind: reading.lasting ? 'refused' : 'unanswered', problem: reading.problem }];
        if (reading?.kind !== 'found') return [{ kind: 'unanswered', problem: 'It vanished while being read.' }];
        const { asgName } = reading.group.ref;
        const results = await Promise.all([
          valueOrFailure(scheduledActions(read, asgName)),
          valueOrFailure(readShortage(read, asgName, Date.now())),
          ...(entry.kind === 'managed'
            ? [valueOrFailure(updateStatus(read, cluster.name, entry.name, NO_SUCH_UPDATE))]
            : []),
        ]);
        // A "no such update" error shows that the call itself is allowed.
        return results.flatMap((result) =>
          'problem' in result && result.code !== 'ResourceNotFoundException' ? result : [],
        );
      },
    };
  };
}
