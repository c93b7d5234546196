// The demo's scenarios. Each is printed in the terminal, and checks its results as it runs.
import type { SandboxAsg } from '../aws/asg.ts';
import { transcribe } from '../slack/transcript.ts';
import type { SlackUserActions } from '../slack/user-actions.ts';
import { raisePoolLimit } from './pool-scenario.ts';
import { expectThat, messagePrinter, printStep, until } from './scenario-helpers.ts';
import type { ShopCluster } from './shop.ts';
import { ALERTS, APPROVER, CHANNEL, DRAIN, ENGINEER, ON_CALL, OVER_QUOTA, TEAM_LEAD, type World } from './world.ts';

type Scenario = (world: World, slackUser: SlackUserActions, shop: ShopCluster) => Promise<void>;

function expectSizes({ name, sizes }: SandboxAsg, wanted: string) {
  expectThat(sizes === wanted, `${name} ended at ${sizes}, not ${wanted}`);
}

export const raiseMax: Scenario = async ({ workspace, web }, slackUser) => {
  const { messageAfter, showWhenMatches } = messagePrinter(workspace);
  const text = 'scale prod/web max=5';
  printStep(`prod/web is at ${web.sizes} (min/desired/max). @engineer types: /nodegroup ${text}`);
  const card = await messageAfter(() => slackUser.type(ENGINEER, CHANNEL, text), 'approve');
  await showWhenMatches(card, /up to \$0\.10 an hour.*peak 4/s);

  web.autoscaleTo(4);
  printStep(
    `While the card waits, the autoscaler adds a node: ${web.sizes}. EKS still reports desired ${web.copy.desired}.`,
  );
  printStep('@team-lead clicks Approve.');
  await slackUser.click(TEAM_LEAD, card, 'approve');
  await showWhenMatches(card, /Applied/);
  expectSizes(web, '2/4/5');
  printStep(`AWS now has ${web.sizes}: the new max, and the autoscaler's node is still there.`);
};

const exceedQuota: Scenario = async ({ workspace }, slackUser) => {
  const { messageAfter, showWhenMatches } = messagePrinter(workspace);
  printStep(`@engineer wants three more GPU nodes for two weeks: /nodegroup ${OVER_QUOTA}`);
  const card = await messageAfter(() => slackUser.type(ENGINEER, CHANNEL, OVER_QUOTA), 'approve');
  await showWhenMatches(card, /\$1,361 in all.*24 vCPUs.*8 of 32 free/s);
  printStep('@team-lead sees the price, and that the quota has room for only one of them, and clicks Reject.');
  await slackUser.click(TEAM_LEAD, card, 'reject');
  await showWhenMatches(card, /rejected/i);
};

const alertAndRevert: Scenario = async ({ workspace }, slackUser, { checkout, model, externalEvents }) => {
  const { messageAfter, show, showWhenMatches } = messagePrinter(workspace);
  printStep(
    `Meanwhile traffic has spiked on shop/checkout, which is at ${checkout.sizes}. Nobody types anything. In #alerts:`,
  );
  const alert = await until('an alert', () =>
    workspace.messages.find(({ channel, text }) => channel === ALERTS && text.includes('checkout')),
  );
  show(alert);

  printStep('@on-call taps Raise, and then Emergency on the card that it makes.');
  const card = await messageAfter(() => slackUser.click(ON_CALL, alert, 'raise'), 'emergency');
  await slackUser.click(ON_CALL, card, 'emergency');
  await showWhenMatches(card, /✅ Applied/);
  await until('the pods to be placed', () => !model.pods('pending').length);
  expectSizes(checkout, '1/5/5');
  printStep('The autoscaler adds two nodes, and they turn Ready. /nodegroup status shop/checkout');
  await showWhenMatches(
    await messageAfter(() => slackUser.type(ON_CALL, CHANNEL, 'status shop/checkout')),
    /5 (of 5 )?Ready/,
  );

  printStep("The spike passes, and Terraform's next apply puts max back to 3. In the card's thread:");
  const notice = await messageAfter(externalEvents.terraform, 'reapply');
  show(notice);
  printStep('@on-call taps Reapply, and @approver approves.');
  const again = await messageAfter(() => slackUser.click(ON_CALL, notice, 'reapply'), 'approve');
  await slackUser.click(APPROVER, again, 'approve');
  await showWhenMatches(again, /✅ Applied/);
  expectSizes(checkout, '1/3/5');
};

