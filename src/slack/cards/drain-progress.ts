// What a card says about a drain that is under way, or has ended.

import type { ActiveDrain, Drain } from '../../core/drain/drain.ts';
import { type NamedInstance, shortName } from '../../core/drain/instance.ts';
import { stuckNodes } from '../../core/drain/uncordon.ts';
import { listSome, type Message, type Phrase, say } from '../../core/phrase.ts';
import { changedFields } from '../../core/plan.ts';
import { type Change, planOf } from '../../core/request/change.ts';
import { drainStepOf, drainStepsOf, nodeChoiceOf } from '../../core/scale-down/choose.ts';
import { plural } from '../../core/sizes.ts';
import { markup, type Style } from '../text.ts';

const names = (targets: NamedInstance[], limit = 5) => listSome(targets.map(shortName), limit);

/** A replacement has a drain for each node, and its card speaks of them as one. */
function totalsOf(change: Change) {
  const drains = drainStepsOf(change).flatMap(({ drain }) => drain ?? []);
  return {
    removed: drains.flatMap(({ removed }) => removed),
    gone: drains.flatMap(({ gone }) => gone),
    evictedPods: drains.reduce((sum, { evictedPods }) => sum + evictedPods, 0),
    waiting: drainStepsOf(change).filter(({ drain }) => !drain).length,
  };
}
type Totals = ReturnType<typeof totalsOf>;

type UnderWay = Extract<Drain, ActiveDrain>;

function activity(drain: UnderWay, { removed, gone, waiting }: Totals): Phrase {
  const done = removed.length + gone.length;
  switch (drain.state) {
    case 'cordoning':
      return say`⏳ Cordoning ${plural(drain.left.length, 'node')}.`;
    case 'evicting':
      return say`⏳ Draining ${names(drain.left.slice(0, 1))}, node ${done + 1} of ${done + drain.left.length + waiting}.`;
    case 'recovering':
      return drain.removed.length
        ? say`⏳ Terminated ${names(drain.removed.slice(-1))}.`
        : say`⏳ Something else removed ${names(drain.gone)}.`;
    case 'terminating': {
      const { target, answer } = drain.termination;
      return answer === 'unanswered'
        ? say`❔ The termination of ${shortName(target)} got no answer. I am checking the group, and never send one twice.`
        : say`⏳ Terminating ${shortName(target)}, which is drained.`;
    }
  }
}

function underWay(drain: UnderWay, totals: Totals): Phrase[] {
  const why = drain.state === 'terminating' && drain.why;
  return [
    activity(drain, totals),
    drain.waiting ? say`Waiting: ${drain.waiting.text}` : [],
    why ? say`Stopping, once this termination is settled. ${why.text}` : [],
    totals.removed.length ? say`Removed so far: ${names(totals.removed)}.` : [],
  ];
}

function cordonsLeft(drain: Exclude<Drain, UnderWay>): Phrase {
  if (drain.state === 'uncordoning') return say`⏳ Uncordoning the nodes that stay.`;
  const stuck = stuckNodes(drain).map((node) => shortName({ id: node, node }));
  const then = drain.state === 'ended' ? 'I have given up' : 'I keep trying';
  return stuck.length
    ? say`⚠️ I could not uncordon ${listSome(stuck, 5)}. ${then}, and the thread has the kubectl command.`
    : [];
}

function ended(drain: Exclude<Drain, UnderWay>, { removed, gone, evictedPods }: Totals, note?: Message): Phrase[] {
  const { unsure, why, isReached } = drain;
  const isCutShort = !isReached || note?.code === 'stopped';
  const none = unsure || isReached ? [] : say`I removed no node.`;
  return [
    why && !note ? say`${isReached ? '' : 'The drain stopped. '}${why.text}` : [],
    removed.length ? say`Drained and removed ${plural(removed.length, 'node')}: ${names(removed, 20)}.` : none,
    isCutShort || (!removed.length && evictedPods) ? say`${plural(evictedPods, 'pod')} had been moved.` : [],
    gone.length && why?.code !== 'none-left' ? say`Something else removed ${names(gone)}.` : [],
    unsure
      ? say`❓ ${shortName(unsure)} was drained, and its termination is unconfirmed. Check ${unsure.id} in AWS.`
      : [],
    cordonsLeft(drain),
  ];
}

/** Lines of mrkdwn. `note` is the change's own reason for ending, which the card gives already. */
export function drainLines(change: Change, style: Style, note?: Message): string[] {
  const drain = drainStepOf(change)?.drain;
  const phrases = !drain
    ? []
    : 'left' in drain
      ? underWay(drain, totalsOf(change))
      : ended(drain, totalsOf(change), note);
  return phrases.filter(({ length }) => length).map((phrase) => markup(phrase, style));
}

/** What to say in place of "Applied" about a drain that did all it had to. Undefined if the usual words are true. */
export function drainVerdict(change: Change): string | undefined {
  const choice = nodeChoiceOf(change);
  const { removed } = totalsOf(change);
  if (choice?.purpose === 'replace')
    return removed.length ? '✅ Replaced. Every new node is Ready.' : '➖ Nothing was left to replace.';
  if (!choice || removed.length >= choice.instances.length) return undefined;
  const share = removed.length ? `${removed.length} of the ${choice.instances.length} nodes` : 'no node';
  const fell = `Something else lowered desired, so I removed ${share}.`;
  return changedFields(planOf(change)).length ? `☑️ Finished. ${fell}` : `➖ Nothing was left to do. ${fell}`;
}
