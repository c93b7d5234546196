// A handover of a large fleet, with more left behind than one message holds.
import { DAY } from '../../../src/core/duration.ts';
import { textLengthOf } from '../../../src/slack/text.ts';
import { timeIn } from '../../ahead/times.ts';
import { APPROVER } from '../../support/stage.ts';
import { until } from '../../support/wait.ts';
import { atMost, mustSay, show } from '../report.ts';
import { using } from '../rig.ts';

const FAR = 'us-east-1';
const EACH = 50;
const EVERY_SECTION = /Open cards.*more.*Running timers.*more.*waiting for their start.*more.*Lasting raises.*more/s;

async function leaveThingsBehind({ stage, nextGroup }) {
  for (let i = 0; i < EACH; i++) {
    await stage.card(`scale ${nextGroup()} max=9`);
    for (const timing of ['', 'for=6h', `at=${timeIn(stage, DAY)}`])
      await (await stage.card(`scale ${nextGroup()} max=9 ${timing}`)).click(APPROVER, 'approve');
  }
  await until('every write', async () => (await stage.eventsOf('settled')).length === 2 * EACH, 120_000);
}

export const handover = () =>
  using({ clusters: 100, configOf: (c) => (c % 2 ? { region: FAR } : {}) }, async (rig) => {
    await leaveThingsBehind(rig);
    async function worstOfThree(text, wanted) {
      const worst = { ms: 0, length: 0 };
      for (let i = 0; i < 3; i++) {
        const { ms, shown } = await rig.timeAnswer('respond', text);
        mustSay(shown.text, wanted);
        worst.ms = Math.max(worst.ms, ms);
        worst.length = Math.max(worst.length, textLengthOf(shown.message.blocks));
      }
      return worst;
    }
    const status = await worstOfThree('status', /30 groups/);
    const well = await worstOfThree(
      'handover since=12h',
      new RegExp(`^(?!.*unreadable).*${EVERY_SECTION.source}`, 's'),
    );
    rig.hangingRegions.add(FAR);
    const hanging = await worstOfThree('handover since=12h', EVERY_SECTION);
    atMost(
      '`handover` of 100 clusters, with 200 requests',
      well.ms,
      3000,
      'ms',
      `${show(status.ms, 'ms')}, \`status\``,
    );
    atMost('The same with 50 clusters hanging', hanging.ms, 3000, 'ms');
    atMost('Its length, as one message', Math.max(well.length, hanging.length), 9000, 'characters');
  });
