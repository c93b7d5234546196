import type { Node } from '../kubernetes/objects.ts';
import { say } from '../phrase.ts';
import type { AuditDraft } from '../transition.ts';
import { type ActiveDrain, activeFieldsOf, type Cordon, type Drain } from './drain.ts';
import {
  type AnswerTo,
  type DrainInput,
  type DrainTransition,
  MAY_LAND_FOR,
  SEND_WITHIN,
  withEventsFirst,
} from './input.ts';
import { auditDetailsOf, nodeOf } from './instance.ts';
import { nextPollAt, retryLater, unreadableMessage } from './pace.ts';
import { stopWithReason } from './stop.ts';

/** Records the cordons that were in doubt and are now known to have landed. */
export function confirmCordons(cordons: Cordon[], hasLanded: (cordon: Cordon) => boolean) {
  const landed = cordons.filter((cordon) => cordon.state === 'sent' && hasLanded(cordon));
  return {
    cordons: cordons.map(
      (cordon): Cordon => (landed.includes(cordon) ? { ...cordon, state: 'held', doubt: undefined } : cordon),
    ),
    events: landed.map((cordon): AuditDraft => ({ event: 'cordoned', ...auditDetailsOf(cordon) })),
  };
}

export const isCordonKnown = ({ cordons }: ActiveDrain, node: Node) =>
  cordons.some((cordon) => cordon.node === node.name && cordon.state !== 'sent');

/** Cordons those of the named nodes that are not known to be. With none to do, the evictions are next. */
export function cordonNodes(drain: ActiveDrain, nodes: Node[], at: number, input: DrainInput): DrainTransition {
  const open = drain.left.flatMap((target) => {
    const node = nodeOf(nodes, target);
    return node && !target.isLeaving && !isCordonKnown(drain, node) ? [{ id: target.id, node }] : [];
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
    ...activeFieldsOf(drain),
    attempt,
    left: drain.left.map((target) => ({ ...target, node: nodeOf(nodes, target)?.name ?? target.node })),
    cordons: [...drain.cordons.filter(({ node }) => !cordons.some((cordon) => cordon.node === node)), ...cordons],
  };
  const effects = open
    .filter(({ node }) => !isForeign(node))
    .map(({ id, node }) => ({ kind: 'cordon' as const, attempt, deadline, instance: id, node }));
  if (effects.length) return { state: { ...next, state: 'cordoning', dueAt: nextPollAt(drain, input) }, effects };
  const fresh = { waiting: undefined, failingSince: undefined, dueAt: input.now };
  return { state: { ...next, ...fresh, state: 'evicting', asked: [] } };
}

export function takeCordons(before: Drain, answers: AnswerTo<'cordon'>[], input: DrainInput): DrainTransition {
  const { now } = input;
  // Even a conflict leaves the doubt: what changed the node may be an earlier attempt of this same cordon.
  const { cordons, events } = confirmCordons(before.cordons, ({ node }) =>
    answers.some(({ effect, answer }) => effect.node.name === node && answer.kind === 'patched'),
  );
  const drain = { ...before, cordons };
  if (drain.state !== 'cordoning') return { state: drain, events };

  const [failure] = answers.flatMap(({ answer }) => (answer.kind === 'unreadable' ? [answer] : []));
  if (failure?.cause === 'forbidden') {
    return withEventsFirst(
      events,
      stopWithReason(drain, { code: 'forbidden', text: say`I could not cordon. ${failure.problem}` }, now),
    );
  }
  if (failure) return { state: retryLater(drain, unreadableMessage(failure.problem), input), events };
  return { state: events.length ? { ...drain, progressAt: now, dueAt: now } : drain, events };
}
