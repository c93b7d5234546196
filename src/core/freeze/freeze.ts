import { z } from 'zod';
import { type Cluster, clusterIdOf } from '../cluster/cluster.ts';
import { formatCommand } from '../command/command.ts';
import { type Phrase, type Refusal, say } from '../phrase.ts';

export const freezeSchema = z.object({
  cluster: z.string(),
  clusterId: z.string(),
  /** Missing for a whole cluster. */
  group: z.object({ name: z.string(), shortNames: z.array(z.string()), label: z.string() }).optional(),
  user: z.string(),
  channel: z.string(),
  reason: z.string(),
  since: z.number(),
  until: z.number().optional(),
});
export type Freeze = z.infer<typeof freezeSchema>;

export const freezeListSchema = z.object({
  freezes: z.array(freezeSchema),
  /** When open cards and pending restores must next be updated because a freeze began or ended. */
  wakeAt: z.number().optional(),
});
export type FreezeList = z.infer<typeof freezeListSchema>;

export const isFreezeInForce = (freeze: Freeze, now: number) => freeze.until === undefined || freeze.until > now;

/** A change with a start time is held only by a freeze that lasts until then. */
export const freezesAt = (freezes: Freeze[], startsAt = 0) =>
  freezes.filter((freeze) => isFreezeInForce(freeze, startsAt));

/** A match on either `clusterId` or the alias is enough, so that no edit of the config lifts a freeze by accident. */
export const isFreezeOnCluster = (freeze: Freeze, cluster: Cluster) =>
  freeze.clusterId === clusterIdOf(cluster) || freeze.cluster === cluster.alias;

export const coversGroup = (freeze: Freeze, groupName: string) => !freeze.group || freeze.group.name === groupName;

export const scopeOf = ({ cluster, group }: Freeze) => (group ? `${cluster}/${group.label}` : cluster);

export const unfreezeCommand = ({ cluster, group }: Freeze, reason?: string) => ({
  command: formatCommand('unfreeze', { cluster, names: group ? [group.label] : [] }, {}, { reason }),
});

export function describeFreeze(freeze: Freeze): Phrase {
  const end = freeze.until ? say` until ${{ time: freeze.until }}` : '';
  return say`${scopeOf(freeze)} is frozen${end}, by ${{ person: freeze.user }}: “${freeze.reason}”`;
}

/** `freezes` are those in force. */
export function freezeRefusal(freezes: Freeze[], cluster: Cluster, groupName: string): Refusal | undefined {
  const freeze = freezes.find(
    (candidate) => isFreezeOnCluster(candidate, cluster) && coversGroup(candidate, groupName),
  );
  if (!freeze) return undefined;
  const responder = cluster.policy.emergency ? '\nSo can an emergency responder, by adding reason= and why.' : '';
  return {
    code: 'frozen',
    text: say`${describeFreeze(freeze)}. An approver can lift it: ${unfreezeCommand(freeze)}${responder}`,
  };
}
