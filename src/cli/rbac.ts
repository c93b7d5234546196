import { parseArgs } from 'node:util';
import { stringify } from 'yaml';
import { readEnvironment } from '../config/environment.ts';
import { loadConfig } from '../config/file.ts';
import { SetupError } from '../config/setup-error.ts';
import type { Cluster } from '../core/cluster/cluster.ts';
import { type Level, optionalRights, RIGHTS, type Right, rightsNeeded } from '../core/kubernetes/rights.ts';
import { plainText } from '../core/phrase.ts';
import { resolveClusters } from '../core/target/clusters.ts';
import { limitsOnlyPolicy } from './rbac/admission-policy.ts';

/** The name of the roles, of their bindings, and of the Kubernetes group that the access entry puts the bot in. */
const NAME = 'nodegroup-bot';
const API = 'rbac.authorization.k8s.io';

const ruleOf = ({ group, resource, name, verb }: Right) => ({
  apiGroups: [group],
  resources: [resource],
  resourceNames: name && [name],
  verbs: [verb],
});

function grant(rights: Right[], namespace?: string): object[] {
  const kind = namespace ? 'Role' : 'ClusterRole';
  const head = (of: string) => ({ apiVersion: `${API}/v1`, kind: of, metadata: { name: NAME, namespace } });
  return [
    { ...head(kind), rules: rights.map(ruleOf) },
    {
      ...head(`${kind}Binding`),
      roleRef: { apiGroup: API, kind, name: NAME },
      subjects: [{ apiGroup: API, kind: 'Group', name: NAME }],
    },
  ];
}

/**
 * Every variant uses the same names, so applying a lesser one takes rights away. The admission policy comes first, so
 * that the bot never has `patch` on NodePools without it.
 */
export const rbacFor = (level: Level, nodePools = false) =>
  [
    ...(nodePools ? limitsOnlyPolicy(NAME) : []),
    ...grant([...rightsNeeded(level), ...optionalRights(level), ...(nodePools ? [RIGHTS.patchNodePools] : [])]),
    ...grant([RIGHTS.autoscaler], RIGHTS.autoscaler.namespace),
  ]
    .map((object) => stringify(object))
    .join('---\n');

export const accessEntryCommand = ({ name, region, roleArn }: Cluster, ownRole = 'BOT_ROLE_ARN') =>
  `aws eks create-access-entry --region ${region} --cluster-name ${name} --principal-arn ${roleArn ?? ownRole} --kubernetes-groups ${NAME}`;

/** A role's path in `aws-auth` matches no caller, and the only sign of that is a 401. */
export const AWS_AUTH_ADVICE = `If the cluster uses aws-auth instead, map the role to the group ${NAME} there, by its ARN without its path.`;

/** A session's ARN leaves out the role's path, which an access entry needs, so the role's ARN cannot be derived. */
export function checkPrincipal(principal: string) {
  const role = /^arn:aws[a-z-]*:sts::\d{12}:assumed-role\/([\w+=,.@-]+)\//.exec(principal)?.[1];
  if (role)
    throw new SetupError(
      `--principal is the ARN of an STS session, and an access entry needs the ARN of its role, with the role's path. This prints it: aws iam get-role --role-name ${role} --query Role.Arn --output text`,
      { isUsage: true },
    );
  if (!/^arn:aws[a-z-]*:iam::\d{12}:[\w+=,.@/-]+$/.test(principal))
    throw new SetupError("--principal takes the ARN of the bot's own IAM role.", { isUsage: true });
}

export function setUpFor(clusters: Cluster[], ownRole?: string) {
  // The output may be applied to any cluster that it names, so it grants only the rights that all of them may have.
  const level = clusters.every(({ policy }) => policy.kubernetes === 'drain') ? 'drain' : 'read';
  const nodePools = clusters.every(({ policy }) => policy.nodePools);
  const extrasOf = ({ policy }: Cluster) => [
    ...(policy.kubernetes === level ? [] : ['drains']),
    ...(policy.nodePools && !nodePools ? ['changes NodePools'] : []),
  ];
  const served = clusters.filter((cluster) => !extrasOf(cluster).length);
  const leftOut = clusters
    .filter((cluster) => !served.includes(cluster))
    .map(
      (cluster) =>
        `# Not for ${cluster.alias}, which ${extrasOf(cluster).join(' and ')}: nodegroup-bot rbac --cluster ${cluster.alias}`,
    );
  const needsRole = !ownRole && served.some(({ roleArn }) => !roleArn);
  const heading = [
    served.length
      ? `# For kubernetes: ${level}${nodePools ? ' with nodePools' : ''}. Apply it with kubectl to ${served.map(({ alias }) => alias).join(', ')}, and let the bot in:`
      : '# These are only the rights that all the clusters share, and each needs more.',
    ...served.map((cluster) => `#   ${accessEntryCommand(cluster, ownRole)}`),
    ...(needsRole ? ["# BOT_ROLE_ARN is the bot's own IAM role. Give --principal to fill it in."] : []),
    `# ${AWS_AUTH_ADVICE}`,
    ...leftOut,
  ];
  return { yaml: [...heading, rbacFor(level, nodePools).trimEnd()].join('\n'), leftOut };
}

function selectClusters(typed: string | undefined): Cluster[] {
  const config = loadConfig(readEnvironment(['NODEGROUP_CONFIG']).NODEGROUP_CONFIG);
  if (typed === undefined) return config.clusters;
  const found = resolveClusters(config, { cluster: typed, names: [] }, ({ cluster }) => cluster);
  if (found.kind === 'refused') throw new SetupError(plainText(found.refusal.text), { isUsage: true });
  return found.clusters;
}

export async function run(args: string[]): Promise<number> {
  const { values } = parseArgs({ args, options: { cluster: { type: 'string' }, principal: { type: 'string' } } });
  if (values.principal) checkPrincipal(values.principal);
  const clusters = selectClusters(values.cluster).filter(({ policy }) => policy.kubernetes !== 'off');
  if (!clusters.length) {
    const subject = values.cluster ? `${values.cluster} does not use` : 'No cluster uses';
    throw new SetupError(`${subject} Kubernetes. Set kubernetes: read or kubernetes: drain in the config first.`);
  }

  const { yaml, leftOut } = setUpFor(clusters, values.principal);
  // Repeat these comments on stderr, because nobody sees them when stdout is piped to kubectl.
  for (const line of leftOut) console.error(line);
  console.log(yaml);
  return 0;
}
