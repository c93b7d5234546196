// The bot's jobs, played in the terminal and checked as they go.
import type { SandboxAsg } from '../aws/asg.ts';
import type { Hands } from '../slack/hands.ts';
import { narrate, reader, until, WentWrong } from './narrator.ts';
import type { Shop } from './shop.ts';
import { ALERTS, APPROVER, CHANNEL, DRAIN, ON_CALL, type World } from './world.ts';

type Story = (world: World, hands: Hands, shop: Shop) => Promise<void>;

function check({ name, sizes }: SandboxAsg, wanted: string) {
  if (sizes !== wanted) throw new WentWrong(`${name} ended at ${sizes}, not ${wanted}`);
}

export const raiseMax: Story = async ({ workspace, web }, hands) => {
  const { after, show, showOnce } = reader(workspace);
  const text = 'scale prod/web max=5';
  narrate(`prod/web is at ${web.sizes} (min/desired/max). @on-call types: /nodegroup ${text}`);
  const card = await after(() => hands.type(ON_CALL, CHANNEL, text), 'approve');
  show(card);

  web.autoscaleTo(4);
  narrate(
    `While the card waits, the autoscaler adds a node: ${web.sizes}. EKS still reports desired ${web.copy.desired}.`,
  );
  narrate('@approver clicks Approve.');
  await hands.click(APPROVER, card, 'approve');
  await showOnce(card, /Applied/);
  check(web, '2/4/5');
  narrate(`AWS now has ${web.sizes}: the new max, and the autoscaler's node is still there.`);
};

const alertAndRevert: Story = async ({ workspace }, hands, { checkout, model, happenings }) => {
  const { after, show, showOnce } = reader(workspace);
  narrate(
    `Meanwhile traffic has spiked on shop/checkout, which is at ${checkout.sizes}. Nobody types anything. In #alerts:`,
  );
  const alert = await until('an alert', () => workspace.messages.find(({ channel }) => channel === ALERTS));
  show(alert);

  narrate('@on-call taps Raise, and then Emergency on the card that it makes.');
  const card = await after(() => hands.click(ON_CALL, alert, 'raise'), 'emergency');
  await hands.click(ON_CALL, card, 'emergency');
  await showOnce(card, /✅ Applied/);
  await until('the pods to be placed', () => !model.pods('pending').length);
  check(checkout, '1/5/5');
  narrate('The autoscaler adds two nodes, and they turn Ready. /nodegroup status shop/checkout');
  await showOnce(await after(() => hands.type(ON_CALL, CHANNEL, 'status shop/checkout')), /5 (of 5 )?Ready/);

  narrate("The spike passes, and Terraform's next apply puts max back to 3. In the card's thread:");
  const notice = await after(happenings.terraform, 'reapply');
  show(notice);
  narrate('@on-call taps Reapply, and @approver approves.');
  const again = await after(() => hands.click(ON_CALL, notice, 'reapply'), 'approve');
  await hands.click(APPROVER, again, 'approve');
  await showOnce(again, /✅ Applied/);
  check(checkout, '1/3/5');
};

const drainPastBudget: Story = async ({ workspace }, hands, { search, model, happenings }) => {
  const { after, show, showOnce } = reader(workspace);
  narrate(`shop/search has a node too many. @on-call types: /nodegroup ${DRAIN}`);
  const card = await after(() => hands.type(ON_CALL, CHANNEL, DRAIN), 'approve_removal');
  show(card);
  narrate('@approver approves. A disruption budget holds the drain up, and the bot does not force it.');
  await hands.click(APPROVER, card, 'approve_removal');
  await showOnce(card, /Draining.*budget/s);
  check(search, '1/4/6');

  narrate('Its owner relaxes the budget.');
  happenings.relax();
  await showOnce(card, /Applied/);
  check(search, '1/3/6');
  if (model.killed.some(({ pod }) => pod.startsWith('indexer'))) throw new WentWrong('a pod went with its node');
  narrate(`AWS now has ${search.sizes}. The pod had moved before its node went.`);
};

/** The spike comes early, so that the watch's wait for `after` passes during the drain. */
export const everything: Story = async (world, hands, shop) => {
  shop.happenings.spike();
  for (const story of [raiseMax, drainPastBudget, alertAndRevert]) await story(world, hands, shop);
};
