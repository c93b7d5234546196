// A drain in words: before approval, under way, and ended. Each function gives lines of mrkdwn.
import type { NodeChoice } from '../../core/drain/choice.ts';
import type { Drain, DrainIn } from '../../core/drain/drain.ts';
import type { Sample } from '../../core/drain/forecast.ts';
import { type NamedInstance, shortName } from '../../core/drain/instance.ts';
import { stuckNodes } from '../../core/drain/uncordon.ts';
import { listSome, type Phrase, say } from '../../core/phrase.ts';
import { plural } from '../../core/sizes.ts';
import { atMost, escaped, markup, type Style } from '../text.ts';

/** Characters for the list of nodes. With the warnings, a preview stays within about 2,500. */
const NODE_LIST = 1300;
const COMPACT_NODE_LIST = 120;

const names = (targets: NamedInstance[], limit = 5) => listSome(targets.map(shortName), limit);
const podsOf = ({ instances }: NodeChoice) => instances.reduce((sum, { pods }) => sum + pods, 0);
const andMore = (left: number) => `and ${left} more`;

function sampled({ names, count }: Sample, limit: number): string {
  const shown = names.slice(0, limit);
  return shown.join(', ') + (count > shown.length ? ` ${andMore(count - shown.length)}` : '');
}

/** The fullest wording that names every node. If none does, as many bare names as fit. */
function nodeList({ instances }: NodeChoice, budget: number): string[] {
  const pods = ({ node, pods }: NamedInstance) => (node ? plural(pods, 'pod') : 'no Node');
  const zones = [...new Set(instances.map(({ zone }) => zone))].sort();
  const inZone = (zone: string) => instances.filter((target) => target.zone === zone);
  const wordings = [
    instances.map((target) => `• ${shortName(target)} · ${target.zone} · ${pods(target)}`),
    zones.map((zone) => {
      const nodes = inZone(zone).map((target) => `${shortName(target)} (${pods(target)})`);
      return `• ${zone}: ${nodes.join(', ')}`;
    }),
  ];
  const fitting = wordings.find((lines) => lines.join('\n').length <= budget);
  const bare = instances.map((target) => `${shortName(target)},`);
  return fitting ?? [atMost(bare, budget, andMore).join(' ').replace(/,$/, '')];
}

function warnings({ budgets, emptyDir, noRoom, willRebalance }: NodeChoice, limit: number): string[] {
  return [
    budgets.count ? `Budgets that will slow it: ${sampled(budgets, limit)}.` : '',
    emptyDir.count ? `⚠️ Pods that lose their emptyDir data: ${sampled(emptyDir, limit)}.` : '',
    noRoom.count ? `⚠️ The other nodes likely have no room for ${sampled(noRoom, limit)}.` : '',
    willRebalance
      ? '⚠️ This leaves the zones uneven, so AWS will rebalance them by replacing other nodes, undrained.'
      : '',
  ];
}

function slots({ emptySlots, instances }: NodeChoice): string {
  if (!emptySlots) return '';
  const dropped = plural(emptySlots, 'empty slot');
  return instances.length ? `First drops ${dropped}.` : `Drops ${dropped}. No node is drained or removed.`;
}

const hasRoom = (choice: NodeChoice) => podsOf(choice) > 0 && !choice.noRoom.count;
const written = (lines: string[]) => lines.filter(Boolean).map(escaped);

export function choiceLines(choice: NodeChoice): string[] {
  const { instances, gone } = choice;
  const goes = `🔻 Drains and removes ${plural(instances.length, 'node')}, with ${plural(podsOf(choice), 'pod')} to move:`;
  return written([
    ...(instances.length ? [goes, ...nodeList(choice, NODE_LIST)] : []),
    slots(choice),
    gone.length ? `Already gone, and not replaced by another: ${names(gone)}.` : '',
    hasRoom(choice) ? 'The other nodes likely have room for the pods.' : '',
    ...warnings(choice, 3),
  ]);
}

/** For one of several groups on a card. `budget` is the characters that its nodes may take. */
export function compactChoiceLines(choice: NodeChoice, budget = COMPACT_NODE_LIST): string[] {
  const { length } = choice.instances;
  const room = hasRoom(choice) ? ', for which the others likely have room' : '';
  const goes = `🔻 Drains ${plural(length, 'node')} and ${plural(podsOf(choice), 'pod')}${room}:`;
  return written([...(length ? [goes, ...nodeList(choice, budget)] : []), slots(choice), ...warnings(choice, 1)]);
}

function activity(drain: DrainIn<'cordoning' | 'evicting' | 'terminating'>): Phrase {
  if (drain.state === 'cordoning') return say`⏳ Cordoning ${plural(drain.left.length, 'node')}.`;
  if (drain.state === 'evicting') {
    const done = drain.removed.length + drain.gone.length;
    return say`⏳ Draining ${names(drain.left.slice(0, 1))}, node ${done + 1} of ${done + drain.left.length}.`;
  }
  const { target, answer } = drain.termination;
  return answer === 'unanswered'
    ? say`❔ The termination of ${shortName(target)} got no answer. Reading the group back; it is never sent twice.`
    : say`⏳ Terminating ${shortName(target)}, which is drained.`;
}

function underWay(drain: DrainIn<'cordoning' | 'evicting' | 'terminating'>): Phrase[] {
  const why = drain.state === 'terminating' && drain.why;
  return [
    activity(drain),
    drain.waiting ? say`Waiting: ${drain.waiting.text}` : [],
    why ? say`Stopping, once this termination is settled. ${why.text}` : [],
    drain.removed.length ? say`Removed so far: ${names(drain.removed)}.` : [],
  ];
}

function cordonsLeft(drain: DrainIn<'uncordoning' | 'tidying' | 'ended'>): Phrase {
  if (drain.state === 'uncordoning') return say`⏳ Uncordoning the nodes that stay.`;
  const stuck = stuckNodes(drain);
  if (!stuck.length) return [];
  const which = listSome(
    stuck.map((node) => shortName({ id: node, node })),
    5,
  );
  const then = drain.state === 'ended' ? 'I have given up' : 'I keep trying';
  return say`⚠️ I could not uncordon ${which}. ${then}, and the thread has the kubectl command.`;
}

function ending(drain: DrainIn<'uncordoning' | 'tidying' | 'ended'>): Phrase[] {
  const { removed, gone, unsure, why, isReached } = drain;
  const none = unsure || isReached ? [] : say`I removed no node.`;
  return [
    why ? say`${isReached ? '' : 'The drain stopped. '}${why.text}` : [],
    removed.length ? say`Drained and removed ${plural(removed.length, 'node')}: ${names(removed, 20)}.` : none,
    gone.length && why?.code !== 'none-left' ? say`Left by another hand: ${names(gone)}.` : [],
    unsure
      ? say`❓ ${shortName(unsure)} was drained, and its termination is unconfirmed. Check ${unsure.id} in AWS.`
      : [],
    cordonsLeft(drain),
  ];
}

/** Progress and what it waits for, or how it ended. */
export function drainLines(drain: Drain, style: Style): string[] {
  const phrases = 'left' in drain ? underWay(drain) : ending(drain);
  return phrases.filter(({ length }) => length).map((phrase) => markup(phrase, style));
}
