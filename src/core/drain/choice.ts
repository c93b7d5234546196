// Which nodes go. The approval covers these instances and no others.

import { z } from 'zod';
import { title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import { clip, listSome, type Message, type Refused, refuse, say } from '../phrase.ts';
import { clamp, plural } from '../sizes.ts';
import { type Candidate, candidatesOf, isInDesired, pickCandidates, type Survey, willRebalance } from './candidates.ts';
import { forecast, forecastSchema } from './forecast.ts';
import { type NamedInstance, namedInstanceSchema, shortName } from './instance.ts';
import { mustMove } from './obstacle.ts';

export const choiceSchema = forecastSchema.extend({
  /** In the order in which they go. */
  instances: z.array(namedInstanceSchema),
  /** Were on the card, and had left by themselves by the click. */
  gone: z.array(namedInstanceSchema),
  /** By how much desired drops without any instance going. */
  emptySlots: z.number(),
  byName: z.boolean(),
  willRebalance: z.boolean(),
});
export type NodeChoice = z.infer<typeof choiceSchema>;

export type ChoiceInputs = Survey & {
  group: Group;
  /** Where desired is to end. It plays no part when nodes are named. */
  desired: number;
  /** As typed after `remove=`. */
  named?: string[];
  /** Instances of other groups on the same card, which have no room to offer and whose pods need some. */
  alsoGoing?: string[];
};

const notNodes = (group: Group) =>
  say`I cannot drain ${title(group.ref)}: its sizes are not node counts, so I cannot tell how many nodes go.`;

/** How the drop in desired divides into empty slots and instances. */
function splitRemoval({ group, desired }: ChoiceInputs) {
  const drop = Math.max(group.sizes.desired - desired, 0);
  const emptySlots = clamp(group.sizes.desired - group.instances.filter(isInDesired).length, 0, drop);
  return { emptySlots, needed: drop - emptySlots };
}

function choiceOf(going: Candidate[], inputs: ChoiceInputs, byName: boolean, gone: NamedInstance[] = []): NodeChoice {
  const { group, alsoGoing = [] } = inputs;
  const instances = going.map(({ target }) => target);
  const outside = group.instances.filter((instance) => !isInDesired(instance));
  const leaving = new Set([...alsoGoing, ...[...instances, ...gone, ...outside].map(({ id }) => id)]);
  const moving = going.flatMap(({ pods }) => pods);
  const others = inputs.nodes.filter(({ instanceId = '' }) => alsoGoing.includes(instanceId)).map(({ name }) => name);
  const alsoMoving = inputs.pods.filter((pod) => others.includes(pod.node ?? '') && mustMove(pod));
  return {
    instances,
    gone,
    emptySlots: byName ? 0 : splitRemoval(inputs).emptySlots,
    byName,
    willRebalance: willRebalance(group, going),
    ...forecast(moving, alsoMoving, leaving, inputs),
  };
}

function obstacles(blocked: Candidate[], verb = 'cannot go'): string {
  const shown = blocked.slice(0, 4).map(({ target, obstacle }) => `${shortName(target)} ${verb}: ${obstacle}.`);
  const more = blocked.length - shown.length;
  return [...shown, ...(more ? [`Nor can ${more} more.`] : [])].join(' ');
}

function resolve(words: string[], candidates: Candidate[], group: Group): Candidate[] | Refused {
  const name = title(group.ref);
  const going = new Set<Candidate>();
  for (const word of words) {
    const [match, other] = candidates.filter(({ target }) =>
      [target.id, target.node, shortName(target)].includes(word.toLowerCase()),
    );
    if (other) {
      const ids = `${match?.target.id} or ${other.target.id}`;
      return refuse('ambiguous-node', say`Several nodes of ${name} are called ${word}. Give its id: ${ids}.`, 'remove');
    }
    if (!match) {
      const names = candidates.filter(({ instance }) => isInDesired(instance)).map(({ target }) => shortName(target));
      const has = names.length ? `Its nodes: ${listSome(names, 30)}.` : 'It has no nodes.';
      return refuse('unknown-node', say`${name} has no node "${clip(word, 100)}". ${has}`, 'remove');
    }
    going.add(match);
  }
  const blocked = [...going].filter(({ obstacle }) => obstacle);
  return blocked.length ? refuse('node-cannot-go', say`${obstacles(blocked)}`, 'remove') : [...going];
}

export function chooseNodes(inputs: ChoiceInputs): { kind: 'choice'; choice: NodeChoice } | Refused {
  const { group, named = [] } = inputs;
  if (group.ref.unit !== 'nodes') return refuse('not-nodes', notNodes(group));
  const candidates = candidatesOf(group, inputs);
  if (named.length) {
    const going = resolve(named, candidates, group);
    return Array.isArray(going) ? { kind: 'choice', choice: choiceOf(going, inputs, true) } : going;
  }

  const { needed } = splitRemoval(inputs);
  const going = pickCandidates(group, candidates, needed);
  if (going.length === needed) return { kind: 'choice', choice: choiceOf(going, inputs, false) };
  const blocked = candidates.filter(({ instance, obstacle }) => obstacle && isInDesired(instance));
  const can = going.length ? `only ${going.length}` : 'none';
  return refuse(
    'too-few-nodes',
    say`${plural(needed, 'node')} of ${title(group.ref)} would have to go, and ${can} can be drained. ${obstacles(blocked)}`,
  );
}

export type Rechecked = { kind: 'holds'; choice: NodeChoice } | { kind: 'revise'; why: Message };

/** A choice that holds never has an instance that the card did not name. It can be checked again in its turn. */
export function recheckChoice(choice: NodeChoice, inputs: ChoiceInputs): Rechecked {
  const { group } = inputs;
  if (group.ref.unit !== 'nodes') return { kind: 'revise', why: { code: 'not-nodes', text: notNodes(group) } };
  const staying = candidatesOf(group, inputs).filter(({ instance }) => instance.state !== 'leaving');
  const present = new Map(staying.map((candidate) => [candidate.target.id, candidate]));
  const going = choice.instances.flatMap(({ id }) => present.get(id) ?? []);
  const gone = [...choice.gone, ...choice.instances.filter(({ id }) => !present.has(id))];

  const blocked = going.filter(({ obstacle }) => obstacle);
  if (blocked.length) {
    return { kind: 'revise', why: { code: 'node-cannot-go', text: say`${obstacles(blocked, 'can no longer go')}` } };
  }
  const onCard = going.length + gone.length;
  const needed = choice.byName ? onCard : splitRemoval(inputs).needed;
  if (needed > onCard) {
    const text = say`${plural(needed, 'node')} of ${title(group.ref)} would now have to go, and the card named ${onCard}.`;
    return { kind: 'revise', why: { code: 'more-nodes', text } };
  }
  return { kind: 'holds', choice: choiceOf(going.slice(0, needed), inputs, choice.byName, gone) };
}
