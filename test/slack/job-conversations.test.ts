// The conversations whose cards stand in docs/jobs.md. After a change of wording, run `npx vitest run conversations -u`,
// and copy the cards that test/docs.test.ts then names.
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { timeIn } from '../ahead/times.ts';
import { hostsOf, short, withKubernetes } from '../kubernetes/on-stage.ts';
import { beginAtSix, passTo, posts, SCHEDULE } from '../sleep/scene.ts';
import { APPROVER } from '../support/stage.ts';
import { test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { alerts, looks, posted } from '../watch/scene.ts';
import { recorder } from './recorder.ts';

async function approveAndWait(talk, card, action) {
  await card.click(APPROVER, action);
  await card.laterSays('✅');
  await talk.wait(card, 0, 'it is approved, and runs');
}

const JOBS = {
  async 'pods are Pending'(stage, talk, model) {
    stage.cloud.managedGroup('prod/web', '2/3/3');
    model.workload('checkout', { replicas: 12, cpu: 900 });
    await looks(stage, 2);
    const [alert] = posted(stage);
    await talk.wait(alert, 0, 'the pods have waited for a minute');
    const card = await alert.answerTo(APPROVER, 'raise');
    await talk.wait(card, 0, '@approver clicks raise');
    await talk.type('status prod/web');
  },
  async 'a node is dead'(stage, talk, model) {
    const hosts = hostsOf(stage.cloud.managedGroup('prod/web', '2/3/6'));
    model.workload('checkout', { on: [...hosts, ...hosts] });
    model.editNode(hosts[1], { isReady: false });
    await approveAndWait(talk, await talk.type(`replace ${short(hosts[1])}`), 'approve_removal');
  },
  async 'a sale on Friday'(stage, talk) {
    stage.cloud.managedGroup('prod/web', '2/4/12');
    const [start, end] = [timeIn(stage, 48 * HOUR), timeIn(stage, 60 * HOUR)];
    const card = await talk.type(`scale prod/web min=15 max=40 at=${start} until=${end} reason=sale`);
    await talk.click(card, 'approve', 'Approved by');
    await talk.type('freeze prod for=3d except=scheduled reason=sale', APPROVER);
  },
  async 'scaling down'(stage, talk, model) {
    const hosts = hostsOf(stage.cloud.managedGroup('prod/web', '2/6/12'));
    model.workload('checkout', { on: [...hosts, ...hosts] });
    model.budget('checkout', 'checkout', { maxUnavailable: 1 });
    await approveAndWait(talk, await talk.type('scale prod/web desired=4'), 'approve_removal');
  },
  async 'moving to a new group'(stage, talk, model) {
    const hosts = hostsOf(stage.cloud.managedGroup('prod/old', '2/2/6'));
    stage.cloud.managedGroup('prod/new', '0/0/6');
    model.workload('checkout', { on: [...hosts, ...hosts] });
    model.workload('ledger', { on: [hosts[0]] });
    await talk.type('scale prod/old min=0 desired=0');
    await approveAndWait(talk, await talk.type('scale prod/new min=2'), 'approve');
    await stage.skip(MINUTE);
    await approveAndWait(talk, await talk.type('scale prod/old min=0 desired=0'), 'approve_removal');
  },
};

test('a dev cluster at night', async ({ empty: stage, expect }) => {
  beginAtSix(stage);
  for (const name of ['web', 'system']) stage.cloud.managedGroup(`dev/${name}`, '1/2/4');
  await stage.start({ clusters: { dev: { region: 'eu-west-1', sleep: { ...SCHEDULE, ignore: ['system'] } } } });
  await until('the schedule', async () => (await stage.store.latest('sleeps', 1)).length);
  const talk = recorder(stage);
  await passTo(stage, '19:45');
  await talk.wait(posts(stage)[0], 0, '19:45');
  await talk.type('wake dev for=4h');
  await expect(talk.text()).toMatchFileSnapshot('golden/a-dev-cluster-at-night.txt');
});

test.for(Object.keys(JOBS))('%s', async (name, { empty: stage, expect }) => {
  Object.assign(stage.cloud.behaviour, { launchMs: 0, terminateMs: 0 });
  const policy = { kubernetes: 'drain', alerts: name.includes('Pending') ? alerts : undefined };
  const { model } = await withKubernetes(stage, policy);
  const talk = recorder(stage);
  await JOBS[name](stage, talk, model);
  const text = talk.text().replace(/\d{4}-\d\d-\d\dT\d\d:\d\dZ/g, '(time)');
  await expect(text).toMatchFileSnapshot(`golden/${name.toLowerCase().replace(/\W+/g, '-')}.txt`);
});
