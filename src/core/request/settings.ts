// Which of the bot's requests last set each size of a group. It tells the bot's own doing from someone else's.
import { mayHaveLanded, writeOf } from '../attempt/attempt.ts';
import type { Setting, Settings } from '../attempt/observation.ts';
import { say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import type { Field } from '../sizes.ts';
import { cardOf, changeTo, planOf, type Request } from './request.ts';

function settingsBy(request: Request, arn: string): [Field, Setting][] {
  const change = changeTo(request, arn);
  if (!change) return [];
  const { attempt, restore } = change;
  const setting = (field: Field, value: number, at: number, isRestore: boolean): [Field, Setting] => {
    const by = say`${isRestore ? 'the timer of ' : ''}${{ person: request.requester }}'s request: ${cardOf(request)}`;
    return [field, { request: request.id, value, at, isRestore, by }];
  };
  // A write that is on its way may show before its answer does.
  const isOut = (state?: string) => state === 'sending' || state === 'accepted';
  const plan = planOf(change);
  const own = mayHaveLanded(attempt) || isOut(attempt.state) ? changedFields(plan) : [];
  const restoring = isOut(restore?.attempt?.state) ? writeOf(restore?.attempt) : undefined;
  return [
    ...own.map((field) => setting(field, plan.after[field], writeOf(attempt)?.sentAt ?? attempt.since, false)),
    ...(restore?.closed ?? []).flatMap(({ field, value, outcome, at }) =>
      outcome === 'restored' ? [setting(field, value, at ?? restore?.attempt?.since ?? attempt.since, true)] : [],
    ),
    ...(restoring
      ? changedFields(restoring.plan).map((field) =>
          setting(field, restoring.plan.after[field], restoring.sentAt, true),
        )
      : []),
  ];
}

export const settingsOn = (requests: Request[], arn: string): Settings =>
  Object.fromEntries(requests.flatMap((request) => settingsBy(request, arn)).sort(([, a], [, b]) => a.at - b.at));
