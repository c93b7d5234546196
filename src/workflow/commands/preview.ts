// Plans each group of a proposal, from what was read of it.

import type { Asked } from '../../core/buttons/undo.ts';
import type { Cluster } from '../../core/cluster/cluster.ts';
import type { Extras } from '../../core/command/command.ts';
import { freezeRefusal } from '../../core/freeze/freeze.ts';
import { type Group, unreadableReason } from '../../core/node-group/group.ts';
import { type Refusal, type Refused, say } from '../../core/phrase.ts';
import { freezesAt } from '../../core/request/asides.ts';
import { previewChange } from '../../core/request/preview.ts';
import { type Change, owedOn, type Request } from '../../core/request/request.ts';
import { previewStart } from '../../core/start/direction.ts';
import type { Listing, Member } from '../../core/target/members.ts';
import { loadFreezes } from '../freezes/record.ts';
import type { DetailedReading } from '../groups/read-in-detail.ts';
import type { Context } from '../ports.ts';
import { locks } from '../request/keys.ts';
import { describeHolder, loadDebtors } from '../request/queries.ts';

/** What is wanted of a group, given how it stands now. */
export type Ask = (group: Group, cluster: Cluster, isAlone: boolean) => Asked | Refused | Promise<Asked | Refused>;

export type Preview = { kind: 'preview'; changes: Change[]; groups: Group[]; unchanged: Request['unchanged'] };
/** A refusal, and the member that it is about. */
export type GroupRefusal = Refused & { member: Member };
export type Timing = { startsAt?: number; timed: boolean; extras: Extras };

async function withHolder(context: Context, { ref }: Group, refusal: Refusal): Promise<Refusal> {
  const lock = refusal.code === 'updating' && (await context.store.lock(locks.group(ref.arn)));
  return lock
    ? { ...refusal, text: say`${refusal.text} It is locked by ${await describeHolder(context, lock)}` }
    : refusal;
}

export async function preview(
  context: Context,
  reads: DetailedReading[],
  listings: Listing[],
  ask: Ask,
  { startsAt, timed, extras }: Timing,
): Promise<Preview | GroupRefusal> {
  const freezes = freezesAt(await loadFreezes(context), startsAt);
  const answers = await Promise.all(
    reads.map(async ({ cluster, locator, reading, ...around }) => {
      const refuseGroup = (refusal: Refusal): GroupRefusal => ({
        kind: 'refused',
        refusal,
        member: { cluster, locator },
      });
      const frozen = freezeRefusal(freezes, cluster, locator.name);
      if (frozen) return refuseGroup(frozen);
      if (reading.kind !== 'found') return refuseGroup(unreadableReason(`${cluster.alias}/${locator.label}`, reading));
      const { group } = reading;
      const [wanted, debtors] = await Promise.all([
        ask(group, cluster, reads.length === 1),
        loadDebtors(context, group.ref.arn),
      ]);
      return wanted.kind === 'refused'
        ? refuseGroup(wanted.refusal)
        : { ...wanted, cluster, group, around, blame: refuseGroup, waiting: owedOn(debtors, group.ref.arn) };
    }),
  );
  const refused = answers.find((one) => one.kind === 'refused');
  if (refused) return refused;
  const wishes = answers.filter((one) => one.kind === 'asked');

  const result: Preview = { kind: 'preview', changes: [], groups: [], unchanged: [] };
  for (const { cluster, group, around, asked, waiting, revives, remarks = [], blame } of wishes) {
    const isEmptied = (name: string) =>
      wishes.some(
        (wish) =>
          wish.cluster === cluster &&
          wish.group.ref.name === name &&
          (wish.asked.desired === 0 || wish.asked.max === 0),
      );
    const entries = listings.find((listing) => listing.cluster === cluster)?.entries ?? [];
    const othersEmpty = entries.every(
      ({ name, sizes }) => name === group.ref.name || sizes?.desired === 0 || isEmptied(name),
    );
    const wish = {
      cluster,
      group,
      asked,
      waiting,
      revives,
      timed,
      extras,
      surroundings: { ...around, remarks, othersEmpty },
    };
    const now = context.clock.now();
    const previewed = startsAt === undefined ? previewChange(wish, now) : previewStart(wish, startsAt, now);
    if (previewed.kind === 'refused') return blame(await withHolder(context, group, previewed.refusal));
    result.groups.push(group);
    if (previewed.kind === 'change') result.changes.push(previewed.change);
    else result.unchanged.push({ label: group.ref.label, cluster: cluster.alias, sizes: group.sizes });
  }
  return result;
}
