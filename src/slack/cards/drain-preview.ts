// What an open card says about a drain: the nodes that go, and what will happen to their pods. Each function gives lines of mrkdwn.
import type { NodeChoice } from '../../core/drain/choice.ts';
import type { Sample } from '../../core/drain/forecast.ts';
import { listFew, type NamedInstance, shortName } from '../../core/drain/instance.ts';
import { type CautionKind, cautionKindSchema } from '../../core/drain/rules.ts';
import { groupBy } from '../../core/lists.ts';
import { clip, listSome } from '../../core/phrase.ts';
import { plural } from '../../core/sizes.ts';
import { atMost, escaped } from '../text.ts';

/** How many characters the list of nodes may take. */
const NODE_LIST = 1300;
const COMPACT_NODE_LIST = 120;
/** How many characters the workloads may take in one warning, which must fit in one of Slack's sections, and in all warnings. */
export const WORKLOAD_LIST = 2700;
const ALL_WORKLOAD_LISTS = 5400;

const podsOf = ({ instances }: NodeChoice) => instances.reduce((sum, { pods }) => sum + pods, 0);
const andMore = (left: number) => `and ${left} more`;

function sampled({ names, count }: Sample, limit: number): string {
  const shown = names.slice(0, limit);
  return shown.join(', ') + (count > shown.length ? ` ${andMore(count - shown.length)}` : '');
}

const listWithin = (names: string[], budget: number) =>
  atMost(
    names.map((name) => `${name},`),
    budget,
    andMore,
  )
    .join(' ')
    .replace(/,$/, '');

function describeNode({ node, pods, isLeaving, isNotReady }: NamedInstance): string {
  if (isLeaving) return 'the autoscaler is removing it, so I only wait';
  return node ? `${isNotReady ? 'not Ready, ' : ''}${plural(pods, 'pod')}` : 'no Node';
}

/** Uses the fullest wording that names every node. If none does, gives as many bare names as fit. */
function nodeList({ instances }: NodeChoice, budget: number): string[] {
  const zones = [...groupBy(instances, ({ zone }) => zone)].sort(([a], [b]) => a.localeCompare(b));
  const wordings = [
    instances.map((target) => `• ${shortName(target)} · ${target.zone} · ${describeNode(target)}`),
    zones.map(
      ([zone, targets]) =>
        `• ${zone}: ${targets.map((target) => `${shortName(target)} (${describeNode(target)})`).join(', ')}`,
    ),
  ];
  return wordings.find((lines) => lines.join('\n').length <= budget) ?? [listWithin(instances.map(shortName), budget)];
}

const CAUTIONS: Record<CautionKind, (workloads: string) => string> = {
  'only-ready': (workloads) => `⚠️ Down until a new pod is Ready, because the only Ready pod moves: ${workloads}.`,
  tolerates: (workloads) =>
    `⚠️ Evicted once, but may come back and go down with the node, because it tolerates the cordon: ${workloads}.`,
  'after-termination': (workloads) =>
    `⚠️ One pod short until its node has gone, because only then is there a place: ${workloads}.`,
  finishes: (workloads) =>
    `Never evicted, so the drain waits for it to finish, or stops at drainTimeout: ${workloads}.`,
  slow: (workloads) => `May take longer to stop than drainTimeout allows, which would stop the drain: ${workloads}.`,
};

function warnings(choice: NodeChoice, limit: number, budget: number): string[] {
  const { budgets, emptyDir, cautions, newNodesFrom, willRebalance, purpose, instances } = choice;
  const isAnyWrittenOff = purpose === 'replace' && instances.some(({ isNotReady }) => isNotReady);
  const room = Math.min(budget, ALL_WORKLOAD_LISTS / Object.keys(cautions).length);
  return [
    ...cautionKindSchema.options.map((kind) => {
      const workloads = cautions[kind]?.map((name) => clip(name, 70));
      return workloads ? CAUTIONS[kind](listWithin(workloads, room)) : '';
    }),
    isAnyWrittenOff
      ? '⚠️ A node that is still not Ready is terminated whatever runs on it. A budget holds that up for a minute at most.'
      : '',
    newNodesFrom.length ? `The pods need new nodes, which ${listFew(newNodesFrom)} should start.` : '',
    budgets.count ? `Budgets that will slow it: ${sampled(budgets, limit)}.` : '',
    emptyDir.count ? `⚠️ Pods that lose their emptyDir data: ${sampled(emptyDir, limit)}.` : '',
    willRebalance
      ? '⚠️ This leaves the zones uneven, so AWS will rebalance them by replacing other nodes, undrained.'
      : '',
  ];
}

function emptySlotsLine({ emptySlots, instances }: NodeChoice): string {
  if (!emptySlots) return '';
  const dropped = plural(emptySlots, 'empty slot');
  return instances.length ? `First drops ${dropped}.` : `Drops ${dropped}. No node is drained or removed.`;
}

const hasRoomToday = (choice: NodeChoice) =>
  choice.instances.some(({ pods, isNotReady }) => pods > 0 && !isNotReady) &&
  !choice.newNodesFrom.length &&
  !choice.cautions['after-termination'];

const asMarkup = (lines: string[]) => lines.filter(Boolean).map(escaped);

export const REPLACEMENT_TERMS =
  'One node goes at a time, and the next waits until its successor is Ready. No size changes.';

export function choiceLines(choice: NodeChoice): string[] {
  const { instances, gone, purpose } = choice;
  const verb = purpose === 'replace' ? '🔁 Drains and replaces' : '🔻 Drains and removes';
  const goes = `${verb} ${plural(instances.length, 'node')}, with ${plural(podsOf(choice), 'pod')} to move:`;
  return asMarkup([
    ...(instances.length ? [goes, ...nodeList(choice, NODE_LIST)] : []),
    emptySlotsLine(choice),
    gone.length ? `Already gone, and not replaced by another: ${listSome(gone.map(shortName), 5)}.` : '',
    hasRoomToday(choice) ? 'The other nodes likely have room for the pods.' : '',
    ...warnings(choice, 3, WORKLOAD_LIST),
  ]);
}

/** For one of several groups on a card. `budget` is how many characters each list of names may take. */
export function compactChoiceLines(choice: NodeChoice, budget = COMPACT_NODE_LIST): string[] {
  const { length } = choice.instances;
  const room = hasRoomToday(choice) ? ', for which the others likely have room' : '';
  const goes = `${choice.purpose === 'replace' ? '🔁 Replaces' : '🔻 Drains'} ${plural(length, 'node')} and ${plural(podsOf(choice), 'pod')}${room}:`;
  return asMarkup([
    ...(length ? [goes, ...nodeList(choice, budget)] : []),
    emptySlotsLine(choice),
    ...warnings(choice, 1, budget),
  ]);
}
