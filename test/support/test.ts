import { test as base, expect, inject } from 'vitest';
import { Stage } from './stage.ts';

export { expect };

const staged = base.extend({
  /** Opens a stage that is closed after the test, which also fails if Slack would have rejected anything. */
  open: async ({ task: _ }, use) => {
    const stages = [];
    await use(async ({ redisUrl = inject('redisUrl'), ...options } = {}) => {
      stages.push(await Stage.open(redisUrl, options));
      return stages.at(-1);
    });
    for (const stage of stages) await stage.close();
    expect(stages.flatMap(({ workspace }) => workspace.breaches)).toEqual([]);
  },
  /** No bot runs on it yet. */
  empty: async ({ open }, use) => use(await open()),
  /** The bot runs on it, with the default policy. */
  stage: async ({ empty }, use) => {
    await empty.start();
    await use(empty);
  },
});

/** Each test has a stage of its own, so they run side by side. */
export const test = staged.concurrent;
