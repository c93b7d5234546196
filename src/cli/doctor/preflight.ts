// A card leaves out what it may not read, and says nothing of that. So only this check shows a missing right.
import pLimit from 'p-limit';
import { awsAccess } from '../../aws/access.ts';
import type { FailedProbe } from '../../aws/preflight/inspect.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { groupBy } from '../../core/lists.ts';
import { listSome } from '../../core/phrase.ts';
import { type Finding, ok, warn } from './finding.ts';

const LOSS = 'so cards leave out some of cost, quota, subnets and the last 24 hours';

function findingsOf(aliases: string[], failures: FailedProbe[]): Finding[] {
  if (!failures.length) return aliases.map((alias) => ok(`${alias}: prices, quotas, subnets and metrics can be read`));
  return [...groupBy(failures, ({ isDenied }) => isDenied)].map(([isDenied, alike]) => {
    const [subject, actions] = [listSome(aliases, 5), alike.map(({ action }) => action).join(', ')];
    return warn(
      isDenied
        ? `${subject}: AWS denies ${actions}, ${LOSS}. Attach what nodegroup-bot iam-policy prints, or set preflight: false.`
        : `${subject}: ${actions} failed, ${LOSS}. ${alike[0]?.problem} Check that AWS can be reached from here, or set preflight: false.`,
    );
  });
}

/** Clusters that share a role and a region are checked once. */
export async function checkPreflight(all: Cluster[]): Promise<Finding[]> {
  const clusters = all.filter(({ preflight }) => preflight);
  if (!clusters.length) return [];
  // Imported here, because EC2's client is slow to load.
  const { probePreflight } = await import('../../aws/preflight/inspect.ts');
  const access = awsAccess({});
  const found = await pLimit(4).map(groupBy(clusters, access.at).values(), async (alike) => {
    const failures = alike[0] && (await probePreflight(access, alike[0]));
    const aliases = alike.map(({ alias }) => alias);
    return failures ? findingsOf(aliases, failures) : [];
  });
  return found.flat();
}
