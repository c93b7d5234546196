import { atMost, mustSay, show } from '../report.ts';
import { using } from '../rig.ts';

const FAR = 'us-east-1';

const callsFor = (groups) =>
  using({ clusters: 1, groups }, async ({ stage, callsDuring }) => {
    const ask = async () => mustSay(await stage.privately('status c0'), new RegExp(`${groups} groups`));
    return (await callsDuring(ask)).length;
  });

export async function status() {
  const few = `${show(await callsFor(30), 'calls')}, 30 groups`;
  atMost('AWS calls for `status` of 300 managed groups', await callsFor(300), 50, 'calls', few);

  const configOf = (c) => (c % 2 ? { region: FAR } : {});
  await using({ clusters: 100, configOf }, async ({ timeAnswer, hangingRegions }) => {
    async function slowest(answering) {
      const times = [];
      for (let i = 0; i < 3; i++) {
        const { ms, shown } = await timeAnswer('respond', 'status');
        const read = shown.text.match(/· 30 groups/g)?.length;
        if (read !== answering) throw new Error(`${read} clusters were read, not ${answering}.`);
        times.push(ms);
      }
      return Math.max(...times);
    }
    const well = `${show(await slowest(100), 'ms')}, none hanging`;
    hangingRegions.add(FAR);
    atMost('`status` of 100 clusters, 50 of them hanging', await slowest(50), 3000, 'ms', well);
  });
}
