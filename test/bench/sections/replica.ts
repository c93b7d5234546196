// What waiting for a healthy Redis replica adds to a change.
import { atMost, mustSay, show } from '../report.ts';
import { using } from '../rig.ts';

const shape = { clusters: 24, configOf: () => ({ watch: false }) };

export async function replica() {
  const alone = await using(shape, (rig) => rig.changes());
  const replicated = await using({ ...shape, hasReplica: true }, async (rig) => {
    const times = await rig.changes();
    mustSay(await rig.redis.call('INFO', 'commandstats'), /cmdstat_wait:calls=\d{3}/);
    return times;
  });
  const baseline = `${show(alone.toWrite, 'ms')}, with no replica`;
  atMost('Added from click to write by a Redis replica', replicated.toWrite - alone.toWrite, 10, 'ms', baseline);
}
