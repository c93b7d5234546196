// The decisions of one turn at a cluster's sleep.
import { type AuditEvent, auditEvent } from '../audit.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Freeze } from '../freeze/freeze.ts';
import { title } from '../names.ts';
import type { GroupRef } from '../node-group/group.ts';
import { say } from '../phrase.ts';
import type { Observation } from '../resource/resource.ts';
import type { Tracks } from '../timeline/timeline.ts';
import type { Transition } from '../transition.ts';
import { readyAt } from '../write/attempt.ts';
import { awaitsAnswerTo, type WriteAnswer, type WriteEffect } from '../write/send.ts';
import { countGroup } from './count.ts';
import { followClock } from './night.ts';
import { withNotices } from './notices.ts';
import { groupDueAt, type Sleep, type SleepGroup, taskOf } from './sleep.ts';
import { summaryOf } from './summary.ts';
import { type Survey, takeSurvey } from './survey.ts';
import {
  confirmGroup,
  type GroupTransition,
  takeGroupAnswer,
  trySleep,
  tryWake,
  type WrittenEffect,
  waitFor,
} from './write.ts';

export type SleepTransition = Transition<Sleep, WriteEffect | WrittenEffect>;

/** `cluster` is missing if it has left the config. */
export type SleepInput = { cluster?: Cluster; now: number };

/** The maps go by group id. */
export type SleepObservation = { survey?: Survey; groups: Map<string, Observation>; freezes: Freeze[] };

function forEachGroup(sleep: Sleep, decide: (group: SleepGroup) => GroupTransition | undefined): SleepTransition {
  const decided = sleep.groups.map((group) => ({ group, next: decide(group) }));
  const events = decided.flatMap(({ group: { ref, sending }, next }) =>
    (next?.events ?? []).map((event) => ({
      group: ref.name,
      groupShortNames: ref.shortNames,
      groupArn: ref.id,
      authority: 'schedule' as const,
      verb: next?.state.sending ?? sending ?? 'wake',
      ...event,
    })),
  );
  return {
    state: { ...sleep, groups: decided.map(({ group, next }) => next?.state ?? group) },
    events,
    effects: decided.flatMap(({ next }) => next?.effects ?? []),
  };
}

/** Begins a try for each group that is due for a write. The commit of this state takes their locks. */
export function beginTries(sleep: Sleep, isLocked: (group: GroupRef) => boolean, now: number): SleepTransition {
  return forEachGroup(sleep, (group) => {
    const task = taskOf(sleep, group);
    if (group.attempt || (task !== 'sleep' && task !== 'wake') || group.retryAt > now) return undefined;
    const text = say`Another change to ${title(group.ref)} is under way.`;
    return {
      state: isLocked(group.ref) ? waitFor(group, { code: 'locked', text }, now) : { ...group, attempt: readyAt(now) },
    };
  });
}

/** The groups that have to be read now. */
export const dueGroups = (sleep: Sleep, now: number) =>
  sleep.groups.filter(
    (group) => (group.attempt || taskOf(sleep, group) === 'count') && groupDueAt(sleep, group) <= now,
  );

/** `timelines` has each group's tracks, by its id. */
export function reconcileSleep(
  stored: Sleep,
  { survey, groups, freezes }: SleepObservation,
  { cluster, now, timelines, newToken }: SleepInput & { timelines: Map<string, Tracks>; newToken(): string },
): SleepTransition {
  const current = followClock(stored, cluster, now);
  const isCurrent = survey?.forStage === current.night?.stage;
  const sleep = survey && isCurrent ? takeSurvey(current, survey, now) : current;
  const { night } = sleep;
  return forEachGroup(sleep, (group) => {
    const { attempt, ref } = group;
    const [observation, task] = [groups.get(ref.id), taskOf(sleep, group)];
    if (!observation || !cluster) return undefined;
    if (!attempt) return task === 'count' ? countGroup(group, observation, night?.endedAt ?? 0, now) : undefined;
    if (attempt.state !== 'ready') return confirmGroup(group, attempt, observation, now);
    const input = { sleep, cluster, observation, freezes, tracks: timelines.get(ref.id) ?? {}, token: newToken(), now };
    if (task === 'wake') return tryWake(group, attempt, input);
    if (task === 'sleep' && night && survey && isCurrent) return trySleep(group, attempt, { ...input, night, survey });
    // The cluster began to sleep or wake after this try took its lock.
    return { state: { ...group, attempt: undefined } };
  });
}

const hasNews = (before: Sleep, after: Sleep) =>
  after.outbox.length > 0 || JSON.stringify(summaryOf(after)) !== JSON.stringify(summaryOf(before));

export type SentWrite = WriteEffect & { answer: WriteAnswer };

export const takeSleepAnswers = (sleep: Sleep, sent: SentWrite[], now: number) =>
  forEachGroup(sleep, (group) => {
    const own = sent.find(({ resource }) => resource.id === group.ref.id);
    return own && awaitsAnswerTo(group.attempt, own.write)
      ? takeGroupAnswer(group, group.attempt, own.answer, now)
      : undefined;
  });

/** The one place where a decision becomes the next record and its audit lines. The clock may have more to add. */
export function applySleepTransition(
  stored: Sleep,
  { state, events = [] }: SleepTransition,
  { cluster, now }: SleepInput,
): { record: Sleep; events: AuditEvent[] } {
  const hasSlept = state.groups.some(({ saved }) => saved) && /^(asleep|waking)$/.test(state.night?.stage ?? '');
  const night = hasSlept && state.night ? { ...state.night, hasSlept } : state.night;
  const isReported = state.isReported && !hasNews(stored, state);
  const next = withNotices(followClock({ ...state, night, isReported }, cluster, now), cluster, now);
  return {
    record: { ...next, isReported: isReported && !hasNews(stored, next) },
    events: events.map(({ event, ...details }) => auditEvent(event, now, { cluster: next.cluster, ...details })),
  };
}
