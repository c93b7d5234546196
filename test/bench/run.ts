// npm run bench. Prints a Markdown table, and fails if a figure misses its target. Needs Linux, for /proc.
import { cpus } from 'node:os';
import { isInstalled } from '../support/install-redis.ts';
import { until } from '../support/wait.ts';
import { acknowledgements, addPast, bareBolt, byAwsCli, history, takeover, twoRoundTrips } from './measures.ts';
import { median, openRig } from './rig.ts';

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const CHANGES = 21;
/** How much more a figure may be, and still be called flat. */
const FLAT = 1.15;

const show = (value, unit) => `${value.toFixed(value < 20 ? 1 : 0)} ${unit}`;
function row(what, figure, baseline, target, isMet) {
  console.log(`| ${what} | ${figure} | ${baseline} | ${target}${isMet ? '' : ' **missed**'} |`);
  if (!isMet) process.exitCode = 1;
}
const against = (what, value, name, base, most, unit = 'ms') =>
  row(
    what,
    show(value, unit),
    `${show(base, unit)}, ${name}`,
    `${(value / base).toFixed(2)}×, at most ${most}×`,
    value / base <= most,
  );
const atMost = (what, value, most, unit, baseline = '') =>
  row(what, show(value, unit), baseline, `at most ${most} ${unit}`, value <= most);

async function using(clusterCount, measure) {
  const rig = await openRig(clusterCount);
  return measure(rig).finally(() => rig.stage.close());
}

const steady = async (rig) => ({ ...(await rig.changes(CHANGES)), idle: await rig.idleRedisCommands(10) });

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
    const expected = messages.length + count;
    const ours = await acknowledgements(rig, rig.bot.port, count, gapMs);
    await until('every card', () => messages.length >= expected, 120_000);
    const refused = messages.slice(-count).find(({ only }) => only);
    if (refused) throw new Error(`A command got no card: ${refused.text}`);
    return { ours, theirs };
  }
  await both(60, 50);
  const paced = await both(300, 50);
  against('Acknowledgement, 20 commands a second', median(paced.ours), 'bare Bolt', median(paced.theirs), 1.5);
  const burst = await both(500, 0);
  atMost(
    'Slowest acknowledgement, burst of 500',
    Math.max(...burst.ours),
    3000,
    'ms',
    `${show(Math.max(...burst.theirs), 'ms')}, bare Bolt`,
  );
}

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}\n`);
console.log('| Measure | Figure | Baseline | Target |\n|---|---|---|---|');

const small = await using(10, async (rig) => {
  const trips = await twoRoundTrips(rig);
  const figures = await steady(rig);
  against('Command to card', figures.toCard, 'two AWS round trips', trips, 1.25);
  against('Click to write', figures.toWrite, 'two AWS round trips', trips, 1.25);
  if (isInstalled('aws'))
    against('Both together', figures.toCard + figures.toWrite, 'the AWS CLI', await byAwsCli(rig), 0.25);
  else console.log('| Both together | not measured: `aws` is not installed | | |');
  return figures;
});

await using(100, async (rig) => {
  const large = await steady(rig);
  flat('100 clusters', large, '10 clusters', small);
  await addPast(rig, 100_000);
  flat('100,000 past requests', await steady(rig), 'none', large);
  atMost('`history`, 100,000 past requests', await history(rig), 100, 'ms');
  await underLoad(rig);
  atMost('Peak memory, through the burst', rig.peakMiB(), 200, 'MiB');

  for (const signal of ['SIGKILL', 'SIGSTOP'])
    atMost(`Takeover after ${signal}`, (await takeover(rig.stage.redisUrl, signal)) / 1000, 20, 's');
});
