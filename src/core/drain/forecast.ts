// What draining the chosen nodes would mean for their pods. The card shows all of it.

import { z } from 'zod';
import { budgetsCovering } from '../kubernetes/budgets.ts';
import type { DisruptionBudget, Pod } from '../kubernetes/objects.ts';
import { isAwaitedToFinish } from '../kubernetes/pods.ts';
import { groupBy } from '../lists.ts';
import { clip } from '../phrase.ts';
import type { Candidate } from './candidates.ts';
import type { findPlaces } from './places.ts';
import { type CautionKind, cautionKindSchema, fullName, workloadName } from './rules.ts';

const NAMES_KEPT = 5;

/** The first few names, and how many there are in all. */
const sampleSchema = z.object({ names: z.array(z.string()), count: z.number() });
export type Sample = z.infer<typeof sampleSchema>;

export const forecastSchema = z.object({
  /** The budgets that allow fewer evictions just now than the drain needs. */
  budgets: sampleSchema,
  /** The pods that lose the data of an emptyDir. */
  emptyDir: sampleSchema,
  /** The workloads that the card warns of, by the kind of warning. The drain disturbs no other workload in these ways. */
  cautions: z.partialRecord(cautionKindSchema, z.array(z.string())),
  /** The groups and NodePools that have to start nodes for the pods. */
  newNodesFrom: z.array(z.string()),
});
export type Forecast = z.infer<typeof forecastSchema>;

const distinct = (names: string[]) => [...new Set(names)].sort();

function sample(all: string[]): Sample {
  const names = distinct(all);
  return { names: names.slice(0, NAMES_KEPT).map((name) => clip(name, 70)), count: names.length };
}

export function forecastOf(
  going: Candidate[],
  places: ReturnType<typeof findPlaces>[],
  budgets: DisruptionBudget[],
): Forecast {
  const evicted = going.flatMap(({ pods }) => pods).filter((pod) => !isAwaitedToFinish(pod));
  const covered = groupBy(
    evicted.flatMap((pod) => budgetsCovering(pod, budgets)),
    (budget) => budget,
  );
  const cautions = [
    ...going.flatMap(({ verdicts }) => verdicts.filter((verdict) => verdict.kind !== 'cannot-go')),
    { caution: 'after-termination' as const, pods: places.flatMap(({ afterTermination }) => afterTermination) },
  ].filter(({ pods }) => pods.length);
  const byKind = [...groupBy(cautions, ({ caution }) => caution)];
  return {
    budgets: sample(
      [...covered].flatMap(([budget, { length }]) => (budget.disruptionsAllowed < length ? fullName(budget) : [])),
    ),
    emptyDir: sample(evicted.filter(({ hasEmptyDir }) => hasEmptyDir).map(fullName)),
    cautions: Object.fromEntries(
      byKind.map(([kind, all]) => [kind, distinct(all.flatMap(({ pods }) => pods.map(workloadName)))]),
    ),
    newNodesFrom: distinct(places.flatMap(({ newNodesFrom }) => newNodesFrom)),
  };
}

export const isAnnounced = (
  { cautions }: Pick<Forecast, 'cautions'>,
  kind: CautionKind,
  pod: Pick<Pod, 'namespace' | 'workload'>,
) => cautions[kind]?.includes(workloadName(pod)) ?? false;

/** Adds the cautions that the same card gave for other groups. */
export function withCautionsOf<Own extends Forecast>(own: Own, others: Forecast[]): Own {
  const cautions = cautionKindSchema.options.flatMap((kind) => {
    const names = distinct([own, ...others].flatMap((forecast) => forecast.cautions[kind] ?? []));
    return names.length ? [[kind, names]] : [];
  });
  return { ...own, cautions: Object.fromEntries(cautions) };
}

/** The workloads that would now lose a pod for a time in a way that the card did not say. A wait for a Job harms nothing. */
export const unannounced = (shown: Forecast, now: Forecast) =>
  (['only-ready', 'tolerates', 'after-termination'] as const).flatMap(
    (kind) => now.cautions[kind]?.filter((name) => !shown.cautions[kind]?.includes(name)) ?? [],
  );
