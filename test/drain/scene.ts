import { hostsOf, withKubernetes } from '../kubernetes/on-stage.ts';
import { APPROVER } from '../support/stage.ts';

/** prod/web under `kubernetes: drain`, with a pod of checkout on each node. */
export async function scene(stage, { sizes = '1/4/6', kind = 'selfManagedGroup', policy = {}, traits = {} } = {}) {
  const config = { kubernetes: 'drain', ...policy };
  const { model, traffic } = await withKubernetes(stage, config);
  const web = stage.cloud[kind]('prod/web', sizes, traits);
  const hosts = hostsOf(web);
  model.daemonSet('logs');
  model.workload('checkout', { on: hosts });
  return {
    model,
    traffic,
    web,
    hosts,
    restart: (changes = {}) => stage.start({ policy: { ...config, ...changes } }),
    cordoned: () => model.nodes().flatMap(({ name, isCordoned, cordonedBy }) => (isCordoned || cordonedBy ? name : [])),
    /** A budget that allows no eviction. Returns what lets them through. */
    block() {
      const change = model.budget('checkout-pdb', 'checkout', { maxUnavailable: 0 });
      return () => change({ maxUnavailable: 1 });
    },
  };
}

export async function begun(stage, text) {
  const card = await stage.card(text);
  await card.click(APPROVER, 'approve_removal');
  return card;
}

/** A drain that the budget of `block` holds up. */
export async function held(stage, text) {
  const card = await begun(stage, text);
  await card.says(/Waiting: The budget \S*checkout-pdb/);
  return card;
}
