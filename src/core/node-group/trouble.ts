// What is wrong with a group. Every status and alert counts and sorts by this.

import type { Sizes } from '../sizes.ts';
import type { Group, Reading } from './group.ts';
import { currentFailure, type Shortage, shortBy } from './shortage.ts';

/** The kinds of trouble, worst first. */
export const TROUBLES = [
  'unreadable',
  'launch_failing',
  'short',
  'not_ready',
  'pods_waiting',
  'unhealthy',
  'at_max',
] as const;
export type Trouble = (typeof TROUBLES)[number];

/** An instance that is in service without a Ready Node. `name` is its Node's, and is missing if it never joined. */
export type NotReadyNode = { id: string; name?: string };

export type GroupCondition = {
  reading: Reading;
  shortage?: Shortage;
  /** These three are set only if Kubernetes was read. `cordoned` has the names of Nodes. */
  notReady?: NotReadyNode[];
  cordoned?: string[];
  waitingPods?: number;
  /** A sleeping group has no trouble. */
  isAsleep?: boolean;
};

/** A group of one fixed size is meant to be at its max. */
export const isAtMax = ({ min, desired, max }: Sizes) => min < max && desired >= max;

const isUnhealthy = ({ status, health }: Group) => health.length > 0 || /^DEGRADED$|FAILED$/.test(status);

/** Returns the group's troubles, worst first. */
export function troublesOf({ reading, shortage, notReady, waitingPods, isAsleep }: GroupCondition): Trouble[] {
  if (reading.kind !== 'found') return ['unreadable'];
  if (isAsleep) return [];
  const { group } = reading;
  const has: Record<Trouble, unknown> = {
    unreadable: false,
    launch_failing: shortBy(group) && currentFailure(group, shortage),
    short: shortBy(group),
    not_ready: notReady?.length,
    pods_waiting: waitingPods,
    unhealthy: isUnhealthy(group),
    at_max: isAtMax(group.sizes),
  };
  return TROUBLES.filter((trouble) => has[trouble]);
}

/** Lower is worse. */
export const rankOf = (worst?: Trouble) => (worst ? TROUBLES.indexOf(worst) : TROUBLES.length);

const usage = ({ reading }: GroupCondition) => {
  const sizes = reading.kind === 'found' ? reading.group.sizes : undefined;
  return sizes && sizes.min < sizes.max ? sizes.desired / sizes.max : 0;
};

/** Sorts groups by their worst trouble, then by how close desired is to max. */
export const byTrouble = (a: GroupCondition, b: GroupCondition) =>
  rankOf(troublesOf(a)[0]) - rankOf(troublesOf(b)[0]) || usage(b) - usage(a);

/** Each group counts once, for its worst trouble. */
export function countTroubles(conditions: GroupCondition[]): [Trouble, number][] {
  const worst = conditions.map((condition) => troublesOf(condition)[0]);
  return TROUBLES.flatMap((trouble) => {
    const { length } = worst.filter((one) => one === trouble);
    return length ? [[trouble, length]] : [];
  });
}
