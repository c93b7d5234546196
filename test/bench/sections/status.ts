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
    /** The worst of three. A cluster that answers and is still shown as unread would make a quick status worthless. */
    async function worst(answering) {
      const found = { ms: 0, unread: 0 };
      for (let i = 0; i < 3; i++) {
        const { ms, shown } = await timeAnswer('respond', 'status');
        found.ms = Math.max(found.ms, ms);
        found.unread = Math.max(found.unread, answering - shown.text.split('· 30 groups').length + 1);
      }
      return found;
    }
    const well = await worst(100);
    hangingRegions.add(FAR);
    const { ms, unread } = await worst(50);
    atMost('`status` of 100 clusters, 50 of them hanging', ms, 3000, 'ms', `${show(well.ms, 'ms')}, none hanging`);
    atMost('Of the other 50, left unread', unread, 0, 'clusters', `${well.unread} of 100, none hanging`);
  });
}
