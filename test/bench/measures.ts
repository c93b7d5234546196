import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { hold } from '../support/faults.ts';
import { launch } from '../support/processes.ts';
import { APPROVER, CHANNEL, MEMBER, ONCALL, RESPONDER, Stage } from '../support/stage.ts';
import { until } from '../support/wait.ts';
import { medianOf, timed } from './rig.ts';

export function roundTrips({ stage }, count) {
  const client = new AutoScaling({ ...stage.aws.override, region: 'eu-west-1' });
  const AutoScalingGroupNames = [stage.cloud.clusters[0].groups[0].asgName];
  const describe = () => client.describeAutoScalingGroups({ AutoScalingGroupNames });
  return medianOf(21, () =>
    timed(async () => {
      for (let i = 0; i < count; i++) await describe();
    }),
  );
}

/** Sends `count` scale commands, `gapMs` apart, to whatever listens on `port`. Returns each time to acknowledgement. */
export async function acknowledgements({ stage, nextGroup }, port, count, gapMs) {
  const ports = stage.ports.splice(0, Infinity, port);
  const times = [];
  for (let i = 0; i < count; i++) {
    const text = `scale ${nextGroup()} max=+2 reason=${randomUUID()}`;
    times.push(timed(() => stage.hands.type([ONCALL, MEMBER, RESPONDER][i % 3], CHANNEL, text)));
    if (gapMs) await sleep(gapMs);
  }
  return Promise.all(times).finally(() => stage.ports.splice(0, 1, ...ports));
}

export async function bareBolt({ stage }) {
  const app = launch(process.execPath, [new URL('bare-bolt.js', import.meta.url).pathname], stage.environment());
  stage.onClose(() => app.end());
  return Number(
    (
      await until(
        () => `Bolt: ${app.stderr}`,
        () => /"port":(\d+)/.exec(app.stdout),
      )
    )[1],
  );
}

export function byAwsCli({ stage, nextGroup }) {
  const environment = { ...stage.environment(), AWS_DEFAULT_REGION: 'eu-west-1', HOME: stage.folder };
  async function aws(line) {
    const cli = launch('aws', [...line.split(' '), '--endpoint-url', stage.aws.url], environment);
    if (await cli.exited) throw new Error(cli.stderr);
    return JSON.parse(cli.stdout);
  }
  return medianOf(5, () =>
    timed(async () => {
      const group = nextGroup().replace(/(.*)\/(.*)/, '--cluster-name $1 --nodegroup-name $2');
      const [{ name }] = (await aws(`eks describe-nodegroup ${group}`)).nodegroup.resources.autoScalingGroups;
      const [asg] = (await aws(`autoscaling describe-auto-scaling-groups --auto-scaling-group-names ${name}`))
        .AutoScalingGroups;
      await aws(
        `eks update-nodegroup-config ${group} --scaling-config maxSize=${asg.MaxSize + 1},desiredSize=${asg.DesiredCapacity}`,
      );
    }),
  );
}

export const history = ({ stage, timeUntil }) =>
  medianOf(21, () => timeUntil('respond', () => stage.hands.type(ONCALL, CHANNEL, 'history c0')));

/** From sending `signal` to a replica that has just taken its lease, to another replica's write. */
export async function takeover(redisUrl, signal) {
  const stage = await Stage.open(redisUrl);
  const web = stage.cloud.selfManagedGroup('prod/web', '1/2/4');
  const victim = await stage.replica();
  const card = await stage.card('scale prod/web max=5');
  const successor = await stage.replica();
  stage.ports = [victim.port];
  const read = hold(stage.aws.traffic, 'DescribeAutoScalingGroups');
  await card.click(APPROVER, 'approve');
  await read.reached;
  victim.signal(signal);
  return timed(() =>
    until(
      () => `a takeover: ${successor.stdout}`,
      () => web.writes.length,
    ),
  ).finally(() => stage.close());
}
