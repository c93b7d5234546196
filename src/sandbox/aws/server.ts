// Every AWS service that the bot calls, on one loopback port, for the real SDK.
import { accountOf } from '../../core/cluster/cluster.ts';
import { HOUR } from '../../core/duration.ts';
import { type Incoming, serveOnLoopback, Traffic } from '../loopback.ts';
import { answerAutoScaling } from './autoscaling-api.ts';
import { AwsError } from './behaviour.ts';
import { type Cloud, HOME } from './cloud.ts';
import { answerCloudWatch } from './cloudwatch-api.ts';
import { answerEc2 } from './ec2-api.ts';
import { answerEks, readEksCall } from './eks-api.ts';
import { answerPricing } from './pricing-api.ts';
import { answerQuotas } from './quotas-api.ts';
import { type AwsCall, failure, JSON_SERVICES, success } from './wire.ts';

const CREDENTIAL_SCOPE = /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)\//;

/** The sandbox has no IAM policies, so the simulator allows every action. */
function answerIam({ input: { PolicySourceArn = '', ...input } }: AwsCall): object {
  if (!PolicySourceArn.includes(':iam::')) throw new AwsError('InvalidInput', `Invalid Entity Arn: ${PolicySourceArn}`);
  return { EvaluationResults: [{ EvalActionName: input['ActionNames.member.1'], EvalDecision: 'allowed' }] };
}

function readCall(service: string, incoming: Incoming): Pick<AwsCall, 'action' | 'input' | 'json'> {
  if (service === 'eks') return readEksCall(incoming);
  if (JSON_SERVICES.includes(service)) {
    const action = String(incoming.headers['x-amz-target']).split('.').at(-1) ?? '';
    return { action, input: {}, json: JSON.parse(incoming.body) };
  }
  const form = Object.fromEntries(new URLSearchParams(incoming.body));
  return { action: form.Action ?? '', input: form };
}

export async function startAws(cloud: Cloud, { sessionMs = HOUR } = {}) {
  const traffic = new Traffic<AwsCall>();
  const sessions = new Map<string, { role: string; session: string; expiresAt: number }>();

  function answerSts({ action, input, account, role, session }: AwsCall): object {
    if (action === 'GetCallerIdentity') {
      const name = role ? `assumed-role/${role.split('/').at(-1)}/${session}` : 'assumed-role/sandbox/bot';
      return { Account: account, Arn: `arn:aws:sts::${account}:${name}` };
    }
    const { RoleArn = '', RoleSessionName = '' } = input;
    if (!/^[\w+=,.@-]{2,64}$/.test(RoleSessionName)) throw new AwsError('ValidationError', 'Invalid roleSessionName');
    const AccessKeyId = `session-${sessions.size}`;
    const expiresAt = Date.now() + sessionMs;
    sessions.set(AccessKeyId, { role: RoleArn, session: RoleSessionName, expiresAt });
    return {
      Credentials: {
        AccessKeyId,
        SecretAccessKey: 'sandbox',
        SessionToken: 'sandbox',
        Expiration: new Date(expiresAt),
      },
    };
  }

  const services: Partial<Record<string, (call: AwsCall) => object>> = {
    sts: answerSts,
    iam: answerIam,
    eks: (call) => answerEks(cloud, call),
    autoscaling: (call) => answerAutoScaling(cloud, call),
    ec2: (call) => answerEc2(cloud, call),
    pricing: answerPricing,
    servicequotas: (call) => answerQuotas(cloud, call),
    monitoring: (call) => answerCloudWatch(cloud, call),
  };

  function handle(incoming: Incoming) {
    const [, key = '', region = '', service = ''] = CREDENTIAL_SCOPE.exec(incoming.headers.authorization ?? '') ?? [];
    const { role, session, expiresAt = Number.POSITIVE_INFINITY } = sessions.get(key) ?? {};
    const asked = readCall(service, incoming);
    const call = { ...asked, service, region, role, session, account: role ? accountOf(role) : HOME.account };

    return traffic.pass(call, () => {
      try {
        if (expiresAt <= Date.now()) throw new AwsError('ExpiredToken', 'The security token has expired', 403);
        const answer = services[service];
        if (!answer) throw new AwsError('InvalidAction', `The sandbox has no service ${service}`);
        return success(call, answer(call));
      } catch (error) {
        if (error instanceof AwsError) return failure(call, error);
        throw error;
      }
    });
  }

  const server = await serveOnLoopback(handle);
  const credentials = { accessKeyId: 'sandbox', secretAccessKey: 'sandbox' };
  return { ...server, traffic, override: { endpoint: server.url, credentials } };
}
