// Checks what AWS and Kubernetes received, and what Slack showed, against the promises in docs/guarantees.md.

import { checkCards } from './checks/cards.ts';
import { checkDrains } from './checks/drains.ts';
import { checkPools } from './checks/pools.ts';
import { checkProgress } from './checks/progress.ts';
import { checkSleeps } from './checks/sleeps.ts';
import { checkWatch } from './checks/watches.ts';
import { checkWrites } from './checks/writes.ts';

export async function check(world, isIdle) {
  for (const group of world.groups) group.live;
  const findings = [
    ...checkWrites(world),
    ...checkDrains(world),
    ...checkCards(world),
    ...checkWatch(world),
    ...checkSleeps(world),
    ...checkPools(world),
  ];
  for await (const finding of checkProgress(world, isIdle)) findings.push(finding);
  const distinct = [...new Map(findings.map((finding) => [finding.what, finding])).values()];
  return { violations: distinct.filter(({ race }) => !race), races: distinct.filter(({ race }) => race) };
}
