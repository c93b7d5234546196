// A child process of run.ts, which simulates its share of the seeds.
import { RACES } from './checks/races.ts';
import { flavourOf, simulate } from './scenario.ts';

const COUNTED =
  /^(revised|unknown|(write|termination)_unanswered|restore_closed|scheduled|drain_stopped|changed_since|sleep_announced|wake_requested)$/;

async function runShare({ from, seeds, share, jobs, options }) {
  const counts = {};
  const count = (name, by = 1) => Object.assign(counts, { [name]: (counts[name] ?? 0) + by });
  for (let seed = from; seed < from + seeds; seed++) {
    // Seeds are dealt out in blocks of ten, so that each process gets every flavour.
    if (Math.floor(seed / 10) % jobs !== share) continue;
    const { world, violations, races } = await simulate(seed, options);
    const { requests, drainCalls, alerts, events } = world.history;
    count(`seeds: ${options.flavour ?? flavourOf(seed)}`);
    count('requests', requests.size);
    count('alerts', new Set(alerts.map(({ alert }) => alert.number)).size);
    count('writes that landed', world.groups.flatMap(({ writes }) => writes.filter(({ landed }) => landed)).length);
    count('patches of NodePools that landed', world.history.poolPatches.filter(({ after }) => after).length);
    count('terminations that landed', drainCalls.filter(({ landed }) => landed).length);
    for (const { event } of events) if (COUNTED.test(event)) count(`event ${event}`);
    for (const { race, promise } of races) count(`race: ${RACES[race]} (promise ${promise})`);
    count('violations', violations.length);
    if (violations.length && counts.violations < 100)
      console.log(`seed ${seed}, promise ${violations[0].promise}: ${violations[0].what}`);
  }
  const { user, system } = process.cpuUsage();
  return count('seconds of CPU', Math.round((user + system) / 1e6));
}

runShare(JSON.parse(process.argv[2])).then((counts) => process.send(counts, () => process.disconnect()));
