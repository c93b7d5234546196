// npm run simulate [-- --seeds N] [--from N] [--seed N] [--flavour NAME] [--without SAFEGUARD]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { formatSizes } from '../../src/core/sizes.ts';
import { RACES } from './checks/races.ts';
import { FLAVOURS, flavourOf, simulate } from './scenario.ts';
import { SAFEGUARDS } from './world.ts';

const text = { type: 'string' };
const { values } = parseArgs({
  options: { seeds: { ...text, default: '100000' }, seed: text, from: { ...text, default: '0' }, flavour: text, without: text, share: text, jobs: text },
});
const { without, flavour = SAFEGUARDS[without] } = values;
const jobs = Number(values.jobs ?? availableParallelism());
for (const [flag, known] of Object.entries({ without: SAFEGUARDS, flavour: FLAVOURS }))
  if (values[flag] && !known[values[flag]]) throw new Error(`--${flag} takes one of ${Object.keys(known).join(', ')}`);

async function replay(seed) {
  const { world, violations, races } = await simulate(seed, { without, flavour });
  const { events, moves, sent, clicks, acts, meddling } = world.ledger;
  const change = ({ before, after }) => `${formatSizes(before)} → ${formatSizes(after)}`;
  const lines = [
    ...clicks.map(({ at, user, action, id, revision }) => [
      at,
      `${id} ${user} clicks ${action} on revision ${revision}`,
    ]),
    ...events.map((e) => [
      e.at,
      `${e.request ?? ''} ${e.group ?? ''} ${e.restore ? 'restore ' : ''}${e.event} ${JSON.stringify(e.sent) ?? e.instance ?? ''} ${e.detail ?? ''}`,
    ]),
    ...moves.map((move) => [move.at, `the ${move.by} moves ${move.group.name} ${change(move)}`]),
    ...meddling.map(({ at, instance, what }) => [at, `${instance} ${what}`]),
    ...acts.flatMap(({ arrivedAt, request, kind, instance, pod, answer }) =>
      arrivedAt ? [[arrivedAt, `${request} ${kind} reaches ${pod?.name ?? instance}: ${answer?.kind}`]] : [],
    ),
    ...sent.flatMap(({ request, group, received }) =>
      received?.landed ? [[received.landed.at, `${request} lands on ${group.name} ${change(received.landed)}`]] : [],
    ),
  ];
  console.log(world.groups.map(({ arn }) => arn).join('\n'));
  console.log(`${flavour ?? flavourOf(seed)}, with clocks up to ${world.skewMs} ms apart`, world.outage ?? '');
  for (const [at, line] of lines.sort(([a], [b]) => a - b)) console.log(new Date(at).toISOString().slice(8, 23), line);
  for (const { promise, race, what } of [...races, ...violations])
    console.log(`${race ? `race (${RACES[race]})` : 'VIOLATION'}, promise ${promise}: ${what}`);
  return violations.length;
}

async function runShare(share) {
  const counts = {};
  const count = (name, by = 1) => Object.assign(counts, { [name]: (counts[name] ?? 0) + by });
  for (let index = 0; index < Number(values.seeds); index++) {
    // In tens, so that each share gets every flavour.
    if (Math.floor(index / 10) % jobs !== share) continue;
    const seed = Number(values.from) + index;
    const { world, violations, races } = await simulate(seed, { without, flavour });
    count(`seeds: ${flavour ?? flavourOf(seed)}`);
    count('terminations that landed', world.ledger.acts.filter(({ landed }) => landed).length);
    count('requests', world.ledger.requests.size);
    count('writes that landed', world.groups.flatMap(({ writes }) => writes.filter(({ landed }) => landed)).length);
    for (const { event } of world.ledger.events)
      if (/^(revised|unknown|write_unanswered|restore_closed|scheduled|drain_stopped|termination_unanswered)$/.test(event)) count(`event ${event}`);
    for (const { race, promise } of races) count(`race: ${RACES[race]} (promise ${promise})`);
    count('violations', violations.length);
    if (violations.length && counts.violations < 40)
      console.log(`seed ${seed}, promise ${violations[0].promise}: ${violations[0].what}`);
  }
  return counts;
}

async function runAll() {
  const started = performance.now();
  const shares = Array.from({ length: jobs }, async (_, share) => {
    const child = fork(fileURLToPath(import.meta.url), [...process.argv.slice(2), '--share', String(share)]);
    const [counts] = await Promise.race([
      once(child, 'message'),
      once(child, 'close').then(() => Promise.reject(new Error('A share crashed'))),
    ]);
    return Object.entries(counts);
  });
  const totals = {};
  for (const [name, count] of (await Promise.all(shares)).flat()) totals[name] = (totals[name] ?? 0) + count;
  console.log(`${values.seeds} seeds in ${Math.round((performance.now() - started) / 1000)} s`);
  for (const name of Object.keys(totals).sort()) console.log(`${String(totals[name]).padStart(9)}  ${name}`);
  return totals.violations;
}

if (values.share) process.send(await runShare(Number(values.share)), () => process.disconnect());
else process.exitCode = (await (values.seed ? replay(Number(values.seed)) : runAll())) ? 1 : 0;
