import fc from 'fast-check';
import { expect, test } from 'vitest';
import { absoluteSizes } from '../../src/core/command/command.ts';
import { planChange } from '../../src/core/node-group/plan.ts';
import { withWidenedBounds } from '../../src/core/node-group/widen.ts';
import { formatSizes } from '../../src/core/sizes.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { groupAt } from '../support/groups.ts';

test.for([
  ['2/4/8', undefined, { max: 9 }, '2/4/9', { max: 9 }, 0],
  ['2/4/8', undefined, { max: 3, min: 2 }, '2/3/3', { max: 3 }, 1],
  ['2/4/8', '2/4/8', { max: 3 }, '2/3/3', { max: 3, desired: 3 }, 1],
  ['1/1/2', undefined, { min: 3, max: 4 }, '3/3/4', { min: 3, max: 4 }, 0],
  ['1/1/2', '1/1/2', { min: 3, max: 4 }, '3/3/4', { min: 3, desired: 3, max: 4 }, 0],
  ['2/4/8', '2/4/8', { min: 0 }, '0/4/8', { min: 0 }, 0],
  ['2/7/8', '1/3/8', { max: 9 }, '2/7/9', { min: 2, desired: 7, max: 9 }, 0],
  ['2/4/8', undefined, { desired: 4, max: 9 }, '2/4/9', { desired: 4, max: 9 }, 0],
  ['0/4/8', undefined, { max: 0 }, '0/0/0', { max: 0 }, 4],
])('%s (EKS has %s) with %o becomes %s', ([sizes, copy, asked, after, write, removed]) => {
  const { plan } = planChange(groupAt(sizes, { copy }), asked);
  expect([formatSizes(plan.after), plan.write, plan.removed]).toEqual([after, write, removed]);
});

const typed = (sizes) => Object.fromEntries(Object.entries(sizes).map(([field, size]) => [field, String(size)]));

test.for([
  [{ min: 9 }, 'min-above-max', { min: 9, max: 9 }],
  [{ max: 1 }, 'min-above-max', { min: 1, max: 1 }],
  [{ desired: 9 }, 'desired-above-max', { desired: 9, max: 9 }],
  [{ desired: 0 }, 'desired-below-min', { min: 0, desired: 0 }],
  [{ min: 0, max: 0 }, 'max-zero', { min: 0, desired: 0, max: 1 }],
])('%o on a managed 2/4/8 is refused as %s, and mended to %o', ([asked, code, mended]) => {
  const group = groupAt('2/4/8', { copy: '2/4/8' });
  expect(planChange(group, asked).refusal.code).toBe(code);
  expect(withWidenedBounds(typed(asked), [group])).toEqual(typed(mended));
});

test('a size below 0 is refused', () => {
  expect(planChange(groupAt('2/4/8'), { max: -1 }).refusal).toMatchObject({ code: 'negative-size', field: 'max' });
});

const size = fc.nat(12);
const anySizes = fc
  .tuple(size, size, fc.integer({ min: 1, max: 12 }))
  .map((sizes) => sizes.sort((a, b) => a - b))
  .map(([min, desired, max]) => ({ min, desired, max }));
const anyAsked = fc.record({ min: size, desired: size, max: size }, { requiredKeys: [] });
const anyEks = fc.option(
  fc.record({ copy: anySizes, validatesAgainst: fc.constantFrom('copy', 'asg'), pushesOldCopy: fc.boolean() }),
);
const SEEDED = { seed: 1, numRuns: 5000 };

test('what AWS makes of the write is what the card showed, and desired moves only if asked or forced', () => {
  const property = fc.property(anySizes, anyAsked, anyEks, (live, asked, eks) => {
    const planned = planChange(groupAt(live, { copy: eks?.copy }), asked);
    fc.pre(planned.kind === 'change');
    const cloud = new Cloud(() => 0, { ...eks, updateMs: 0 });
    const group = cloud[eks ? 'managedGroup' : 'selfManagedGroup']('prod/web', formatSizes(eks?.copy ?? live));
    group.edit(live);
    group[eks ? 'updateConfig' : 'update'](planned.plan.write);

    const result = group.live;
    expect(result).toEqual(planned.plan.after);
    expect(result).toMatchObject({ min: live.min, max: live.max, ...asked });
    expect(planned.plan.removed).toBe(Math.max(live.desired - result.desired, 0));
    if (asked.desired === undefined)
      expect(result.desired).toBe([result.min, live.desired, result.max].sort((a, b) => a - b)[1]);
  });
  fc.assert(property, SEEDED);
});

test('the command that a refusal offers is never refused itself', () => {
  const property = fc.property(anySizes, anyAsked, fc.boolean(), (live, asked, isManaged) => {
    const group = groupAt(live, { copy: isManaged ? live : undefined });
    const planned = planChange(group, asked);
    fc.pre(planned.kind === 'refused');
    expect(planChange(group, absoluteSizes(withWidenedBounds(typed(asked), [group]), live)).kind).not.toBe('refused');
  });
  fc.assert(property, SEEDED);
});
