// How the transitions of an attempt and of a restore become those of their change.
import type { Attempt, Subject } from '../attempt/attempt.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Restore } from '../restore/ledger.ts';
import type { Timer } from '../restore/report.ts';
import type { Transition } from '../transition.ts';
import { type Change, planOf, type Request } from './request.ts';

export const subjectOf = ({ group, told }: Change, now: number): Subject => ({ group, told, now });

export const timerOf = ({ requester, reason }: Request, change: Change, cluster?: Cluster): Timer => ({
  group: change.group,
  plan: planOf(change),
  told: change.told,
  cluster,
  requester,
  reason,
});

export const inAttempt = <Effect>(change: Change, next: Transition<Attempt, Effect>): Transition<Change, Effect> => ({
  ...next,
  state: { ...change, attempt: next.state },
});

export const inRestore = <Effect>(change: Change, next: Transition<Restore, Effect>): Transition<Change, Effect> => ({
  ...next,
  state: { ...change, restore: next.state },
});
