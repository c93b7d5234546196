// The step of a replacement that waits until AWS has started a new node, and that node is Ready.
import { z } from 'zod';
import { isInDesired } from '../drain/candidates.ts';
import { launchProblem } from '../drain/check.ts';
import { listFew, nodeOf } from '../drain/instance.ts';
import { unreadableMessage } from '../drain/pace.ts';
import { backOff, formatDuration, NEVER, SECOND } from '../duration.ts';
import type { Group } from '../node-group/group.ts';
import { type Message, messageSchema, say } from '../phrase.ts';
import { type Observation, sameGroup } from '../resource/resource.ts';
import type { StepEnd, StepKind, StepTransition } from './step.ts';

const LONGEST_PAUSE = 5 * SECOND;

export const waitForNodeStepSchema = z.object({
  kind: z.literal('wait-for-node'),
  /** The instances that had no Ready Node when the change began. They are not waited for. */
  alreadyDown: z.array(z.string()),
  /** Set while the step is running. */
  wait: z.object({ since: z.number(), dueAt: z.number(), note: messageSchema.optional() }).optional(),
});
export type WaitForNodeStep = z.infer<typeof waitForNodeStepSchema>;

/** Returns undefined once desired is filled and every new instance has a Ready Node. */
function whatIsMissing(
  { alreadyDown }: WaitForNodeStep,
  group: Group,
  nodes: Observation['nodes'],
): Message | undefined {
  if (nodes?.kind !== 'read') return unreadableMessage(nodes?.problem ?? 'I could not read Kubernetes.');
  const instances = group.instances.filter(isInDesired);
  if (instances.length < group.sizes.desired) return { code: 'short', text: say`AWS has yet to start it.` };
  const starting = instances.filter(
    (instance) => !alreadyDown.includes(instance.id) && !nodeOf(nodes.value, instance)?.isReady,
  );
  return starting.length
    ? {
        code: 'not-joined',
        text: say`${listFew(starting.map(({ id }) => id))} ${starting.length > 1 ? 'are' : 'is'} not Ready yet.`,
      }
    : undefined;
}

const endStep = (step: WaitForNodeStep, end: StepEnd): StepTransition<WaitForNodeStep, never> => ({
  state: { ...step, wait: undefined },
  end,
});

export const WAIT_FOR_NODE_STEP: StepKind<
  WaitForNodeStep,
  { resource: true; count: true },
  Observation,
  never,
  unknown
> = {
  dueAt: ({ wait }) => wait?.dueAt ?? NEVER,
  reads: () => ({ resource: true, count: true }),
  begin: (step, { now }) => ({ state: { ...step, wait: { since: now, dueAt: now + SECOND } } }),

  decide(step, { reading, nodes, shortage }, { resource, cluster, now }) {
    const { since = now } = step.wait ?? {};
    const timeoutMs = cluster?.policy.drainTimeoutMs ?? 0;
    const found = sameGroup(resource, reading);
    if ('why' in found && found.lasting) return endStep(step, { kind: 'failed', note: found.why });
    const group = 'resource' in found ? found.resource : undefined;
    const missing = 'why' in found ? found.why : whatIsMissing(step, found.resource, nodes);
    const isOverdue = now >= since + timeoutMs;
    const late: Message = {
      code: 'drain-timeout',
      text: say`I saw no new node become Ready within ${formatDuration(timeoutMs)}. ${missing?.text ?? ''}`,
    };
    // If the bot was down for that long, the approval is too old for the next node.
    if (!missing) return endStep(step, { kind: 'done', result: group?.sizes, note: isOverdue ? late : undefined });
    const why = (group && launchProblem(group, shortage)) ?? (isOverdue ? late : undefined);
    if (why) return endStep(step, { kind: 'failed', note: why, result: group?.sizes });
    return { state: { ...step, wait: { since, dueAt: backOff(since, now, LONGEST_PAUSE), note: missing } } };
  },

  takeAnswer: () => undefined,
  canStop: () => true,
  stop: (step, why, user) => ({
    ...endStep(step, { kind: 'failed', note: why }),
    events: [{ event: 'drain_stopped', user, code: why.code }],
  }),
};
