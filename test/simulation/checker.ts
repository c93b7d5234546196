// Holds what AWS and Kubernetes received, and what Slack showed, to the promises.
import { cardsKept } from './checks/cards.ts';
import { drainsKept } from './checks/drains.ts';
import { progressKept } from './checks/progress.ts';
import { watchKept } from './checks/watches.ts';
import { writesKept } from './checks/writes.ts';

export async function check(world, isQuiet) {
  for (const group of world.groups) group.live;
  const findings = [...writesKept(world), ...drainsKept(world), ...cardsKept(world), ...watchKept(world)];
  for await (const finding of progressKept(world, isQuiet)) findings.push(finding);
  const distinct = [...new Map(findings.map((finding) => [finding.what, finding])).values()];
  return { violations: distinct.filter(({ race }) => !race), races: distinct.filter(({ race }) => race) };
}
