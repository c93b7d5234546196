// The demo's NodePool: at its limit, the alert, the raise, and the pods starting.

import type { SlackUserActions } from '../slack/user-actions.ts';
import { expectThat, messagePrinter, printStep, until } from './scenario-helpers.ts';
import type { ShopCluster } from './shop.ts';
import type { World } from './world.ts';
import { ALERTS, APPROVER, ON_CALL } from './world.ts';

export async function raisePoolLimit(
  { workspace }: World,
  slackUser: SlackUserActions,
  { workers, orders, model }: ShopCluster,
) {
  const { messageAfter, show, showWhenMatches } = messagePrinter(workspace);
  printStep('Orders have piled up for shop/workers, a Karpenter NodePool. In #alerts:');
  const alert = await until('an alert', () =>
    workspace.messages.find(({ channel, text }) => channel === ALERTS && text.includes('at its limit')),
  );
  show(alert);

  printStep('@on-call taps Raise.');
  const card = await messageAfter(() => slackUser.click(ON_CALL, alert, 'raise'), 'approve');
  show(card);
  printStep("@approver approves. The sandbox's stand-in for Karpenter starts two nodes.");
  await slackUser.click(APPROVER, card, 'approve');
  await showWhenMatches(card, /✅ Applied/);
  expectThat(workers.limits?.cpu === 8, `the cpu limit ended at ${workers.limits?.cpu}, not 8`);
  const isPending = model.pods('pending').some(({ workload }) => workload === orders.name);
  expectThat(!isPending, 'the card was ticked while pods were Pending');
  printStep(`The pool now has ${workers.nodes.length} nodes, and every pod of orders has one.`);
}
