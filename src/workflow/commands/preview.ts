// Plans each resource of a proposal, from what was read of it.

import type { Asked } from '../../core/buttons/undo.ts';
import { type Cluster, clusterIdOf } from '../../core/cluster/cluster.ts';
import type { CommandOptions } from '../../core/command/command.ts';
import { type Freeze, freezeRefusals, freezesAt, freezesOn } from '../../core/freeze/freeze.ts';
import { title } from '../../core/names.ts';
import { unreadableReason } from '../../core/node-group/group.ts';
import { withBotInstances } from '../../core/node-group/own-node.ts';
import { isPool } from '../../core/node-pool/pool.ts';
import { join, type Refusal, type Refused, refuse, say } from '../../core/phrase.ts';
import { previewChange } from '../../core/preview/preview.ts';
import { previewStart } from '../../core/preview/start.ts';
import { type Change, hasUnconfirmedWrite } from '../../core/request/change.ts';
import { changeTo, type Request, unchangedEntry } from '../../core/request/request.ts';
import { startTimeOf, type Timing } from '../../core/request/timing.ts';
import type { Resource } from '../../core/resource/resource.ts';
import { asWoken, sleepRefusal } from '../../core/sleep/refusal.ts';
import type { Entry, Listing, Member } from '../../core/target/members.ts';
import type { Tracks } from '../../core/timeline/timeline.ts';
import { skipUnreadable } from '../engine/kind.ts';
import { clustersOf } from '../groups/find.ts';
import type { Context } from '../ports.ts';
import { loadFreezes } from '../records/freezes.ts';
import { locks } from '../records/keys.ts';
import { describeHolder, loadRequest } from '../records/queries.ts';
import { loadSleeps } from '../records/sleeps.ts';
import { loadReplicaInstances } from '../replicas/instances.ts';
import { loadStarts, loadTracks } from '../timelines/load.ts';
import type { ResourceInDetail } from './look-up.ts';

/** Says what is wanted of a resource, given how it stands now. `isAlone`: the proposal has no other. */
export type Ask = (
  resource: Resource,
  input: { cluster: Cluster; tracks: Tracks; isAlone: boolean },
) => Asked | Refused | Promise<Asked | Refused>;

export type Preview = { kind: 'preview'; changes: Change[]; resources: Resource[]; unchanged: Request['unchanged'] };

/** A refusal, and the groups that it is about. */
export type GroupRefusal = Refused & { members: Member<Entry>[] };

const MOST_FREEZES = 3;

/** All frozen groups are refused together, so that each freeze is described once. */
function frozenRefusal(all: Member<Entry>[], freezes: Freeze[]): GroupRefusal | undefined {
  const holding = ({ cluster, locator }: Member<Entry>) => freezesOn(freezes, cluster, locator.name);
  const members = all.filter((member) => holding(member).length);
  if (!members.length) return undefined;
  const texts = freezeRefusals(members.flatMap(holding), clustersOf(members)).map(({ text }) => text);
  return { ...refuse('frozen', join(texts.slice(0, MOST_FREEZES), '\n')), members };
}

/**
 * A change joins the timeline only when it ends, although AWS may show its sizes sooner. Until then a new card would be
 * planned against the wrong timers, and an undo would undo the change before it.
 */
async function unconfirmedRefusal(context: Context, { ref }: Resource): Promise<Refusal | undefined> {
  const lock = await context.store.lock(locks.resource(ref.id));
  const holder = lock && (await loadRequest(context, lock.owner).catch(skipUnreadable(context)));
  const change = holder && changeTo(holder, ref.id);
  if (!lock || !change || !hasUnconfirmedWrite(change)) return undefined;
  const text = say`${title(ref)} is still being updated, and is locked by ${await describeHolder(context, lock)}\nWait until that card shows the result, then try again.`;
  return { code: 'unconfirmed', text };
}

export async function preview(
  context: Context,
  reads: ResourceInDetail[],
  listings: Listing<Entry>[],
  ask: Ask,
  { timing, extras }: { timing: Timing; extras: CommandOptions },
): Promise<Preview | GroupRefusal> {
  const startsAt = startTimeOf({ timing });
  const [allFreezes, replicaInstances, sleeps] = await Promise.all([
    loadFreezes(context),
    loadReplicaInstances(context),
    loadSleeps(context, clustersOf(reads).map(clusterIdOf)),
  ]);
  const frozen = frozenRefusal(reads, freezesAt(allFreezes, startsAt));
  if (frozen) return frozen;
  const answers = await Promise.all(
    reads.map(async ({ cluster, locator, reading, refusal, ...details }) => {
      const refuseGroup = (refusal: Refusal): GroupRefusal => ({
        kind: 'refused',
        refusal,
        members: [{ cluster, locator }],
      });
      if (reading.kind !== 'found') return refuseGroup(unreadableReason(`${cluster.alias}/${locator.label}`, reading));
      if (refusal) return refuseGroup(refusal);
      const resource =
        'pool' in reading ? reading.pool : asWoken(sleeps, withBotInstances(reading.group, replicaInstances));
      const obstacle = sleepRefusal(sleeps, resource.ref, startsAt) ?? (await unconfirmedRefusal(context, resource));
      if (obstacle) return refuseGroup(obstacle);
      const [tracks, starts] = await Promise.all([
        loadTracks(context, resource.ref.id),
        startsAt === undefined ? [] : loadStarts(context, resource.ref.id),
      ]);
      const wanted = await ask(resource, { cluster, tracks, isAlone: reads.length === 1 });
      return wanted.kind === 'refused'
        ? refuseGroup(wanted.refusal)
        : { ...wanted, cluster, resource, details, refuseGroup, tracks, starts };
    }),
  );
  const refused = answers.find((one) => one.kind === 'refused');
  if (refused) return refused;

  const wanted = answers.filter((one) => one.kind === 'asked');
  const result: Preview = { kind: 'preview', changes: [], resources: [], unchanged: [] };
  for (const { cluster, resource, details, asked, tracks, starts, putsBack, remarks = [], refuseGroup } of wanted) {
    const isEmptied = (name: string) =>
      wanted.some(
        (other) =>
          other.cluster === cluster &&
          other.resource.ref.name === name &&
          (other.asked.desired === 0 || other.asked.max === 0),
      );
    const listed = listings.find((listing) => listing.cluster === cluster)?.entries ?? [];
    const entries = listed.filter((entry) => !isPool(entry));
    const othersEmpty = entries.every(
      ({ name, sizes }) => name === resource.ref.name || sizes?.desired === 0 || isEmptied(name),
    );
    const input = {
      cluster,
      resource,
      asked,
      tracks,
      putsBack,
      timing,
      extras,
      previewContext: { ...details, remarks, othersEmpty },
    };
    const now = context.clock.now();
    const previewed = startsAt === undefined ? previewChange(input, now) : previewStart(input, starts, startsAt, now);
    if (previewed.kind === 'refused') return refuseGroup(previewed.refusal);
    result.resources.push(resource);
    if (previewed.kind === 'change') result.changes.push(previewed.change);
    else result.unchanged.push(unchangedEntry(resource.ref, resource.sizes));
  }
  return result;
}
