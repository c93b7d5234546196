import type { Node } from '../kubernetes/objects.ts';
import { say } from '../phrase.ts';
import type { Occurrence } from '../transition.ts';
import { type Cordon, type Course, courseOf, type Drain } from './drain.ts';
import { nextLook, retrying, trouble } from './pace.ts';
import { type AnswerTo, after, type Circumstances, MAY_LAND_FOR, SEND_WITHIN, type Step } from './step.ts';
import { stop } from './stop.ts';
import { audited, nodeOf } from './target.ts';

/** Records the cordons that were in doubt and are now known to have landed. */
export function confirmed(cordons: Cordon[], hasLanded: (cordon: Cordon) => boolean) {
  const landed = cordons.filter((cordon) => cordon.state === 'sent' && hasLanded(cordon));
  return {
    cordons: cordons.map(
      (cordon): Cordon => (landed.includes(cordon) ? { ...cordon, state: 'held', doubt: undefined } : cordon),
    ),
    events: landed.map((cordon): Occurrence => ({ event: 'cordoned', ...audited(cordon) })),
  };
}

export const isCordonKnown = ({ cordons }: Course, node: Node) =>
  cordons.some((cordon) => cordon.node === node.name && cordon.state !== 'sent');

/** Cordons those of the named nodes that are not known to be. With none to do, the evictions are next. */
export function cordonNodes(drain: Course, nodes: Node[], at: number, circumstances: Circumstances): Step {
  const open = drain.left.flatMap((target) => {
    const node = nodeOf(nodes, target);
    return node && !isCordonKnown(drain, node) ? [{ id: target.id, node }] : [];
  });
  const isForeign = (node: Node) => node.isCordoned && node.cordonedBy === undefined;
  const [attempt, deadline] = [drain.attempt + 1, at + SEND_WITHIN];
  const cordons = open.map(
    ({ id, node }): Cordon =>
      isForeign(node)
        ? { id, node: node.name, state: 'foreign' }
        : { id, node: node.name, state: 'sent', doubt: { version: node.version, until: deadline + MAY_LAND_FOR } },
  );
  const next = {
    ...courseOf(drain),
    attempt,
    left: drain.left.map((target) => ({ ...target, node: nodeOf(nodes, target)?.name ?? target.node })),
    cordons: [...drain.cordons.filter(({ node }) => !cordons.some((cordon) => cordon.node === node)), ...cordons],
  };
  const effects = open
    .filter(({ node }) => !isForeign(node))
    .map(({ id, node }) => ({ kind: 'cordon' as const, attempt, deadline, instance: id, node }));
  if (effects.length) return { state: { ...next, state: 'cordoning', dueAt: nextLook(drain, circumstances) }, effects };
  const fresh = { waiting: undefined, failingSince: undefined, dueAt: circumstances.now };
  return { state: { ...next, ...fresh, state: 'evicting', asked: [] } };
}

export function takeCordons(before: Drain, answers: AnswerTo<'cordon'>[], circumstances: Circumstances): Step {
  const { now } = circumstances;
  // Even a conflict leaves the doubt: what changed the node may be an earlier attempt of this same cordon.
  const { cordons, events } = confirmed(before.cordons, ({ node }) =>
    answers.some(({ effect, answer }) => effect.node.name === node && answer.kind === 'patched'),
  );
  const drain = { ...before, cordons };
  if (drain.state !== 'cordoning') return { state: drain, events };

  const [failure] = answers.flatMap(({ answer }) => (answer.kind === 'unreadable' ? [answer] : []));
  if (failure?.cause === 'forbidden') {
    return after(events, stop(drain, { code: 'forbidden', text: say`I could not cordon. ${failure.problem}` }, now));
  }
  if (failure) return { state: retrying(drain, trouble(failure.problem), circumstances), events };
  return { state: events.length ? { ...drain, progressAt: now, dueAt: now } : drain, events };
}
