// What a sleep means for a change that someone asks for.
import { formatCommand } from '../command/command.ts';
import { title } from '../names.ts';
import type { Group, GroupRef } from '../node-group/group.ts';
import { type Refusal, say } from '../phrase.ts';
import { highestOf, isSleeping, type Sleep, wakingGroups } from './sleep.ts';

export const wakeCommand = (cluster: string) => ({ command: formatCommand('wake', { cluster, names: [] }) });

function findSleeping(sleeps: Sleep[], { id }: Pick<GroupRef, 'id'>) {
  return sleeps.flatMap((sleep) =>
    sleep.groups.filter((group) => group.ref.id === id && isSleeping(group)).map((group) => ({ sleep, group })),
  )[0];
}

/** A change to a sleeping group is refused, unless it starts after the wake. */
export function sleepRefusal(sleeps: Sleep[], ref: Pick<GroupRef, 'id'>, startsAt?: number): Refusal | undefined {
  const found = findSleeping(sleeps, ref);
  if (!found) return undefined;
  const { sleep, group } = found;
  const name = title(group.ref);
  if (wakingGroups(sleep).includes(group)) {
    const text = say`${name} has yet to wake. ${group.note?.text ?? 'Try again in a minute.'}`;
    return startsAt === undefined ? { code: 'asleep', text } : undefined;
  }
  const wakeAt = sleep.night?.to ?? 0;
  if (startsAt !== undefined && startsAt >= wakeAt) return undefined;
  return {
    code: 'asleep',
    text: say`${name} is asleep until ${{ time: wakeAt }}. To change it before then, wake it first: ${wakeCommand(sleep.cluster)}`,
  };
}

/** The group with the sizes that its wake will leave. A group from a listing lacks its own id, which `ref` then gives. */
export function asWoken(sleeps: Sleep[], live: Group, ref: Pick<GroupRef, 'id'> = live.ref): Group {
  const saved = findSleeping(sleeps, ref)?.group.saved;
  return saved ? { ...live, sizes: highestOf(live.sizes, saved), capacity: undefined } : live;
}

/** The ASG names of the groups that sleep. They are no trouble. */
export const sleepingAsgs = (sleeps: Sleep[]) =>
  sleeps.flatMap(({ groups }) => groups.filter(isSleeping).map(({ ref }) => ref.asgName));
