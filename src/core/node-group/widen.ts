// Corrects sizes that contradict a group's bounds, so that the refusal can suggest a command that works.
import { absoluteSizes, type TypedSizes } from '../command/command.ts';
import type { Group } from './group.ts';
import { leastMaxOf } from './plan.ts';

/** The words that introduce the suggested command, by refusal code. */
export const WIDENING_INTROS: Partial<Record<string, string>> = {
  'max-zero': 'Try',
  'min-above-max': 'To move both:',
  'desired-above-max': 'To raise both:',
  'desired-below-min': 'To lower both:',
};

/**
 * Returns the typed sizes, with min lowered or max raised just enough for every group. No bound moves the other way.
 */
export function withWidenedBounds(typed: TypedSizes, groups: Group[]): TypedSizes {
  const isZeroed = groups.some((group) => absoluteSizes(typed, group.sizes).max === 0 && leastMaxOf(group) > 0);
  const fixed = isZeroed && !Number.parseInt(typed.min ?? '0', 10) ? { desired: '0', ...typed } : { ...typed };
  const needs = groups.map((group) => {
    const asked = absoluteSizes(fixed, group.sizes);
    const { min = group.sizes.min, max = group.sizes.max } = asked;
    const anchor = asked.desired ?? asked.min ?? max;
    return { min, max, lowest: Math.min(min, anchor), highest: Math.max(anchor, leastMaxOf(group)), live: group.sizes };
  });
  if (needs.some(({ min, lowest }) => lowest < min)) fixed.min = String(Math.min(...needs.map(({ lowest }) => lowest)));
  if (needs.some(({ max, highest }) => highest > max)) {
    const max = Math.max(...needs.map(({ highest }) => highest));
    const wouldLower = needs.some((need) => need.max > max);
    fixed.max = wouldLower ? `+${Math.max(...needs.map(({ highest, live }) => highest - live.max))}` : String(max);
  }
  return fixed;
}
