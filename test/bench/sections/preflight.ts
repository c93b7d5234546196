// A card's lines on cost, quota and subnets, and that nothing waits for them.
import { preflightActionsIn } from '../../../src/aws/preflight/actions.ts';
import { HOME } from '../../../src/sandbox/aws/cloud.ts';
import { ONCALL } from '../../support/stage.ts';
import { roundTrips } from '../measures.ts';
import { against, atMost } from '../report.ts';
import { median, timed, using } from '../rig.ts';

const STARTS = 5;
const ACTIONS = preflightActionsIn(HOME.region).map((action) => action.split(':')[1]);
const ALL_LINES = /\$0\.40 an hour.*Checked: vCPU quota, subnet addresses, zones.*peak 3/s;

function withQuotaAndHistory({ cloud }) {
  cloud.vcpuQuotas.set('L-1216C47A', 10_000);
  for (const group of cloud.clusters[0].groups) group.traits.desiredHistory = [2, 3];
}

/** The first two cards of a process. `status` lists the cluster first, since a card needs two round trips otherwise. */
const afterStart = () =>
  using({ clusters: 1 }, async (rig) => {
    const { stage, timeAnswer } = rig;
    withQuotaAndHistory(stage);
    await stage.privately('status c0');
    const { ms: toCard, shown } = await timeAnswer('chat.postMessage', 'scale c0/g0 min=7 max=7');
    const toLines = await timed(() => shown.says(ALL_LINES));
    const before = stage.calls('GetProducts').length;
    await (await stage.card('scale c0/g1 min=7 max=7')).says(ALL_LINES);
    return { toCard, toLines, pricingCalls: stage.calls('GetProducts').length - before, one: await roundTrips(rig, 1) };
  });

const whileHanging = () =>
  using({ clusters: 1 }, async (rig) => {
    for (const action of ACTIONS) rig.hangingActions.add(action);
    await rig.stage.type(ONCALL, 'status c0');
    const one = await roundTrips(rig, 1);
    const { toCard, toArrival } = await rig.changes();
    against('Command to card, preflight hanging', toCard, 'one AWS round trip', one, 1.35);
    against("Click to the write's arrival, preflight hanging", toArrival, 'one AWS round trip', one, 1.35);
  });

export async function preflight() {
  const starts = [];
  for (let i = 0; i < STARTS; i++) starts.push(await afterStart());
  const all = (key) => starts.map((start) => start[key]);
  against(
    'Command to card, the first after a start',
    median(all('toCard')),
    'one AWS round trip',
    median(all('one')),
    1.35,
  );
  atMost('Card to its cost and checks, nothing cached', Math.max(...all('toLines')), 1000, 'ms');
  atMost('Pricing calls for a second card of the same type', Math.max(...all('pricingCalls')), 0, 'calls');
  await whileHanging();
}
