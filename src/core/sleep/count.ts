// After a wake is written, the group's nodes are counted until they are there.
import { countNodes, hasNodes } from '../drivers/node-group/capacity.ts';
import { backOff, DAY } from '../duration.ts';
import { title } from '../names.ts';
import type { Group } from '../node-group/group.ts';
import { cannotLaunch, causeOfShortage, shortBy } from '../node-group/shortage.ts';
import { type Message, say } from '../phrase.ts';
import { auditReason } from '../reasons.ts';
import type { CapacityCount } from '../resource/outcome.ts';
import { type Observation, sameGroup } from '../resource/resource.ts';
import type { Transition } from '../transition.ts';
import type { SleepGroup } from './sleep.ts';

/** The next sleep ends a count. This ends it in a cluster that has none within a day. */
const LONGEST_COUNT = DAY;
const NO_REMOVAL = { before: {}, after: {}, write: {}, removed: 0 };

function describeMissing(live: Group, count: CapacityCount, { shortage }: Observation, since: number): Message {
  const name = title(live.ref);
  if (!shortBy(live)) {
    const nodes = count.notReady ? ` Not Ready: ${count.notReady}.` : ' I cannot read Kubernetes.';
    return { code: 'not-joined', text: say`${name} has ${count.ready ?? 0} of ${count.desired} Ready.${nodes}` };
  }
  // A launch that failed before the wake says nothing about this one.
  const current = (shortage?.failure?.at ?? since) < since ? { ...shortage, failure: undefined } : shortage;
  return {
    code: cannotLaunch({ group: live, shortage: current }) ? 'launch-failed' : 'short',
    text: say`${name} has ${count.inService} of ${count.desired} in service. ${causeOfShortage(live, current)}`,
  };
}

/** `wakeAt` is when the wake became due. */
export function countGroup(
  group: SleepGroup,
  observation: Observation,
  wakeAt: number,
  now: number,
): Transition<SleepGroup> {
  const found = sameGroup(group.ref, observation.reading);
  const live = 'resource' in found ? found.resource : undefined;
  const count = live && countNodes(group.count, live, NO_REMOVAL, { observation });
  const missing = live && count && !hasNodes(count) ? describeMissing(live, count, observation, wakeAt) : undefined;
  const note = 'why' in found ? found.why : missing;
  const isGone = 'why' in found && found.why.code !== 'unreadable';
  if (note && !isGone && now < group.since + LONGEST_COUNT)
    return { state: { ...group, count, note, retryAt: backOff(group.since, now) } };
  return {
    state: { ...group, state: 'awake', count: undefined, note },
    events: [{ event: 'settled', inService: count?.inService, ...(note && auditReason(note)) }],
  };
}
