import { defineConfig } from 'vitest/config';

const PAGE = 'test/sandbox/page.test.ts';
const MOTO = 'test/moto/*.test.ts';
const KUBERNETES = 'test/kubernetes/real/*.test.ts';
/** These change what a whole process shares: a codec, the timers or the environment. */
const ISOLATED = ['test/simulation/*.test.ts', 'test/aws/read-queues.test.ts', 'test/kubernetes/adapter.test.ts'];
const globalSetup = 'test/support/global-setup.ts';

export default defineConfig({
  test: {
    // Most tests wait on sockets and timers, not on a core.
    maxWorkers: 3,
    maxConcurrency: 6,
    testTimeout: 90_000,
    hookTimeout: 60_000,
    env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
    projects: [
      {
        extends: true,
        test: {
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: [PAGE, MOTO, KUBERNETES, ...ISOLATED],
          globalSetup,
          // Loading the bot afresh for each file takes a third of the suite's processor time, and starves the tests beside it.
          isolate: false,
        },
      },
      { extends: true, test: { name: 'isolated', include: ISOLATED, globalSetup } },
      { extends: true, test: { name: 'page', include: [PAGE] } },
      { extends: true, test: { name: 'moto', include: [MOTO], globalSetup } },
      {
        extends: true,
        test: {
          name: 'kubernetes',
          include: [KUBERNETES],
          globalSetup: [globalSetup, 'test/support/install-kubernetes.ts'],
          // Each file has a control plane of its own, of about 400 MiB.
          fileParallelism: false,
          testTimeout: 300_000,
        },
      },
    ],
  },
});
