// The fleet port straight onto the sandbox's cloud, with an unreliable network between them.
import { SECOND } from '../../../src/core/duration.ts';
import { AwsError } from '../../../src/sandbox/aws/behaviour.ts';
import { SandboxNodegroup } from '../../../src/sandbox/aws/nodegroup.ts';
import { READ_TO_SEND_LIMIT } from '../checks/races.ts';

const READ_TIMEOUT = 8 * SECOND;
const STATES = { InService: 'in-service', Pending: 'launching', Terminating: 'leaving' };
const THROTTLED = { kind: 'deferred', code: 'Throttling', problem: 'Rate exceeded.' };
const NO_ANSWER = { kind: 'unanswered', code: 'Timeout', problem: 'No answer.' };

const kindOf = (group) => (group instanceof SandboxNodegroup ? 'managed' : 'self-managed');

function describe(group, cluster) {
  const { arn, name, asgName, machines, around, traits } = group;
  const ref = { id: arn, name, asgName, kind: kindOf(group), label: name, shortNames: [], cluster: cluster.alias };
  const count = (state) => machines.filter((machine) => machine.state === state).length;
  return {
    ref: { ...ref, unit: 'nodes', account: around.account, region: around.region, instanceTypes: [] },
    sizes: group.shown,
    eksCopy: group.copy,
    status: group.status ?? 'ACTIVE',
    capacity: { inService: count('InService'), started: count('InService') + count('Pending'), largestInstance: 1 },
    health: [],
    suspended: [],
    smallestWeight: 1,
    instances: machines.map(({ id, zone, state, isProtected }) => ({ id, zone, state: STATES[state], isProtected })),
    zones: traits.zones,
    declared: { labels: {}, taints: [] },
    tagKeys: [],
  };
}

