// The approved starts that a freeze holds. The freeze's announcement names them, and their threads are told.

import type { Config } from '../cluster/cluster.ts';
import { describeFreezes, type Freeze, freezesAt, freezesOn, withoutExceptions } from '../freeze/freeze.ts';
import { title } from '../names.ts';
import { join, listSome, type Phrase, say } from '../phrase.ts';
import { awaitsStart } from '../preview/start.ts';
import { type Change, clusterOf } from '../request/change.ts';
import { cardOf, type Request } from '../request/request.ts';
import { startTimeOf } from '../request/timing.ts';
import { assignments } from '../sizes.ts';
import type { Transition } from '../transition.ts';

const MOST_NAMED = 10;
/** Begins the key in `sentNotices` of each freeze that a change's thread has heard of. */
const HEARD_OF = 'held-by-freeze-';

export function freezesHolding(request: Request, change: Change, config: Config, freezes: Freeze[]): Freeze[] {
  const cluster = clusterOf(config, change);
  if (!cluster || !awaitsStart(request, change)) return [];
  return freezesOn(withoutExceptions(freezesAt(freezes, startTimeOf(request))), cluster, change.resource.name);
}

const namesOf = (changes: Change[]) =>
  listSome(
    changes.map(({ resource }) => title(resource)),
    5,
  );

/** For the announcement of `freezes`. It is empty if they hold none of the `scheduled` requests. */
export function describeHeldStarts(scheduled: Request[], config: Config, freezes: Freeze[]): Phrase {
  const lines = scheduled.flatMap((request) => {
    const held = request.changes.filter((change) => freezesHolding(request, change, config, freezes).length);
    const asked = [...new Set(held.map((change) => assignments(change.asked, change.resource)))];
    const line = say`• ${namesOf(held)} ${listSome(asked, 2)}, to start ${{ time: startTimeOf(request) ?? 0 }}, from ${{ person: request.requester }}: ${cardOf(request)}`;
    return held.length ? [line] : [];
  });
  if (!lines.length) return [];
  return join(
    [
      say`⚠️ This freeze holds ${lines.length > 1 ? `${lines.length} approved starts` : 'an approved start'}:`,
      ...lines.slice(0, MOST_NAMED),
      ...(lines.length > MOST_NAMED ? [say`…and ${lines.length - MOST_NAMED} more.`] : []),
      say`A held start waits an hour at most, and is then given up. To let approved starts go on, lift the freeze and set it again with except=scheduled.`,
    ],
    '\n',
  );
}

/** Tells a scheduled request's thread once of each freeze that holds it, and tells it when none does any more. */
export function tellHeldStart(request: Request, config: Config, freezes: Freeze[]): Transition<Request> | undefined {
  if (request.state !== 'scheduled') return undefined;
  const holding = (change: Change) => freezesHolding(request, change, config, freezes);
  const keysOf = (change: Change) => holding(change).map(({ since }) => `${HEARD_OF}${since}`);
  const isKey = (key: string) => key.startsWith(HEARD_OF);
  const changes = request.changes.map((change) => ({
    ...change,
    sentNotices: [...change.sentNotices.filter((key) => !isKey(key)), ...keysOf(change)],
  }));
  const held = request.changes.filter((change) => keysOf(change).some((key) => !change.sentNotices.includes(key)));
  const freed = request.changes.filter((change) => change.sentNotices.some(isKey) && !holding(change).length);
  const start = { time: startTimeOf(request) ?? 0 };
  const heldText = say`A freeze holds this start for ${namesOf(held)}. ${join(describeFreezes(held.flatMap(holding)), '\n')}\nIf it is still frozen ${start}, the start waits an hour at most, and is then given up. An approver can lift the freeze, or lift it and set it again with except=scheduled.`;
  const freedText = say`No freeze holds ${namesOf(freed)} any more, so this starts ${start}.`;
  return {
    state: { ...request, changes },
    notices: [
      ...(held.length ? [{ code: 'start-held' as const, text: heldText }] : []),
      ...(freed.length ? [{ code: 'starting' as const, text: freedText }] : []),
    ],
  };
}
