// What an open card says of things that come and go while it is open: freezes, and other cards for its groups.
import { type Config, findCluster } from '../cluster/cluster.ts';
import { type Freeze, freezeRefusal } from '../freeze/freeze.ts';
import { title } from '../node-group/group.ts';
import { type Message, say } from '../phrase.ts';
import { assignments } from '../sizes.ts';
import { cardOf, changeTo, homeOf, type Request } from './request.ts';

const MOST_OF_A_KIND = 3;

/** A change with a start time is held only by a freeze that lasts until then. */
export const freezesAt = (freezes: Freeze[], startsAt = 0) =>
  freezes.filter(({ until }) => until === undefined || until > startsAt);

/** `others` are the requests that are open, or approved and waiting, on any of its groups. */
export function asidesOf(request: Request, config: Config, freezes: Freeze[], others: Request[]): Message[] {
  const frozen = request.changes.flatMap((change) => {
    const cluster = findCluster(config, homeOf(change));
    return (cluster && freezeRefusal(freezesAt(freezes, request.startsAt), cluster, change.group.name)) ?? [];
  });
  const cards = others.flatMap((other): Message[] => {
    const [change] = request.changes.flatMap(({ group }) => changeTo(other, group.arn) ?? []);
    if (!change || other.id === request.id) return [];
    const [who, name] = [{ person: other.requester }, title(change.group)];
    if (other.state === 'pending') {
      const text = say`${who} has another open card for ${name}: ${cardOf(other)}. Cancel one if they overlap.`;
      return other.createdAt <= request.createdAt ? [{ code: 'other-card', text }] : [];
    }
    const text = say`${who} has ${assignments(change.asked)} approved for ${name}, to start ${{ time: other.startsAt ?? 0 }}: ${cardOf(other)}`;
    return [{ code: 'other-start', text }];
  });
  const distinct = (messages: Message[]) =>
    [...new Map(messages.map((one) => [JSON.stringify(one.text), one])).values()].slice(0, MOST_OF_A_KIND);
  return [...distinct(frozen), ...distinct(cards)];
}
