import { test as base, expect, inject } from 'vitest';
import { Stage } from './stage.ts';

export { expect };

const staged = base.extend({
  /** Opens a stage that is closed after the test. The test fails if Slack would have rejected any message. */
  open: async ({ task: _ }, use) => {
    const stages = [];
    await use(async ({ redisUrl = inject('redisUrl'), ...options } = {}) => {
      stages.push(await Stage.open(redisUrl, options));
      return stages.at(-1);
    });
    for (const stage of stages) await stage.close();
    expect(stages.flatMap(({ workspace }) => workspace.breaches)).toEqual([]);
  },
  /** A stage on which no bot runs yet. */
  empty: async ({ open }, use) => use(await open()),
  /** A stage on which the bot runs with the default policy. */
  stage: async ({ empty }, use) => {
    await empty.start();
    await use(empty);
  },
});

/** Each test has a stage of its own, so they run side by side. */
export const test = staged.concurrent;
