// From a command to its card, and from the click to the write.
import { isInstalled } from '../../support/install-redis.ts';
import { ONCALL } from '../../support/stage.ts';
import { until } from '../../support/wait.ts';
import { addPast } from '../copies.ts';
import { acknowledgements, bareBolt, byAwsCli, history, roundTrips, takeover } from '../measures.ts';
import { against, atMost, FLAT, mustSay, show } from '../report.ts';
import { CHANGES, median, medianOf, using, WARM_UP } from '../rig.ts';

/** The watch is off, since its polls of the changed groups would count as idle traffic. */
const unwatched = (clusters) => ({ clusters, configOf: () => ({ watch: false }) });

async function steady(rig) {
  await rig.stage.privately('status');
  return { ...(await rig.changes()), idle: await rig.idleRedisCommands(10) };
}

function flat(what, now, name, before) {
  against(`Command to card, ${what}`, now.toCard, name, before.toCard, FLAT);
  against(`Click to write, ${what}`, now.toWrite, name, before.toWrite, FLAT);
  against(`Redis commands when idle, ${what}`, now.idle, name, before.idle, FLAT, '/s');
}

async function underLoad(rig) {
  const bare = await bareBolt(rig);
  const { messages } = rig.stage.workspace;
  async function both(count, gapMs) {
    const theirs = await acknowledgements(rig, bare, count, gapMs);
    const from = messages.length;
    const answers = () => messages.slice(from).filter(({ threadTs }) => !threadTs);
    const ours = await acknowledgements(rig, rig.bot.port, count, gapMs);
    await until('every card', () => answers().length >= count, 120_000);
    const refused = answers().find(({ only }) => only);
    if (refused) throw new Error(`A command got no card: ${refused.text}`);
    return { ours, theirs };
  }
  await both(60, 50);
  const paced = await both(300, 50);
  against('Acknowledgement, 20 commands a second', median(paced.ours), 'bare Bolt', median(paced.theirs), 1.5);
  const burst = await both(500, 0);
  const theirs = `${show(Math.max(...burst.theirs), 'ms')}, bare Bolt`;
  atMost('Slowest acknowledgement, burst of 500', Math.max(...burst.ours), 3000, 'ms', theirs);
}

/** Each change of the first pass is in a cluster that the bot has not listed yet. */
export const changes = () =>
  using({ clusters: 24 }, async (rig) => {
    const [one, two] = [await roundTrips(rig, 1), await roundTrips(rig, 2)];
    const fresh = await rig.changes();
    against('Command to card', fresh.toCard, 'two AWS round trips', two, 1.25);
    against('Click to write', fresh.toWrite, 'two AWS round trips', two, 1.25);
    const seen = await rig.changes({ again: true });
    against('Command to card, a group seen before', seen.toCard, 'one AWS round trip', one, 1.35);
    against("Click to the write's arrival, a group seen before", seen.toArrival, 'one AWS round trip', one, 1.35);
    if (isInstalled('aws'))
      against('Both together', fresh.toCard + fresh.toWrite, 'the AWS CLI', await byAwsCli(rig), 0.25);
    else console.log('| Both together | not measured: `aws` is not installed | | |');
  });

export async function load() {
  const small = await using(unwatched(10), steady);
  await using(unwatched(100), async (rig) => {
    const large = await steady(rig);
    flat('100 clusters', large, '10 clusters', small);
    await addPast(rig, 100_000);
    flat('100,000 past requests', await steady(rig), 'none', large);
    atMost('`history`, 100,000 past requests', await history(rig), 100, 'ms');
    await underLoad(rig);
    atMost('Peak memory, through the burst', rig.peakMiB(), 280, 'MiB');
  });
}

export const takeovers = () =>
  using({ clusters: 1 }, async ({ stage }) => {
    const signals = ['SIGKILL', 'SIGSTOP'];
    const times = await Promise.all(signals.map((signal) => takeover(stage.redisUrl, signal)));
    for (const [i, signal] of signals.entries()) atMost(`Takeover after ${signal}`, times[i] / 1000, 20, 's');
  });

const REGIONS = [
  'us-east-1',
  'us-east-2',
  'us-west-2',
  'eu-west-1',
  'eu-west-2',
  'eu-central-1',
  'ap-south-1',
  'ap-southeast-1',
  'ap-northeast-1',
  'sa-east-1',
];

/** In clusters that the bot has listed before. Each card is cancelled before the next is asked for. */
export const clusters = () =>
  using({ clusters: 10, configOf: (c) => ({ region: REGIONS[c] }) }, async ({ stage, timeAnswer }) => {
    async function toCard(target, wanted) {
      const { ms, shown } = await timeAnswer('chat.postMessage', `scale ${target} max=+1`);
      mustSay(shown.text, wanted);
      await shown.click(ONCALL, 'cancel');
      await shown.says(/cancelled/i);
      await stage.idle();
      return ms;
    }
    const one = (glob) => (i) => toCard(`c${i % 10}/${glob}g29`, /g29/);
    const thirty = (glob) => (i) => toCard(`c*/${[0, 1, 2].map((n) => `${glob}g${3 * (i % 10) + n}`)}`, /30 groups/);
    await medianOf(WARM_UP, thirty(''));
    const [alone, together] = [await medianOf(CHANGES, one('')), await medianOf(CHANGES, thirty(''))];
    against('Command to card, 30 groups in 10 clusters', together, 'one group', alone, 2);
    const [oneByGlob, byGlob] = [await medianOf(CHANGES, one('*')), await medianOf(CHANGES, thirty('*'))];
    against('The same by globs, which lists 300 groups', byGlob, 'one group by a glob', oneByGlob, 2);
  });