export function simulatedFleet(world, replica) {
  const { time, groups, history, faultOccurs, without } = world;
  const named = (name) => groups.find((group) => group.name === name);

  async function roundTrip({ region }, getResult, otherwise) {
    const outage = world.outageIn(region);
    if (outage === 'hangs') return replica.wait(READ_TIMEOUT).then(() => otherwise);
    const isSlow = faultOccurs('slow');
    await replica.wait(outage || isSlow ? time.between(outage ? 16 : 2, 25) * SECOND : time.between(20, 200));
    const result = faultOccurs('throttle') ? otherwise : getResult();
    await replica.wait(time.between(20, 200));
    return result;
  }

  function arrive(sent, apply) {
    sent.arrivedAt = time.now;
    try {
      return apply(sent);
    } catch (error) {
      if (error instanceof AwsError) return { kind: 'refused', code: error.name, problem: error.message };
      throw error;
    }
  }

  async function transmit(sent, apply) {
    const unanswered = () => time.sleep(Math.max(sent.deadline - time.now, 0)).then(() => NO_ANSWER);
    sent.isDeferred = faultOccurs('throttle');
    if (sent.isDeferred) return THROTTLED;
    if (faultOccurs('lostWrite') || world.outageIn(sent.group.around.region) === 'hangs') return unanswered();
    if (faultOccurs('lateWrite')) {
      sent.isLate = true;
      time.after(time.between(10, 100) * SECOND, () => arrive(sent, apply));
      return unanswered();
    }
    await time.sleep(time.between(20, 200));
    const answer = arrive(sent, apply);
    if (faultOccurs('lostReply')) return unanswered();
    await time.sleep(time.between(20, 200));
    return answer;
  }

  /** Sends one call, and records the call in `log`. */
  async function dispatch(log, facts, deadline, apply) {
    await replica.wait(time.between(0, 20), 15);
    if (without !== 'deadline' && replica.now() >= deadline)
      return { kind: 'deferred', code: 'Late', problem: 'Too old to send on.' };
    // No check can cover the instant between the last deadline check and sending.
    const sent = { ...facts, deadline: deadline - replica.skew, wasFrozen: faultOccurs('frozenAtSend') };
    // The read's start cannot be derived from a deadline that the request's end time has shortened.
    const read = history.reads.findLast(
      (one) => one.request === sent.request && one.group === sent.group && one.by === replica,
    );
    sent.readAt = Math.max(sent.deadline - READ_TO_SEND_LIMIT, Math.min(read.beganAt, sent.deadline));
    log.push(sent);
    if (sent.wasFrozen) await time.sleep(time.between(5, 240) * SECOND);
    sent.leftAt = time.now;
    sent.answer = await transmit(sent, apply);
    await replica.wait(0, 15);
    return sent.answer;
  }

  function resize(sent) {
    const { group, write } = sent;
    if (group instanceof SandboxNodegroup) {
      if (faultOccurs('updateFails')) group.nextUpdateError = 'It rolled back';
      sent.update = group.updateConfig(write.plan.write, write.token);
      sent.received = sent.update.write;
      return { kind: 'accepted', updateId: faultOccurs('noUpdateId') ? undefined : sent.update.id };
    }
    group.update(write.plan.write);
    sent.received = group.writes.at(-1);
    return { kind: 'accepted' };
  }

  function remove(sent) {
    const found = world.drainRecorder.stateAtTermination(world.lockHoldOn(sent.group), sent.instance);
    sent.group.terminate(sent.instance, !sent.keepsDesired);
    Object.assign(sent, { found, landed: sent.group.terminations.at(-1) });
    return { kind: 'accepted' };
  }

  function recordPoll(real, group) {
    const { min, desired, max } = group.sizes;
    const troubles = [min < max && desired >= max && 'at max', group.capacity.inService < desired && 'short'];
    const isUpdating = group.status === 'UPDATING';
    if (world.watchedUntil)
      history.polls.push({ at: time.now, group: real, troubles: troubles.filter(Boolean), isUpdating });
    return group;
  }

  function readGroup(cluster, name, request, beganAt) {
    const real = named(name);
    const group = describe(real, cluster);
    if (!request) return { kind: 'found', group: recordPoll(real, group) };
    const { inService, started } = group.capacity;
    const { desired } = group.sizes;
    history.reads.push({
      at: time.now,
      beganAt,
      by: replica,
      request,
      group: real,
      hasReachedDesired: inService >= desired,
      slots: desired - started,
    });
    const change =
      without === 'second-plan' && history.requests.get(request).changes.find((one) => one.resource.name === name);
    // The apply step is shown the previewed sizes in place of the live ones.
    return {
      kind: 'found',
      group: change?.progress?.state === 'queued' ? { ...group, sizes: change.preview.before } : group,
    };
  }

  function listing(cluster) {
    const entries = groups
      .filter((group) => world.clusterOf(group) === cluster.name)
      .map((group) => {
        const { ref, eksCopy: _, ...seen } = recordPoll(group, describe(group, cluster));
        const fromAsg = { ...seen, ref: { ...ref, id: group.asgArn }, status: 'ACTIVE' };
        return { kind: ref.kind, name: ref.name, shortNames: [], asgName: ref.asgName, sizes: seen.sizes, fromAsg };
      });
    return { entries };
  }

  return {
    list: (cluster) => roundTrip(cluster, () => listing(cluster), { problem: 'No answer.' }),

    listNames: (cluster) => roundTrip(cluster, () => listing(cluster), { problem: 'No answer.' }),

    listAsgs: (cluster) => roundTrip(cluster, () => listing(cluster), { problem: 'Rate exceeded.', isThrottled: true }),

    async read(cluster, locators, purpose) {
      if (!locators.length) return [];
      const beganAt = time.now;
      return roundTrip(
        cluster,
        () => locators.map(({ name }) => readGroup(cluster, name, purpose?.request, beganAt)),
        locators.map(() => ({ kind: 'unreadable', problem: 'No answer.', lasting: false })),
      );
    },

    send: (_, { name }, write, { request }) =>
      dispatch(history.sent, { request, group: named(name), write }, write.deadline, resize),

    async terminate(_, { instance, deadline, keepsDesired }, { request }) {
      const facts = {
        kind: 'terminate',
        request,
        instance,
        keepsDesired,
        group: world.drainRecorder.groupOf(instance),
      };
      const answer = await dispatch(history.drainCalls, facts, deadline, remove);
      // The AWS SDK would retry like this by default.
      const retries = without === 'single-send' && answer.kind === 'unanswered';
      return retries ? dispatch(history.drainCalls, facts, replica.now() + 10 * SECOND, remove) : answer;
    },

    updateStatus: (cluster, { name }, id) =>
      roundTrip(
        cluster,
        () =>
          ({
            InProgress: { kind: 'running' },
            Successful: { kind: 'successful' },
            Failed: { kind: 'failed', problem: 'Rolled back.' },
          })[named(name).findUpdate(id).status],
        { kind: 'unreadable' },
      ),

    account: async () => groups[0].around.account,
    scheduledActions: async () => [],
    terminationRight: async () => ({ kind: 'allowed' }),
    isRefreshing: async () => false,
    remembered: () => undefined,
    shortage: async () => ({}),
  };
}
