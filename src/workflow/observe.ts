// The AWS reads behind one step.
import type { Cluster } from '../core/cluster.ts';
import type { Reading } from '../core/group.ts';
import type { Change, Request, Run } from '../core/request/request.ts';
import { type Sight, UNCONFIGURED } from '../core/request/sight.ts';
import type { Context } from './ports.ts';

type Due = { change: Change; run: Run };

const unread = (problem: string): Reading => ({ kind: 'unreadable', problem, lasting: false });

export const actorOf = ({ requester, id }: Request) => ({ user: requester, request: id });

export async function observe(
  context: Context,
  cluster: Cluster | undefined,
  request: Request,
  due: Due[],
): Promise<Map<string, Sight>> {
  const { fleet, clock } = context;
  if (!cluster)
    return new Map(due.map(({ change }) => [change.group.arn, { at: clock.now(), reading: unread(UNCONFIGURED) }]));

  // An update is asked about before its group, so that a read after "Successful" is sure to be the later one.
  const asked = await Promise.all(
    due.map(async ({ change: { group }, run: { state, write } }) => {
      const updateId = state === 'accepted' && write?.confirmedAt === undefined ? write?.updateId : undefined;
      return updateId ? fleet.updateStatus(cluster, group, updateId) : undefined;
    }),
  );
  const at = clock.now();
  const worthReading = due.filter((_, index) => asked[index]?.kind !== 'running');
  const groups = worthReading.map(({ change }) => change.group);
  const readings = fleet.read(cluster, groups, actorOf(request));

  const sights = due.map(async (one, index) => {
    const { change, run } = one;
    const reading = (await readings)[worthReading.indexOf(one)] ?? unread('EKS is still updating it.');
    const isShort = reading.kind === 'found' && (reading.group.capacity?.inService ?? 0) < reading.group.sizes.desired;
    const since =
      run.state === 'applied' && isShort && run.note?.code !== 'launch-failed' ? run.write?.sentAt : undefined;
    const launchFailure = since === undefined ? undefined : await fleet.launchFailure(cluster, change.group, since);
    return [change.group.arn, { at, reading, update: asked[index], launchFailure }] as const;
  });
  return new Map(await Promise.all(sights));
}
