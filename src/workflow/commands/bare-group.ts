// Finds the cluster of a group that was named without one.
import type { Cluster } from '../../core/cluster/cluster.ts';
import { formatCommand, hasLimitKey, type Target } from '../../core/command/command.ts';
import { type Parsed, parseCommand } from '../../core/command/parse.ts';
import { formatUnderstood } from '../../core/command/understood.ts';
import { splitNames } from '../../core/command/values.ts';
import { matching } from '../../core/names.ts';
import type { Refused } from '../../core/phrase.ts';
import { clip, listSome, refuse, say, withOffer } from '../../core/phrase.ts';
import { clustersNamed } from '../../core/target/clusters.ts';
import type { Entry, Listing } from '../../core/target/members.ts';
import { clusterTerms, nameIn } from '../../core/target/target.ts';
import { listGroupNames } from '../groups/find.ts';
import { listPoolEntries } from '../groups/find-resources.ts';
import type { Context } from '../ports.ts';
import { admitMember, type Caller } from '../roles.ts';

const MOST_OFFERED = 5;

export const parseTyped = ({ config }: Context, text: string) =>
  parseCommand(
    text,
    config.clusters.flatMap(({ alias, name }) => [alias, name]),
  );

export const isBareGroup = ({ config }: Context, target: Target) =>
  !target.names.length && clusterTerms(target).every((term) => !clustersNamed(config.clusters, nameIn(term)).length);

type Search = { targets: Target[]; unread: Cluster[] };

async function searchClusters(
  { config }: Context,
  target: Target,
  list: (cluster: Cluster) => Promise<Listing<Entry> | Refused>,
): Promise<Search> {
  const names = splitNames(target.cluster);
  const clusters = config.clusters.filter(({ region }) => region === (target.region ?? region));
  const listed = await Promise.all(clusters.map(async (cluster) => ({ cluster, listing: await list(cluster) })));
  return {
    targets: listed
      .filter(({ listing }) => 'entries' in listing && names.some((name) => matching(listing.entries, name).length))
      .map(({ cluster }) => ({ ...target, cluster: cluster.alias, names })),
    unread: listed.filter(({ listing }) => !('entries' in listing)).map(({ cluster }) => cluster),
  };
}

/**
 * Returns the target once for each cluster that has the name, and the clusters that did not answer. The kind that the
 * command's keys address is searched first, and the other only if no cluster has the name.
 */
export async function findBareGroup(context: Context, target: Target, isForPools = false): Promise<Search> {
  const amongGroups = () => searchClusters(context, target, (cluster) => listGroupNames(context, cluster));
  const amongPools = () => searchClusters(context, target, (cluster) => listPoolEntries(context, cluster));
  const first = await (isForPools ? amongPools : amongGroups)();
  if (first.targets.length) return first;
  const second = await (isForPools ? amongGroups : amongPools)();
  return second.targets.length ? { ...second, unread: [...new Set([...first.unread, ...second.unread])] } : first;
}

/** Returns the target of a command that is otherwise complete, with a way to write the command for another target. */
function retargetable(parsed: Parsed) {
  if (parsed.kind === 'refused') {
    const { code, understood } = parsed.refusal;
    if (code !== 'missing-target' || !understood?.target) return undefined;
    return {
      target: understood.target,
      isForPools: hasLimitKey(understood.settings),
      retype: (target: Target) => formatUnderstood(understood, target) ?? '',
    };
  }
  const { command } = parsed;
  if (!('target' in command) || !command.target) return undefined;
  return {
    target: command.target,
    isForPools: command.verb === 'scale' && hasLimitKey(command.sizes),
    retype: (target: Target) => formatCommand(command.verb, target, {}, { reason: undefined, ...command }),
  };
}

/** Parses a command. A group without its cluster resolves if every cluster answered and only one has it. */
export async function readTyped(context: Context, caller: Caller, text: string): Promise<Parsed> {
  const parsed = parseTyped(context, text);
  const { target, retype, isForPools } = retargetable(parsed) ?? {};
  if (!target || !retype || !isBareGroup(context, target)) return parsed;
  const member = await admitMember(context, caller.user);
  if (member.kind === 'refused') return member;

  const { targets, unread } = await findBareGroup(context, target, isForPools);
  const [only] = targets;
  if (only && targets.length === 1 && !unread.length) return parseTyped(context, retype(only));
  if (!only && (!unread.length || parsed.kind === 'command')) return parsed;

  const name = clip(target.cluster, 100);
  const found = only
    ? `"${name}" is in ${listSome(
        targets.map(({ cluster }) => cluster),
        10,
      )}. `
    : '';
  const unknown = unread.length
    ? `I could not look for "${name}" in ${listSome(
        unread.map(({ alias }) => alias),
        5,
      )}. `
    : '';
  const { refusal } = refuse('missing-target', say`${found}${unknown}Put the cluster and a slash before it.`);
  const understood = parsed.kind === 'refused' ? parsed.refusal.understood : undefined;
  return withOffer(
    { kind: 'refused', refusal: { ...refusal, understood } },
    'Send',
    ...targets.slice(0, MOST_OFFERED).map(retype),
  );
}
