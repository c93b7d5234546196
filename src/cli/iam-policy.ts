import { parseArgs } from 'node:util';
import { type PolicyDocument, permissions, rolesOf, trust } from '../aws/iam.ts';
import { readEnvironment } from '../config/environment.ts';
import { loadConfig } from '../config/file.ts';
import { SetupError } from '../config/setup-error.ts';

const PLACEHOLDER = 'arn:aws:iam::BOT_ACCOUNT_ID:role/BOT_ROLE_NAME';

/** Headings go to stderr, so that stdout is JSON alone. */
function print(heading: string, policy: PolicyDocument) {
  console.error(`# ${heading}`);
  console.log(JSON.stringify(policy, null, 2));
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

  if (values.principal && !/^arn:aws[a-z-]*:(iam|sts)::\d{12}:\S+$/.test(values.principal))
    throw new SetupError(`--principal takes an ARN, such as ${PLACEHOLDER}.`, { isUsage: true });

  const printsAll = !values.own && !values.role && !values.trust;
  if (printsAll || values.own) print("Permissions for the bot's own identity", permissions(clusters));
  for (const role of roles)
    if (printsAll || values.role === role) print(`Permissions for ${role}`, permissions(clusters, role));
  if (values.trust || (printsAll && roles.length)) {
    const hint = values.principal ? '' : ". Give --principal to fill in the bot's own role";
    print(`Trust policy for each roleArn${hint}`, trust(values.principal ?? PLACEHOLDER));
  }
  return 0;
}
