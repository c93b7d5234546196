// Whether a change drains, and which nodes its card names.
import type { Cluster } from '../cluster/cluster.ts';
import type { Survey } from '../drain/candidates.ts';
import { type ChoiceInputs, chooseNodes, recheckChoice } from '../drain/choice.ts';
import { type Group, title } from '../node-group/group.ts';
import { type Message, type Refused, refuse, say } from '../phrase.ts';
import type { Change, Request } from '../request/request.ts';

export type Surveyed = { kind: 'survey'; survey: Survey } | Refused;

export const drains = ({ isUndrained }: Pick<Request, 'isUndrained'>, { policy }: Cluster) =>
  policy.kubernetes === 'drain' && !isUndrained;

/** Slots that never started can go without a drain. */
export const takesNodes = ({ preview, notStarted }: Change) => preview.removed > notStarted;

/** What rules a drain out before Kubernetes is asked. */
export function undrainable(
  { startsAt, terms }: Pick<Request, 'startsAt' | 'terms'>,
  group: Group,
): Refused | undefined {
  const no = (why: string) => refuse('cannot-drain', say`I cannot drain ${title(group.ref)}: ${why}.`);
  if (startsAt !== undefined) return no('a drain needs someone awake, so it takes no start time');
  if (terms.length > 1) return no('a drain takes one cluster at a time');
  if (group.ref.unit !== 'nodes') return no('its sizes are not node counts');
  return group.suspended.includes('Terminate') ? no('Terminate is suspended on its Auto Scaling group') : undefined;
}

/** The instances that a card's other groups name. */
export const goingBeside = ({ group }: Change, changes: Change[]) =>
  changes
    .filter((other) => other.group.arn !== group.arn)
    .flatMap(({ removal }) => removal?.choice.instances.map(({ id }) => id) ?? []);

/** The change with its nodes named. `named` are those typed after remove=. */
export function nameNodes(
  change: Change,
  group: Group,
  surveyed: Surveyed,
  named?: string[],
  alsoGoing?: string[],
): { kind: 'named'; change: Change } | Refused {
  if (surveyed.kind === 'refused') return surveyed;
  const chosen = chooseNodes({ ...surveyed.survey, group, desired: change.preview.after.desired, named, alsoGoing });
  if (chosen.kind === 'refused') return chosen;
  // The drain passes protected instances over, and ignores no budget.
  const warnings = change.warnings.filter(({ code }) => code !== 'scale-in-protection' && code !== 'pods-exposed');
  return { kind: 'named', change: { ...change, warnings, removal: { stage: 'named', choice: chosen.choice } } };
}

/** Under remove=, desired drops by as many of the named nodes as are still there and can still go. */
export function stillNamed({ removal }: Change, group: Group, surveyed?: Surveyed): string[] | undefined {
  if (!removal?.choice.byName) return undefined;
  const ids = removal.choice.instances.map(({ id }) => id);
  if (surveyed?.kind !== 'survey') return ids;
  return ids.filter((id) => chooseNodes({ ...surveyed.survey, group, desired: 0, named: [id] }).kind === 'choice');
}

export type Renamed = { kind: 'holds'; fresh: Change } | { kind: 'revise'; fresh: Change; why: Message } | Refused;

/** At the click: whether the card's nodes still do. `fresh` is the change as it is planned now, and `isStale` that its card is to be revised anyway. */
export function renameNodes(
  change: Change,
  fresh: Change,
  { group, alsoGoing }: Pick<ChoiceInputs, 'group' | 'alsoGoing'>,
  surveyed: Surveyed,
  isStale: boolean,
): Renamed {
  if (surveyed.kind === 'refused') return surveyed;
  const { removal } = change;
  const checked =
    removal &&
    recheckChoice(removal.choice, { ...surveyed.survey, group, alsoGoing, desired: fresh.preview.after.desired });
  if (checked?.kind === 'holds' && !isStale)
    return { kind: 'holds', fresh: { ...fresh, removal: { stage: 'named', choice: checked.choice } } };

  const why =
    checked?.kind === 'revise'
      ? checked.why
      : { code: 'moved', text: say`${title(group.ref)} has running nodes to drain, which the card must name.` };
  const named = stillNamed(change, group, surveyed);
  if (named?.length === 0) return { kind: 'refused', refusal: why };
  const renamed = nameNodes(fresh, group, surveyed, named, alsoGoing);
  return renamed.kind === 'refused'
    ? refuse(renamed.refusal.code, say`${why.text} ${renamed.refusal.text}`)
    : { kind: 'revise', fresh: renamed.change, why };
}
