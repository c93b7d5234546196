import { withKubernetes } from '../kubernetes/on-stage.ts';

/** A cluster in which the bot may change NodePools. `patches` gives those that were no dry run. */
export async function withPools(stage, policy = {}) {
  const config = { kubernetes: 'read', nodePools: true, ...policy };
  const { model, traffic } = await withKubernetes(stage, config);
  return {
    model,
    traffic,
    patches: () =>
      traffic.calls.filter(({ action, url }) => action === 'patch nodepools' && !url.searchParams.has('dryRun')),
    restart: (changes = {}) => stage.start({ policy: { ...config, ...changes } }),
  };
}

/** The commands that an answer suggests. */
export const commandsIn = (text) => [...text.matchAll(/\/nodegroup (scale [^`\n]+)/g)].map(([, command]) => command);
