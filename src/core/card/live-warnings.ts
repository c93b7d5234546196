// What an open card says of things that come and go while it is open: freezes, and other cards for the same resources.

import type { Config } from '../cluster/cluster.ts';
import { type Freeze, freezeRefusals, freezesAt, freezesOn, withoutExceptions } from '../freeze/freeze.ts';
import { title } from '../names.ts';
import { type Message, say } from '../phrase.ts';
import { clusterOf } from '../request/change.ts';
import { cardOf, changeTo, type Request } from '../request/request.ts';
import { startTimeOf } from '../request/timing.ts';
import { assignments } from '../sizes.ts';

const MOST_OF_A_KIND = 3;

function describeOther(request: Request, other: Request): Message[] {
  const [change] = request.changes.flatMap(({ resource }) => changeTo(other, resource.id) ?? []);
  if (!change || other.id === request.id) return [];
  const [who, name] = [{ person: other.requester }, title(change.resource)];
  if (other.state === 'pending') {
    const text = say`${who} has another open card for ${name}: ${cardOf(other)}. Cancel one if they overlap.`;
    return other.createdAt <= request.createdAt ? [{ code: 'other-card', text }] : [];
  }
  const text = say`${who} has ${assignments(change.asked, change.resource)} approved for ${name}, to start ${{ time: startTimeOf(other) ?? 0 }}: ${cardOf(other)}`;
  return [{ code: 'other-start', text }];
}

const distinct = (messages: Message[]) =>
  [...new Map(messages.map((one) => [JSON.stringify(one.text), one])).values()].slice(0, MOST_OF_A_KIND);

/** `others` are the requests that are open, or approved and waiting, on any of the same resources. */
export function liveWarningsOf(request: Request, config: Config, freezes: Freeze[], others: Request[]): Message[] {
  const inForce = freezesAt(request.state === 'scheduled' ? withoutExceptions(freezes) : freezes, startTimeOf(request));
  const held = request.changes.flatMap((change) => {
    const cluster = clusterOf(config, change);
    return cluster ? freezesOn(inForce, cluster, change.resource.name).map((freeze) => ({ freeze, cluster })) : [];
  });
  const frozen = freezeRefusals(
    held.map(({ freeze }) => freeze),
    held.map(({ cluster }) => cluster),
  );
  return [...distinct(frozen), ...distinct(others.flatMap((other) => describeOther(request, other)))];
}
