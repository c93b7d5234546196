import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { MAX_POLICY_LENGTH, type PolicyDocument, permissionPolicies, rolesOf, trustPolicy } from '../aws/iam.ts';
import { withoutSession } from '../aws/principal.ts';
import { readEnvironment } from '../config/environment.ts';
import { loadConfig } from '../config/file.ts';
import { SetupError } from '../config/setup-error.ts';
import type { Cluster } from '../core/cluster/cluster.ts';

const PLACEHOLDER = 'arn:aws:iam::BOT_ACCOUNT_ID:role/BOT_ROLE_NAME';

const POLICY_FILE = /\.(permissions(-\d+)?|trust)\.json$/;

type Policy = { heading: string; file: string; document: PolicyDocument };

/** A role's name is unique within its account, whatever its path. */
const fileStem = (role?: string) => (role ? `${role.split(':')[4]}-${role.split('/').at(-1)}` : 'own');

function permissionsFor(role: string | undefined, parts: PolicyDocument[]): Policy[] {
  const isSplit = parts.length > 1;
  if (isSplit)
    console.error(
      `# One policy holds ${MAX_POLICY_LENGTH} characters, so these are ${parts.length}. Attach each as a managed policy.`,
    );
  return parts.map((document, index) => ({
    heading: `Permissions for ${role ?? "the bot's own identity"}${isSplit ? `, part ${index + 1} of ${parts.length}` : ''}`,
    file: `${fileStem(role)}.permissions${isSplit ? `-${index + 1}` : ''}.json`,
    document,
  }));
}

/** With `isShared`, roles whose trust policies are the same get one. They differ only by their external IDs. */
function trustFor(clusters: Cluster[], roles: string[], principal: string | undefined, isShared: boolean): Policy[] {
  const hint = principal ? '' : ". Give --principal to fill in the bot's own role";
  const policyOf = (role?: string): Policy => ({
    heading: `Trust policy for ${role}${hint}`,
    file: `${fileStem(role)}.trust.json`,
    document: trustPolicy(
      principal ?? PLACEHOLDER,
      clusters.filter(({ roleArn }) => roleArn === role),
    ),
  });
  const policies = roles.map(policyOf);
  return isShared && new Set(policies.map(({ document }) => JSON.stringify(document))).size <= 1
    ? [{ ...policyOf(roles[0]), heading: `Trust policy for each roleArn${hint}` }]
    : policies;
}

/** Headings go to stderr, so that stdout is JSON alone. */
function print(policies: Policy[]) {
  for (const { heading, document } of policies) {
    console.error(`# ${heading}`);
    console.log(JSON.stringify(document, null, 2));
  }
}

function writeFiles(policies: Policy[], folder: string) {
  try {
    mkdirSync(folder, { recursive: true });
    for (const { heading, file, document } of policies) {
      writeFileSync(join(folder, file), `${JSON.stringify(document, null, 2)}\n`);
      console.log(`${join(folder, file)}  ${heading}`);
    }
  } catch (error) {
    throw new SetupError(
      `The policies cannot be written to ${folder}: ${error instanceof Error ? error.message : error}`,
    );
  }
}

/** An earlier run may have written more parts, or the policies of a role that has left the config. */
function reportOutdatedFiles(policies: Policy[], folder: string) {
  for (const name of readdirSync(folder))
    if (POLICY_FILE.test(name) && !policies.some(({ file }) => file === name))
      console.error(`# ${join(folder, name)} is out of date. Detach that policy, and delete the file.`);
}

/** People paste what `doctor` or `aws sts get-caller-identity` prints, which is a session of the role. */
function principalFrom(typed: string): string {
  const principal = withoutSession(typed);
  if (!/^arn:aws[a-z-]*:iam::\d{12}:\S+$/.test(principal))
    throw new SetupError(`--principal takes an ARN, such as ${PLACEHOLDER}.`, { isUsage: true });
  if (principal !== typed)
    console.error(
      `# That is a session, so these name its role, ${principal}. If the role has a path, give its full ARN.`,
    );
  return principal;
}

export async function run(args: string[]): Promise<number> {
  const options = {
    own: { type: 'boolean' },
    role: { type: 'string' },
    trust: { type: 'boolean' },
    principal: { type: 'string' },
    out: { type: 'string' },
  } as const;
  const { values } = parseArgs({ args, options });
  const { clusters } = loadConfig(readEnvironment(['NODEGROUP_CONFIG']).NODEGROUP_CONFIG);
  const roles = rolesOf(clusters);
  if (values.role && !roles.includes(values.role)) {
    throw new SetupError(`No cluster has that roleArn. The config's roles: ${roles.join(', ') || 'none'}.`, {
      isUsage: true,
    });
  }

  const principal = values.principal && principalFrom(values.principal);

  const { own, role, trust, out } = values;
  const wantsAll = !own && !role && !trust;
  const wanted = role ? [role] : roles;
  const policies = [
    ...(wantsAll || own ? permissionsFor(undefined, permissionPolicies(clusters, undefined, principal)) : []),
    ...(wantsAll || role ? wanted.flatMap((each) => permissionsFor(each, permissionPolicies(clusters, each))) : []),
    ...(trust || (wantsAll && roles.length) ? trustFor(clusters, wanted, principal, out === undefined) : []),
  ];
  if (out === undefined) print(policies);
  else writeFiles(policies, out);
  if (out !== undefined && wantsAll) reportOutdatedFiles(policies, out);
  return 0;
}
