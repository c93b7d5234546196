import pLimit from 'p-limit';
import type { Failure } from '../../aws/errors.ts';
import { awsInspector } from '../../aws/inspect.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import { protects } from '../../core/cluster/policy.ts';
import { locate, NO_GROUPS } from '../../core/names.ts';
import type { GroupEntry } from '../../core/node-group/group.ts';
import { listSome } from '../../core/phrase.ts';
import { plural } from '../../core/sizes.ts';
import { type Finding, fail, ok, warn } from './finding.ts';

const GRANT = 'Attach what nodegroup-bot iam-policy prints.';

const advice = ({ kind, problem }: Pick<Failure, 'kind' | 'problem'>, ifRefused: string) =>
  `${problem} ${kind === 'refused' ? ifRefused : 'Check that AWS can be reached from here, and try again.'}`;

type Inspection = ReturnType<ReturnType<typeof awsInspector>>;

async function checkTermination(
  { alias, policy }: Cluster,
  aws: Inspection,
  entries: GroupEntry[],
): Promise<Finding[]> {
  const { asgName } = entries.find((entry) => entry.asgName) ?? {};
  if (policy.kubernetes !== 'drain' || policy.readOnly || !asgName) return [];
  const right = await aws.terminationRight(asgName);
  if ('problem' in right) {
    const fix = right.kind === 'doubted' ? GRANT : 'Check that IAM can be reached from here.';
    return [warn(`${alias}: cannot tell whether AWS lets a drain terminate instances. ${right.problem} ${fix}`)];
  }
  return right.kind === 'allowed'
    ? [ok(`${alias}: IAM lets a drain terminate instances`)]
    : [fail(`${alias}: AWS does not let a drain terminate instances. ${GRANT}`)];
}

async function checkGroups(cluster: Cluster, aws: Inspection): Promise<Finding[]> {
  const { alias, name, region, policy } = cluster;
  const groups = await aws.groups();
  if ('problem' in groups && groups.code === 'ResourceNotFoundException') {
    const names = await aws.clusterNames();
    const known = 'value' in names ? `Clusters there: ${listSome(names.value, 100) || 'none'}.` : names.problem;
    return [fail(`${alias}: there is no cluster ${name} in ${region}. ${known} Correct its name or region.`)];
  }
  if ('problem' in groups) return [fail(`${alias}: cannot list its groups. ${advice(groups, GRANT)}`)];
  const entries = groups.value;
  if (!entries.length) return [warn(`${alias}: has no node groups. ${NO_GROUPS}`)];

  const sample = entries.find(({ kind }) => kind === 'managed') ?? entries[0];
  const problems = sample ? await aws.readProblems(sample) : [];
  const globs = [
    ...policy.protect.map((glob) => ['protect', glob] as const),
    ...policy.groups.map(({ pattern }) => ['groups', pattern] as const),
  ];
  const unmatchedGlobs = globs.filter(([, glob]) => !entries.some((entry) => protects(cluster, glob, entry)));
  return [
    ok(
      `${alias}: ${plural(entries.length, 'group')}: ${listSome(
        entries.map((entry) => locate(entries, entry).label),
        5,
      )}`,
    ),
    ...(problems.length
      ? problems.map((problem) => fail(`${alias}: a read failed. ${advice(problem, GRANT)}`))
      : [ok(`${alias}: every kind of read is allowed`)]),
    ...(await checkTermination(cluster, aws, entries)),
    ...unmatchedGlobs.map(([key, glob]) => warn(`${alias}: ${key}: ${glob} matches no group. Check its spelling.`)),
  ];
}

async function checkCluster(cluster: Cluster, aws: Inspection): Promise<Finding[]> {
  const { alias, roleArn, accountId } = cluster;
  const identity = await aws.identity();
  if ('problem' in identity) {
    const fix = roleArn
      ? `Check ${cluster.externalId ? 'externalId and ' : ''}the trust policy of ${roleArn}: nodegroup-bot iam-policy --trust`
      : 'Give the bot credentials, such as Pod Identity or IRSA.';
    return [fail(`${alias}: no AWS identity. ${advice(identity, fix)}`)];
  }
  const { Account, Arn } = identity.value;
  if (accountId && Account !== accountId) {
    return [
      fail(
        `${alias}: the bot acts in account ${Account}, but accountId is ${accountId}. Correct accountId, roleArn or the credentials.`,
      ),
    ];
  }
  return [ok(`${alias}: acting as ${Arn}`), ...(await checkGroups(cluster, aws))];
}

export async function checkAws(clusters: Cluster[]): Promise<Finding[]> {
  const inspect = awsInspector({});
  return (await pLimit(4).map(clusters, (cluster) => checkCluster(cluster, inspect(cluster)))).flat();
}
