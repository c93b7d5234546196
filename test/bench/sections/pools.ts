// A NodePool's card, against an API server that takes as long for a call as the benchmark's AWS does.
import { setTimeout as sleep } from 'node:timers/promises';
import { clusterAccess } from '../../../src/aws/cluster-access.ts';
import { kubernetesApi } from '../../../src/kubernetes/api.ts';
import { startKubernetes } from '../../../src/sandbox/kubernetes/server.ts';
import { PROD, valueIn } from '../../support/kubernetes-rig.ts';
import { against, atMost, mustSay } from '../report.ts';
import { AWS_DELAY_MS, CHANGES, median, medianOf, timed, using, WARM_UP } from '../rig.ts';

const POOLS = CHANGES + WARM_UP;

export const pools = () =>
  using({ clusters: 1, configOf: () => ({ kubernetes: 'read', nodePools: true, watch: false }) }, async (rig) => {
    const { stage, timeAnswer, nextGroup } = rig;
    const { model, traffic, stop } = await startKubernetes(stage.cloud, 'c0');
    stage.onClose(stop);
    for (let n = 0; n < POOLS; n++) model.nodePool(`p${n}`, { cpu: '100', memory: '400Gi' });
    traffic.intercept('*', (proceed) => sleep(AWS_DELAY_MS).then(proceed), Infinity);

    for (let n = 0; n < CHANGES; n++) await stage.card(`scale ${nextGroup()} max=+1`);
    atMost(`Calls to Kubernetes for ${CHANGES} commands for node groups`, traffic.calls.length, 0, 'calls');

    const api = kubernetesApi({ access: clusterAccess({ override: stage.aws.override }), noProxy: '*' });
    const roundTrip = await medianOf(CHANGES, () => timed(() => valueIn(api.nodePools({ ...PROD, name: 'c0' }))));
    const times = [];
    for (let n = 0; n < POOLS; n++) {
      const { ms, shown } = await timeAnswer('chat.postMessage', `scale c0/p${n} cpu=+50`);
      mustSay(shown.text, /100 +→ +150/);
      times.push(ms);
      await sleep(2 * AWS_DELAY_MS);
    }
    against('Command to card, for a NodePool', median(times.slice(WARM_UP)), 'one round trip', roundTrip, 1.35);
  });
