import { hostsOf, withKubernetes } from '../kubernetes/on-stage.ts';
import { APPROVER } from '../support/stage.ts';

/** prod/web under `kubernetes: drain`, with a pod of checkout on each node. */
export async function setUpCluster(
  stage,
  { sizes = '1/4/6', kind = 'selfManagedGroup', policy = {}, traits = {} } = {},
) {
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
    /** Adds a PodDisruptionBudget that allows no eviction. Returns a function that allows them again. */
    block() {
      const change = model.budget('checkout-pdb', 'checkout', { maxUnavailable: 0 });
      return () => change({ maxUnavailable: 1 });
    },
  };
}

/** Follows a workload's Ready pods through every eviction and termination. Returns a function that gives the lowest count. */
export function watchReadyPods({ model, traffic }, workload) {
  const count = () => model.pods().filter((pod) => pod.workload === workload && pod.isReady).length;
  let fewest = count();
  traffic.intercept(
    '*',
    (proceed) => {
      const reply = proceed();
      fewest = Math.min(fewest, count());
      return reply;
    },
    Infinity,
  );
  return () => fewest;
}

export async function startDrain(stage, text) {
  const card = await stage.card(text);
  await card.click(APPROVER, 'approve_removal');
  return card;
}

/** Starts a drain, and waits until it is blocked by the PodDisruptionBudget that `block` added. */
export async function startBlockedDrain(stage, text) {
  const card = await startDrain(stage, text);
  await card.says(/Waiting: The budget \S*checkout-pdb/);
  return card;
}
