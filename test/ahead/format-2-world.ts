// What stood in AWS and Kubernetes when test/fixtures/format-2.json was saved. Its ids depend on this order.
import { HOME } from '../../src/sandbox/aws/cloud.ts';
import { startKubernetes } from '../../src/sandbox/kubernetes/server.ts';
import { hostsOf } from '../kubernetes/on-stage.ts';
import { APPROVER, SECOND_APPROVER } from '../support/stage.ts';

const US = { ...HOME, region: 'us-east-1' };

export const CONFIG = {
  clusters: {
    prod: { region: HOME.region, approvers: [APPROVER], kubernetes: 'drain' },
    us: { region: US.region, approvers: [SECOND_APPROVER] },
  },
};

export async function buildWorld(stage) {
  const { cloud } = stage;
  const groups = {
    later: cloud.managedGroup('prod/later', '1/2/4'),
    boosted: cloud.selfManagedGroup('prod/boosted', '1/2/4'),
    here: cloud.managedGroup('prod/both', '1/2/4'),
    there: cloud.selfManagedGroup('us/both', '1/2/4', {}, US),
    drained: cloud.selfManagedGroup('prod/drained', '1/3/4'),
  };
  const { model, stop } = await startKubernetes(cloud, 'prod');
  stage.onClose(stop);
  model.workload('checkout', { on: hostsOf(groups.drained) });
  return { groups, model, setBudget: model.budget('checkout-pdb', 'checkout', { maxUnavailable: 0 }) };
}
