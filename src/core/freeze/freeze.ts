import { z } from 'zod';
import { type Cluster, clusterIdOf } from '../cluster/cluster.ts';
import { formatCommand } from '../command/command.ts';
import { groupBy } from '../lists.ts';
import { join, listSome, type Phrase, type Refusal, say } from '../phrase.ts';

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
  /** With `scheduled`, approved starts and restores go on. */
  except: z.literal('scheduled').optional(),
});
export type Freeze = z.infer<typeof freezeSchema>;

export const freezeListSchema = z.object({
  freezes: z.array(freezeSchema),
  /** When open cards and pending restores must next be updated because a freeze began or ended. */
  wakeAt: z.number().optional(),
  /** The freezes that had ended by the last edit of the list. */
  ended: z.array(freezeSchema.extend({ endedAt: z.number() })).optional(),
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

export const freezesOn = (freezes: Freeze[], cluster: Cluster, groupName: string) =>
  freezes.filter((freeze) => isFreezeOnCluster(freeze, cluster) && coversGroup(freeze, groupName));

/** The freezes that also hold what is approved already. Any freeze stops a drain. */
export const withoutExceptions = (freezes: Freeze[]) => freezes.filter(({ except }) => !except);

export const scopeOf = ({ cluster, group }: Freeze) => (group ? `${cluster}/${group.label}` : cluster);

const MOST_NAMED = 20;
const distinctScopes = (freezes: Freeze[]) => [...new Set(freezes.map(scopeOf))];
export const scopesOf = (freezes: Freeze[]) => listSome(distinctScopes(freezes), MOST_NAMED);

export const unfreezeCommand = ({ cluster, group }: Freeze, reason?: string) => ({
  command: formatCommand('unfreeze', { cluster, names: group ? [group.label] : [] }, {}, { reason }),
});

/** Gathers the freezes that one command set, so that its reason is shown once. */
const byCommand = (freezes: Freeze[]) => [
  ...groupBy(freezes, ({ user, since, until, reason, except }) =>
    JSON.stringify([user, since, until, reason, except]),
  ).values(),
];

function describeTogether(freezes: Freeze[]): Phrase {
  const [first] = freezes;
  if (!first) return [];
  const { until, except, user, reason } = first;
  const verb = distinctScopes(freezes).length > 1 ? 'are' : 'is';
  const end = until ? say` until ${{ time: until }}` : '';
  const exception = except ? ', except for approved starts and restores' : '';
  return say`${scopesOf(freezes)} ${verb} frozen${end}${exception}, by ${{ person: user }}: “${reason}”`;
}

/** One sentence for each command that set some of these freezes. */
export const describeFreezes = (freezes: Freeze[]) => byCommand(freezes).map(describeTogether);

/** Clusters with the same frozen groups share a command, so that no command lifts another freeze. */
function unfreezeCommands(freezes: Freeze[]): Phrase {
  const scopes = [...groupBy(freezes, ({ cluster }) => cluster)].map(([cluster, own]) => ({
    cluster,
    names: [...new Set(own.flatMap(({ group }) => group?.label ?? []))],
  }));
  const commands = [...groupBy(scopes, ({ names }) => names.join()).values()].map((alike) => {
    const target = { cluster: alike.map(({ cluster }) => cluster).join(), names: alike[0]?.names ?? [] };
    return [{ command: formatCommand('unfreeze', target) }];
  });
  return join(commands, ' and ');
}

/** One refusal for each command that set some of these freezes. `clusters` are the frozen ones. */
export function freezeRefusals(freezes: Freeze[], clusters: Cluster[]): Refusal[] {
  const hasResponders = clusters.every(({ policy }) => policy.emergency);
  const responder = hasResponders ? '\nAn emergency responder can lift it too, by adding reason= and why.' : '';
  return byCommand(freezes).map((together) => ({
    code: 'frozen',
    text: say`${describeTogether(together)}. An approver can lift it: ${unfreezeCommands(together)}${responder}`,
  }));
}

/** `freezes` are those in force. */
export const freezeRefusal = (freezes: Freeze[], cluster: Cluster, groupName: string): Refusal | undefined =>
  freezeRefusals(freezesOn(freezes, cluster, groupName), [cluster])[0];
