// The cluster on which the bot runs never sleeps.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY, HOUR } from '../../src/core/duration.ts';
import { ownClusterFinder } from '../../src/kubernetes/own-cluster.ts';
import { expect, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { posts, SCHEDULE } from './scene.ts';

const pem = (body) => `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----\n`;
const IN_A_POD = { KUBERNETES_SERVICE_HOST: '127.0.0.1' };

test('a pod compares its certificate authority with the one that EKS gives', async ({ empty: { folder } }) => {
  const find = (settings, read) => ownClusterFinder(settings, async () => read, folder)({ name: 'dev' });
  const given = (certificate) => ({ kind: 'read', value: { certificate } });
  expect(await find({}, given(pem('AAAA')))).toBe(false);
  expect(await find(IN_A_POD, given(pem('AAAA')))).toEqual({ problem: expect.stringContaining('ca.crt') });
  writeFileSync(join(folder, 'ca.crt'), pem('BBBB') + pem('AA\r\nAA'));
  expect([await find(IN_A_POD, given(pem('AAAA'))), await find(IN_A_POD, given(pem('CCCC')))]).toEqual([true, false]);
  expect(await find(IN_A_POD, { kind: 'unreadable', problem: 'Denied.' })).toEqual({ problem: 'Denied.' });
});

const clock = (time) => new Date(time % DAY).toISOString().slice(11, 16);

test.for([
  [
    'runs on one of its instances',
    (group) => ({ NODEGROUP_INSTANCE_ID: group.machines[0].id }),
    /stays awake.*This bot runs in prod/s,
  ],
  ['is a pod that cannot tell', () => IN_A_POD, /due to sleep.*cannot tell whether I run in it/s],
])('nothing sleeps if the bot %s', async ([, environmentOf, why], { empty: stage }) => {
  const groups = ['home', 'web'].map((name) => stage.cloud.managedGroup(`prod/${name}`, '1/1/2'));
  const awake = `daily ${clock(Date.now() + 3 * HOUR)}-${clock(Date.now() - HOUR)}`;
  const sleep = { ...SCHEDULE, awake, notice: '1s', ignore: ['home'] };
  await stage.replica({ policy: { sleep } }, environmentOf(groups[0]));
  await until(
    () => posts(stage)[0]?.text,
    () => why.test(posts(stage)[0]?.text),
    30_000,
  );
  expect(groups.flatMap(({ writes }) => writes)).toEqual([]);
});
