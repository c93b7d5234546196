// What a request makes of the answers to its writes, and of the Stop button.
import type { Circumstances } from '../approval/replan.ts';
import type { Attempt, AttemptIn, Write } from '../attempt/attempt.ts';
import { type Answer, causeOf, takeAnswer } from '../attempt/send.ts';
import { findCluster } from '../cluster/cluster.ts';
import type { DrainAnswer as DrainAnswered } from '../drain/input.ts';
import { takeDrainAnswers } from '../drain/reconcile.ts';
import { afterRemovalWrite, inDrain } from '../removal/course.ts';
import { drainOf } from '../removal/removal.ts';
import { canStop, passTurn, stopChange } from '../removal/turns.ts';
import { sequence, type Transition } from '../transition.ts';
import { awaitTurn } from './carry-out.ts';
import { inRestore, subjectOf, timerOf } from './change.ts';
import type { Effect } from './effect.ts';
import { finish } from './finish.ts';
import { type Change, changeTo, homeOf, type Request } from './request.ts';
import { afterWrite, drainCircumstances, thenHandOver } from './steps.ts';
import { ofChange } from './transition.ts';

type Known = Pick<Circumstances, 'config' | 'waiting' | 'now'>;
export type Answered = { arn: string } & ({ write: Write; answer: Answer } | { drain: DrainAnswered[] });

function answerChange(request: Request, change: Change, answered: Answered, known: Known): Transition<Change, Effect> {
  const { attempt, restore } = change;
  const { now } = known;
  if ('drain' in answered) {
    const drain = drainOf(change.removal);
    const next =
      drain && takeDrainAnswers(drain, answered.drain, drainCircumstances(request, change, { ...known, freezes: [] }));
    return next ? thenHandOver(request, change, inDrain(change, next, now), known) : { state: change };
  }
  const { write, answer } = answered;
  // An answer counts only for the very write that it answers.
  const isAwaited = (one?: Attempt): one is AttemptIn<'sending'> =>
    one?.state === 'sending' && one.write.deadline === write.deadline && one.write.sentAt === write.sentAt;
  if (restore && isAwaited(restore.attempt)) {
    const timer = timerOf(request, change, findCluster(known.config, homeOf(change)));
    return inRestore(
      change,
      afterWrite(restore, takeAnswer(restore.attempt, subjectOf(change, now), answer), timer, now, causeOf(answer)),
    );
  }
  if (!isAwaited(attempt)) return { state: change };
  const next = takeAnswer(attempt, subjectOf(change, now), answer);
  return thenHandOver(
    request,
    change,
    afterRemovalWrite(request, change, { ...next, state: awaitTurn(request, next.state) }, now),
    known,
  );
}

/** Changes each of `arns` in turn, and then the request as a whole. */
function each<T extends { arn: string }>(
  request: Request,
  items: T[],
  now: number,
  move: (request: Request, change: Change, item: T) => Transition<Change, Effect>,
) {
  const moveOne = (item: T) => (state: Request) => {
    const change = changeTo(state, item.arn);
    return change && ofChange(state, move(state, change, item));
  };
  return sequence<Request, Effect>(request, ...items.map(moveOne), (state) => passTurn(state, now), finish);
}

export const takeAnswers = (request: Request, answers: Answered[], known: Known) =>
  each(request, answers, known.now, (state, change, answered) => answerChange(state, change, answered, known));

/** The Stop button. */
export const stopDrains = (request: Request, user: string, known: Known) =>
  each(
    request,
    request.changes.filter(canStop).map(({ group }) => group),
    known.now,
    (state, change) => thenHandOver(state, change, stopChange(change, user, known.now), known),
  );
