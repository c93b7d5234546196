// Which nodes go. The approval covers these instances and no others.

import { z } from 'zod';
import type { Pod } from '../kubernetes/objects.ts';
import { groupBy } from '../lists.ts';
import { title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import { clip, listSome, type Message, type Refused, refuse, say } from '../phrase.ts';
import type { ReasonCode } from '../reason-codes.ts';
import { clamp, plural } from '../sizes.ts';
import {
  type Candidate,
  type CandidateInput,
  candidatesOf,
  isInDesired,
  pickCandidates,
  surplusOf,
  willRebalance,
  zoneSizes,
} from './candidates.ts';
import { forecastOf, forecastSchema, unannounced } from './forecast.ts';
import { listFew, type NamedInstance, namedInstanceSchema, purposeSchema, shortName } from './instance.ts';
import { findPlaces } from './places.ts';
import { isBeingDeleted, workloadName } from './rules.ts';

/** How many nodes are found to have no place for their pods, and passed over, before the choice is given up. */
const MOST_PASSED_OVER = 40;

export const choiceSchema = forecastSchema.extend({
  purpose: purposeSchema,
  /** In the order in which they go. */
  instances: z.array(namedInstanceSchema),
  /** These were on the card, and had left by themselves by the click. */
  gone: z.array(namedInstanceSchema),
  /** By how much desired drops without any instance going. */
  emptySlots: z.number(),
  byName: z.boolean(),
  willRebalance: z.boolean(),
});
export type NodeChoice = z.infer<typeof choiceSchema>;

export type ChoiceInput = CandidateInput & {
  /** Where desired is to end. It plays no part when nodes are named. */
  desired: number;
  /** The nodes as someone typed them. */
  named?: string[];
  beside?: Beside;
};

/** What the card's other changes do in the same cluster: the instances that they name, and the ASGs that they lower. */
export type Beside = { instances: string[]; lowered: string[] };

function groupRefusal(group: Group): Refused | undefined {
  const name = title(group.ref);
  if (group.ref.unit !== 'nodes')
    return refuse(
      'not-nodes',
      say`I cannot drain ${name}: its sizes are not node counts, so I cannot tell how many nodes go.`,
    );
  const text = say`I cannot drain ${name} just now: AWS runs ${plural(surplusOf(group), 'instance')} more than desired, so it is replacing or rebalancing some. Try again in a few minutes.`;
  return surplusOf(group) ? refuse('surplus-instances', text) : undefined;
}

/** How the drop in desired divides into empty slots and instances. */
function splitRemoval({ group, desired }: ChoiceInput) {
  const drop = Math.max(group.sizes.desired - desired, 0);
  const emptySlots = clamp(group.sizes.desired - group.instances.filter(isInDesired).length, 0, drop);
  return { emptySlots, needed: drop - emptySlots };
}

/** AWS starts a new node in the zone with the fewest instances. If several zones tie, it need not be the old node's. */
function zoneOfNewNode(group: Group, old: NamedInstance): string {
  const zones = [...zoneSizes(group, [old])].sort(
    ([a, inA], [b, inB]) => inA - inB || Number(a === old.zone) - Number(b === old.zone),
  );
  return zones[0]?.[0] ?? old.zone;
}

/** A removal is checked for all its nodes together. A replacement is checked for each node alone, since each has a successor. */
export function placesFor(going: NamedInstance[], input: CandidateInput & { beside?: Beside }) {
  const { group, nodes, purpose, beside = { instances: [], lowered: [] } } = input;
  const drained = going.filter(
    ({ node, isLeaving, isNotReady }) => node && !isLeaving && !(purpose === 'replace' && isNotReady),
  );
  const outside = group.instances.flatMap((instance) => (isInDesired(instance) ? [] : instance.id));
  const leaving = new Set([...outside, ...(purpose === 'remove' ? beside.instances : [])]);
  const alsoGoing = nodes.flatMap((node) =>
    isBeingDeleted(node) || leaving.has(node.instanceId ?? '') ? node.name : [],
  );
  const common = { ...input, alsoGoing, lowered: [group.ref.asgName, ...beside.lowered] };
  if (purpose === 'remove') return [findPlaces({ ...common, going: drained.flatMap(({ node }) => node ?? []) })];
  return drained.map((old) =>
    findPlaces({ ...common, going: [old.node ?? ''], zoneOfNewNode: () => zoneOfNewNode(group, old) }),
  );
}

export const noPlaceReason = (pods: Pod[]) => `there is no other place for ${listFew(pods.map(workloadName), 4)}`;

/** Returns the choice, or else those of `going` whose pods have no place, each with that as its obstacle. */
function choiceOf(
  going: Candidate[],
  input: ChoiceInput,
  byName: boolean,
  gone: NamedInstance[] = [],
): NodeChoice | Candidate[] {
  const { group, purpose, budgets } = input;
  const instances = going.map(({ target }) => target);
  const places = placesFor(instances, input);
  const stranded = groupBy(
    places.flatMap((one) => one.stranded),
    ({ node }) => node,
  );
  const blocked = going.flatMap((candidate) => {
    const pods = stranded.get(candidate.node?.name ?? '');
    return pods ? [{ ...candidate, obstacle: noPlaceReason(pods) }] : [];
  });
  if (blocked.length) return blocked;
  return {
    ...{ purpose, instances, gone, byName },
    emptySlots: byName ? 0 : splitRemoval(input).emptySlots,
    willRebalance: purpose === 'remove' && willRebalance(group, going),
    ...forecastOf(going, places, budgets),
  };
}

/** Nodes that have the same obstacle share a sentence. */
function describeObstacles(blocked: Candidate[], verb = 'cannot go'): string {
  const alike = [...groupBy(blocked, ({ obstacle }) => obstacle)];
  const shown = alike
    .slice(0, 4)
    .map(([obstacle, some]) => `${listFew(some.map(({ target }) => shortName(target)))} ${verb}: ${obstacle}.`);
  const more = alike.slice(4).flatMap(([, some]) => some).length;
  return [...shown, ...(more ? [`Nor can ${more} more.`] : [])].join(' ');
}

export const isCalled = (target: Pick<NamedInstance, 'id' | 'node'>, word: string) =>
  [target.id, target.node, shortName(target)].includes(word.toLowerCase());

function resolveNames(words: string[], candidates: Candidate[], group: Group): Candidate[] | Refused {
  const name = title(group.ref);
  const going = new Set<Candidate>();
  for (const word of words) {
    const [match, other] = candidates.filter(({ target }) => isCalled(target, word));
    if (other)
      return refuse(
        'ambiguous-node',
        say`Several nodes of ${name} are called ${word}. Give its id: ${match?.target.id ?? ''} or ${other.target.id}.`,
        'remove',
      );
    if (!match) {
      const names = candidates.filter(({ instance }) => isInDesired(instance)).map(({ target }) => shortName(target));
      const has = names.length ? `Its nodes: ${listSome(names, 30)}.` : 'It has no nodes.';
      return refuse('unknown-node', say`${name} has no node "${clip(word, 100)}". ${has}`, 'remove');
    }
    going.add(match);
  }
  return [...going];
}

export type Chosen = { kind: 'choice'; choice: NodeChoice } | Refused;

function chooseNamed(named: string[], candidates: Candidate[], input: ChoiceInput): Chosen {
  const going = resolveNames(named, candidates, input.group);
  if (!Array.isArray(going)) return going;
  const leaving = going.find(({ target }) => target.isLeaving);
  if (leaving && input.purpose === 'replace')
    return refuse(
      'node-cannot-go',
      say`The autoscaler is removing ${shortName(leaving.target)} already, so there is nothing to replace.`,
      'remove',
    );
  const blocked = going.filter(({ obstacle }) => obstacle);
  if (blocked.length) return refuse('node-cannot-go', say`${describeObstacles(blocked)}`, 'remove');
  const choice = choiceOf(going, input, true);
  return Array.isArray(choice)
    ? refuse('no-place', say`${describeObstacles(choice)}`, 'remove')
    : { kind: 'choice', choice };
}

/** Picks the least disruptive nodes. While the pods of one have no place, passes over that node and picks again. */
function chooseAny(all: Candidate[], input: ChoiceInput): Chosen {
  const { group } = input;
  const { needed } = splitRemoval(input);
  let candidates = all;
  for (let tries = 0; tries <= MOST_PASSED_OVER; tries++) {
    const going = pickCandidates(group, candidates, needed);
    if (going.length < needed) break;
    const choice = choiceOf(going, input, false);
    if (!Array.isArray(choice)) return { kind: 'choice', choice };
    candidates = candidates.map((one) => choice.find(({ target }) => target === one.target) ?? one);
  }
  const blocked = candidates.filter(({ instance, obstacle }) => obstacle && isInDesired(instance));
  const text = say`${plural(needed, 'node')} of ${title(group.ref)} would have to go, and I cannot drain that many. ${describeObstacles(blocked)}`;
  return refuse('too-few-nodes', text);
}

export function chooseNodes(input: ChoiceInput): Chosen {
  const refusal = groupRefusal(input.group);
  if (refusal) return refusal;
  const candidates = candidatesOf(input);
  return input.named?.length ? chooseNamed(input.named, candidates, input) : chooseAny(candidates, input);
}

export type Rechecked = { kind: 'holds'; choice: NodeChoice } | { kind: 'revise'; why: Message } | Refused;

/** A choice that holds never drains an instance that the card did not name, and has no caution that the card did not give. */
export function recheckChoice(shown: NodeChoice, input: ChoiceInput): Rechecked {
  const { group } = input;
  const refusal = groupRefusal(group);
  if (refusal) return refusal;
  const revise = (code: ReasonCode, text: string): Rechecked => ({ kind: 'revise', why: { code, text: [text] } });
  const staying = candidatesOf(input).filter(({ instance }) => instance.state !== 'leaving');
  const present = new Map(staying.map((candidate) => [candidate.target.id, candidate]));
  const named = shown.instances.flatMap(({ id }) => present.get(id) ?? []);
  const gone = [...shown.gone, ...shown.instances.filter(({ id }) => !present.has(id))];
  const blocked = named.filter(({ obstacle }) => obstacle);
  if (blocked.length) return revise('node-cannot-go', describeObstacles(blocked, 'can no longer go'));

  // The bot would now have to drain a node that the card left to the autoscaler, or replace one that has stopped being Ready.
  const changed = shown.instances.filter(({ id, isLeaving, isNotReady }) => {
    const now = present.get(id)?.target;
    return now && ((isLeaving && !now.isLeaving) || (shown.purpose === 'replace' && now.isNotReady && !isNotReady));
  });
  if (changed.length)
    return revise('moved', `The card no longer describes ${listFew(changed.map(shortName))} correctly.`);

  const leaving = shown.byName ? [] : staying.filter(({ target }) => target.isLeaving);
  const available = [...new Set([...leaving, ...named])];
  const needed = shown.byName ? named.length : splitRemoval(input).needed;
  if (needed > available.length + gone.length)
    return revise(
      'more-nodes',
      `${plural(needed, 'node')} of ${title(group.ref)} would now have to go, and the card named ${named.length + gone.length}.`,
    );

  const choice = choiceOf(available.slice(0, needed), input, shown.byName, gone);
  if (Array.isArray(choice)) return revise('node-cannot-go', describeObstacles(choice, 'can no longer go'));
  const surprises = unannounced(shown, choice);
  if (surprises.length)
    return revise('unannounced', `The drain would now interrupt ${listFew(surprises)}, which the card did not say.`);
  return { kind: 'holds', choice: { ...choice, cautions: shown.cautions } };
}
