import { backOff, DAY, SECOND } from '../duration.ts';
import type { Node } from '../kubernetes/objects.ts';
import { say } from '../phrase.ts';
import type { AuditDraft, NoticeDraft } from '../transition.ts';
import { confirmCordons } from './cordon.ts';
import { type Cordon, commonFieldsOf, type Drain, type DrainIn, type EndingDrain } from './drain.ts';
import type { AnswerTo, DrainEffect, DrainInput, DrainObservation, DrainTransition } from './input.ts';
import { withEventsFirst } from './input.ts';
import { auditDetailsOf } from './instance.ts';

/** How long the lock waits for patches that meet conflicts or get no answer. */
const WITH_THE_LOCK = 10 * SECOND;
const GIVE_UP_AFTER = DAY;
/** Keeps a command within one of Slack's sections. */
const NODES_A_COMMAND = 40;

type UncordoningDrain = DrainIn<'uncordoning' | 'tidying'>;

const uncordoned = (cordon: Cordon): AuditDraft => ({ event: 'uncordoned', ...auditDetailsOf(cordon) });
const endingOf = (drain: EndingDrain): EndingDrain => {
  const { isReached, why, unsure, failingSince } = drain;
  return { ...commonFieldsOf(drain), isReached, why, unsure, failingSince };
};

/** The nodes that an uncordon has failed for. */
export const stuckNodes = (drain: Drain): string[] =>
  'isReached' in drain && drain.failingSince !== undefined
    ? drain.cordons.filter(({ state, goneBy }) => !goneBy || state === 'lifting').map(({ node }) => node)
    : [];

/** Uncordons the nodes that are annotated with this request's id, and drops the entries whose patch can no longer arrive. */
export function planUncordons(all: Cordon[], nodes: Node[], { attempt, at, request }: UncordonInput) {
  const nodeFor = (cordon: Cordon) => nodes.find(({ name }) => name === cordon.node);
  const { cordons: known, events } = confirmCordons(all, (cordon) => nodeFor(cordon)?.cordonedBy === request);
  const cordons: Cordon[] = [];
  const effects: DrainEffect[] = [];
  for (const cordon of known) {
    const node = nodeFor(cordon);
    if (!node) continue;
    if (node.cordonedBy === undefined && cordon.isLabelled && node.isExcludedByBot) {
      cordons.push({ ...cordon, state: 'lifting' });
      effects.push({ kind: 'uncordon', attempt, instance: cordon.id, node, isLabelOnly: true });
    } else if (node.cordonedBy !== request) {
      if (cordon.doubt?.version === node.version && at < cordon.doubt.until) cordons.push(cordon);
      else if (cordon.state === 'lifting' && !node.isCordoned) events.push(uncordoned(cordon));
    } else if (at < (cordon.goneBy ?? 0)) cordons.push(cordon);
    else {
      // Also where someone has uncordoned it: a mark left behind would pass their next cordon off as the bot's.
      cordons.push({ ...cordon, state: 'lifting' });
      effects.push({ kind: 'uncordon', attempt, instance: cordon.id, node });
    }
  }
  return { cordons, events, effects };
}
type UncordonInput = { attempt: number; at: number; request: string };

function commands(nodes: string[], lead: string, once: string): NoticeDraft[] {
  return Array.from({ length: Math.ceil(nodes.length / NODES_A_COMMAND) }, (_, index) => {
    const some = nodes.slice(index * NODES_A_COMMAND, (index + 1) * NODES_A_COMMAND);
    const text = say`${lead} ${{ literal: `kubectl uncordon ${some.join(' ')}` }}`;
    return { code: 'uncordon-failed', text, once: `${once}:${some[0]}` };
  });
}

function failed(drain: UncordoningDrain, problem: string, { now, name }: DrainInput): DrainTransition {
  const ending = { ...endingOf(drain), failingSince: drain.failingSince ?? now };
  const state: Drain = { ...ending, state: 'tidying', since: drain.since, dueAt: backOff(ending.failingSince, now) };
  const nodes = stuckNodes(state);
  if (now >= ending.failingSince + GIVE_UP_AFTER) {
    const lead = `I have given up uncordoning nodes of ${name}. ${problem} Run:`;
    return { state: { ...ending, state: 'ended' }, notices: commands(nodes, lead, 'uncordon-given-up') };
  }
  const lead = `I could not uncordon nodes of ${name}, and will keep trying. ${problem} To do it now:`;
  return { state, notices: drain.failingSince === undefined ? commands(nodes, lead, 'uncordon-failed') : [] };
}

/** With no uncordon under way: either nothing is left, or only cordons to look out for. */
function afterUncordons(drain: UncordoningDrain, now: number): DrainTransition {
  const ending = { ...endingOf(drain), failingSince: undefined };
  if (!drain.cordons.length) return { state: { ...ending, state: 'ended' } };
  return { state: { ...ending, state: 'tidying', since: drain.since, dueAt: backOff(drain.since, now) } };
}

export function uncordonNodes(
  drain: UncordoningDrain,
  { nodes, at }: DrainObservation,
  input: DrainInput,
): DrainTransition {
  const { now, request } = input;
  if (!nodes) return { state: drain };
  if (nodes.kind === 'unreadable') return failed(drain, nodes.problem, input);

  const attempt = drain.attempt + 1;
  const { cordons, events, effects } = planUncordons(drain.cordons, nodes.value, { attempt, at, request });
  const next = { ...drain, attempt, cordons };
  if (!effects.length) return withEventsFirst(events, afterUncordons(next, now));
  const isRepeat = drain.cordons.some(({ state }) => state === 'lifting');
  if (isRepeat && drain.state === 'tidying') {
    return { ...withEventsFirst(events, failed(next, 'Kubernetes has not taken the change.', input)), effects };
  }
  // One more try before the thread is alarmed: the last may only have died with its replica.
  const state = isRepeat && now >= drain.since + WITH_THE_LOCK ? 'tidying' : drain.state;
  return { state: { ...next, state, dueAt: now + SECOND }, events, effects };
}

export function takeUncordons(before: Drain, answers: AnswerTo<'uncordon'>[], input: DrainInput): DrainTransition {
  const answerFor = ({ node }: Cordon) => answers.find(({ effect }) => effect.node.name === node);
  const done = before.cordons.filter((cordon) => ['patched', 'gone'].includes(answerFor(cordon)?.answer.kind ?? ''));
  const events = done
    .filter((cordon) => answerFor(cordon)?.answer.kind === 'patched' && answerFor(cordon)?.effect.node.isCordoned)
    .filter((cordon) => !answerFor(cordon)?.effect.isLabelOnly)
    .map(uncordoned);
  const drain = { ...before, cordons: before.cordons.filter((cordon) => !done.includes(cordon)) };
  if (drain.state !== 'uncordoning' && drain.state !== 'tidying') return { state: drain, events };

  const [failure] = answers.flatMap(({ answer }) => (answer.kind === 'unreadable' ? [answer] : []));
  if (failure) return withEventsFirst(events, failed(drain, failure.problem, input));
  const isUnderWay = drain.cordons.some(({ state }) => state === 'lifting');
  return withEventsFirst(events, isUnderWay ? { state: drain } : afterUncordons(drain, input.now));
}