const drainSlowPod: Scenario = async ({ workspace }, slackUser, { search, model, nodesOf, externalEvents }) => {
  const { messageAfter, show, showWhenMatches } = messagePrinter(workspace);
  printStep(`shop/search has a node too many. @on-call types: /nodegroup ${DRAIN}`);
  const card = await messageAfter(() => slackUser.type(ON_CALL, CHANNEL, DRAIN), 'approve_removal');
  show(card);
  printStep('@approver approves. A disruption budget holds the drain up, and the bot does not force it.');
  await slackUser.click(APPROVER, card, 'approve_removal');
  await showWhenMatches(card, /Draining.*budget/s);
  expectSizes(search, '1/4/6');

  const cordoned = nodesOf(search).filter(({ isCordoned }) => isCordoned);
  expectThat(cordoned.length === 1, `${cordoned.length} nodes were cordoned, not 1`);

  printStep('Its owner relaxes the budget. The pod moves, but is slow to start, so the bot keeps its old node.');
  externalEvents.relax();
  const moved = await until('the pod to move', () =>
    model.pods().find(({ workload, readyAt = 0 }) => workload === 'indexer' && readyAt > model.now()),
  );
  await showWhenMatches(card, /Draining.*Ready/s);
  printStep('The new pod turns Ready.');
  await showWhenMatches(card, /Applied/);
  expectSizes(search, '1/3/6');
  const [termination] = search.terminations;
  expectThat(
    termination && termination.at >= (moved.readyAt ?? Infinity),
    'the node went before the new pod was Ready',
  );
  expectThat(!model.killed.some(({ pod }) => pod.startsWith('indexer')), 'a pod went with its node');
  expectThat(!nodesOf(search).some(({ isCordoned }) => isCordoned), 'a node was left cordoned');
  printStep(`AWS now has ${search.sizes}. The node went only after its pod was Ready on another.`);
};

const replaceDeadNode: Scenario = async ({ workspace }, slackUser, shop) => {
  const { messageAfter, show, showWhenMatches } = messagePrinter(workspace);
  const { checkout, model, nodesOf, nodeToReplace, externalEvents } = shop;
  const [sizes, writes] = [checkout.sizes, checkout.writes.length];
  externalEvents.failNode();
  const text = `replace ${nodeToReplace()}`;
  printStep(`A node of shop/checkout stops being Ready. @on-call types: /nodegroup ${text}`);
  const card = await messageAfter(() => slackUser.type(ON_CALL, CHANNEL, text), 'approve_removal');
  show(card);

  printStep('@approver approves. The bot terminates that instance, and waits for the one that AWS starts.');
  await slackUser.click(APPROVER, card, 'approve_removal');
  await showWhenMatches(card, /✅/);
  expectSizes(checkout, sizes);
  expectThat(checkout.writes.length === writes, 'a size was written');
  expectThat(checkout.terminations.length === 1, `${checkout.terminations.length} instances were terminated, not 1`);
  const ready = nodesOf(checkout).filter(({ isReady, isCordoned }) => isReady && !isCordoned);
  expectThat(ready.length === checkout.live.desired, `the card was ticked with ${ready.length} nodes Ready`);
  await until('every pod to be Ready', () => model.pods().every(({ isReady }) => isReady));
  printStep(`shop/checkout is still at ${sizes}, and all its nodes and pods are Ready.`);
};

/** It is night for dev, which is to stay awake until a scenario or a visitor ends this wake. */
export const keepDevAwake = (slackUser: SlackUserActions) => slackUser.type(ENGINEER, CHANNEL, 'wake dev for=10h');

const sleepAndWake: Scenario = async ({ workspace, dev }, slackUser) => {
  const { messageAfter, show, showWhenMatches } = messagePrinter(workspace);
  const sizes = dev.sizes;
  printStep(
    `It is night, and dev/default is at ${sizes} because @engineer worked late. @engineer types: /nodegroup sleep dev`,
  );
  const notice = await messageAfter(() => slackUser.type(ENGINEER, CHANNEL, 'sleep dev'), 'keep_awake');
  show(notice);
  printStep('Nobody objects.');
  await showWhenMatches(notice, /is asleep/);
  expectSizes(dev, '0/0/1');
  printStep('@on-call needs dev after all, and taps Wake. That takes no approval.');
  await slackUser.click(ON_CALL, notice, 'wake');
  await showWhenMatches(notice, /awake again/);
  expectSizes(dev, sizes);
};

const handOver: Scenario = async ({ workspace }, slackUser) => {
  const { messageAfter, show } = messagePrinter(workspace);
  const text = 'handover since=1h';
  printStep(`The shift ends. @on-call types /nodegroup ${text}, and taps Share. Everyone in #incident sees:`);
  const answer = await messageAfter(() => slackUser.type(ON_CALL, CHANNEL, text), 'share');
  await slackUser.click(ON_CALL, answer, 'share');
  const copy = await until('the shared handover', () =>
    workspace.messages.find((message) => !message.only && message.text === answer.text),
  );
  show(copy);
  expectThat(
    /Lasting raises.*shop\/checkout: max 3 → 5.*Terraform.*prod\/web: max 4 → 5.*Ended/s.test(transcribe(copy, {})),
    'the handover left out a raise that still stands',
  );
};

/** The traffic spike and the orders start first, so that the alerts' `after` delay passes during the drain scenario. */
export const allScenarios: Scenario = async (world, slackUser, shop) => {
  shop.externalEvents.spike();
  shop.externalEvents.orders();
  for (const scenario of [
    raiseMax,
    exceedQuota,
    drainSlowPod,
    raisePoolLimit,
    alertAndRevert,
    replaceDeadNode,
    sleepAndWake,
    handOver,
  ])
    await scenario(world, slackUser, shop);
};
