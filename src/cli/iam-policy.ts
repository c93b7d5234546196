import { parseArgs } from 'node:util';
import { MAX_POLICY_LENGTH, type PolicyDocument, permissionPolicies, rolesOf, trustPolicy } from '../aws/iam.ts';
import { withoutSession } from '../aws/principal.ts';
import { readEnvironment } from '../config/environment.ts';
import { loadConfig } from '../config/file.ts';
import { SetupError } from '../config/setup-error.ts';
import type { Cluster } from '../core/cluster/cluster.ts';

const PLACEHOLDER = 'arn:aws:iam::BOT_ACCOUNT_ID:role/BOT_ROLE_NAME';

/** Headings go to stderr, so that stdout is JSON alone. */
function print(heading: string, policy: PolicyDocument) {
  console.error(`# ${heading}`);
  console.log(JSON.stringify(policy, null, 2));
}

function printPermissions(holder: string, parts: PolicyDocument[]) {
  if (parts.length > 1) {
    console.error(
      `# One policy holds ${MAX_POLICY_LENGTH} characters, so these are ${parts.length}. Attach each as a managed policy.`,
    );
  }
  for (const [index, part] of parts.entries())
    print(`Permissions for ${holder}${parts.length > 1 ? `, part ${index + 1} of ${parts.length}` : ''}`, part);
}

/** Roles share one trust policy unless their external IDs differ. */
function printTrust(clusters: Cluster[], roles: string[], principal?: string) {
  const hint = principal ? '' : ". Give --principal to fill in the bot's own role";
  const policyOf = (role?: string) =>
    trustPolicy(
      principal ?? PLACEHOLDER,
      clusters.filter(({ roleArn }) => roleArn === role),
    );
  if (new Set(roles.map((role) => JSON.stringify(policyOf(role)))).size <= 1)
    print(`Trust policy for each roleArn${hint}`, policyOf(roles[0]));
  else for (const role of roles) print(`Trust policy for ${role}${hint}`, policyOf(role));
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

  const printsAll = !values.own && !values.role && !values.trust;
  const wanted = values.role ? [values.role] : roles;
  if (printsAll || values.own)
    printPermissions("the bot's own identity", permissionPolicies(clusters, undefined, principal));
  if (printsAll || values.role) for (const role of wanted) printPermissions(role, permissionPolicies(clusters, role));
  if (values.trust || (printsAll && roles.length)) printTrust(clusters, wanted, principal);
  return 0;
}
