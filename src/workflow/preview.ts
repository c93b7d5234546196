// Reads what a card needs, in one wave of AWS calls, and plans each group.
import type { Cluster } from '../core/cluster.ts';
import type { Extras } from '../core/command/command.ts';
import { freezeRefusal } from '../core/freeze.ts';
import { type Group, type Locator, title, unreadability } from '../core/group.ts';
import { type Message, type Refusal, type Refused, refuse, say } from '../core/phrase.ts';
import { previewChange } from '../core/request/preview.ts';
import { type Change, cardOf, owedOn, type Request } from '../core/request/request.ts';
import type { Sizes } from '../core/sizes.ts';
import { indexes, locks } from './keys.ts';
import { describeHolder, type Found } from './lookup.ts';
import type { Context } from './ports.ts';
import { loadDebtors, loadFreezes, loadIndex } from './records.ts';

export type Asked = { kind: 'asked'; asked: Partial<Sizes>; remarks?: Message[] };
/** What is wanted of a group, given how it stands now. */
export type Ask = (group: Group, isAlone: boolean) => Asked | Refused | Promise<Asked | Refused>;

export type Preview = { kind: 'preview'; changes: Change[]; unchanged: Request['unchanged']; emergencySpent: boolean };

/** Each group with its scheduled actions. Those wait for the group only where no tag named its ASG. */
export async function readClosely({ fleet }: Context, cluster: Cluster, groups: Locator[]) {
  const readings = fleet.read(cluster, groups);
  return Promise.all(
    groups.map(async (locator, index) => {
      const early = locator.asgName ? fleet.scheduledActions(cluster, locator.asgName) : undefined;
      const reading = (await readings)[index] ?? { kind: 'gone' as const };
      const asgName = reading.kind === 'found' ? reading.group.ref.asgName : undefined;
      const scheduled = await (!asgName || asgName === locator.asgName
        ? early
        : fleet.scheduledActions(cluster, asgName));
      return { locator, reading, scheduled };
    }),
  );
}

async function recall(context: Context, { ref }: Group) {
  const [debtors, [open], emergency] = await Promise.all([
    loadDebtors(context, ref.arn),
    loadIndex(context, indexes.open(ref.arn), 1),
    context.store.lock(locks.emergency(ref.arn)),
  ]);
  const text =
    open &&
    say`${{ person: open.requester }} has another open card for ${title(ref)}: ${cardOf(open)}. Cancel one if they overlap.`;
  return {
    waiting: owedOn(debtors, ref.arn),
    remarks: text ? [{ code: 'other-card', text }] : [],
    emergencySpent: Boolean(emergency),
  };
}

/** Adds what the plan of one group cannot know. */
async function elaborate(context: Context, { ref }: Group, refusal: Refusal, hasOthers: boolean): Promise<Refused> {
  const lock = refusal.code === 'updating' && (await context.store.lock(locks.group(ref.arn)));
  const holder = lock ? say` It is locked by ${await describeHolder(context, lock)}` : '';
  const others = hasOthers ? '\nThat is about this one group. Nothing was requested for the others either.' : '';
  return refuse(refusal.code, say`${refusal.text}${holder}${others}`, refusal.field);
}

export async function preview(
  context: Context,
  cluster: Cluster,
  found: Omit<Found, 'kind'>,
  ask: Ask,
  extras: Extras,
): Promise<Preview | Refused> {
  const [freezes, reads] = await Promise.all([
    loadFreezes(context, cluster),
    readClosely(context, cluster, found.groups),
  ]);
  const result: Preview = { kind: 'preview', changes: [], unchanged: [], emergencySpent: false };
  const wishes = [];
  for (const { locator, reading, scheduled } of reads) {
    const frozen = freezeRefusal(freezes, locator.name);
    if (frozen) return { kind: 'refused', refusal: frozen };
    if (reading.kind !== 'found')
      return { kind: 'refused', refusal: unreadability(`${cluster.alias}/${locator.label}`, reading) };
    const { group } = reading;
    const [wanted, recalled] = await Promise.all([ask(group, reads.length === 1), recall(context, group)]);
    if (wanted.kind === 'refused') return wanted;
    result.emergencySpent ||= recalled.emergencySpent;
    wishes.push({
      group,
      scheduled,
      asked: wanted.asked,
      waiting: recalled.waiting,
      remarks: [...(wanted.remarks ?? []), ...recalled.remarks],
    });
  }

  const emptied = wishes
    .filter(({ asked }) => asked.desired === 0 || asked.max === 0)
    .map(({ group }) => group.ref.name);
  const populated = found.entries.filter(({ name, sizes }) => sizes?.desired !== 0 && !emptied.includes(name));
  for (const { group, scheduled, asked, waiting, remarks } of wishes) {
    const surroundings = { scheduled, remarks, othersEmpty: populated.every(({ name }) => name === group.ref.name) };
    const previewed = previewChange(cluster, { group, asked, waiting, surroundings }, extras, context.clock.now());
    if (previewed.kind === 'refused') return elaborate(context, group, previewed.refusal, wishes.length > 1);
    if (previewed.kind === 'change') result.changes.push(previewed.change);
    else result.unchanged.push({ label: group.ref.label, sizes: group.sizes });
  }
  return result;
}
