// The fleet port straight onto the sandbox's cloud, with an unreliable network between them.
import { SECOND } from '../../src/core/duration.ts';
import { AwsError } from '../../src/sandbox/aws/behaviour.ts';
import { SandboxNodegroup } from '../../src/sandbox/aws/nodegroup.ts';

const kindOf = (group) => (group instanceof SandboxNodegroup ? 'managed' : 'self-managed');

function readingOf(group) {
  const { arn, name, asgName, instances } = group;
  const ref = { arn, name, asgName, kind: kindOf(group), label: name, shortNames: [], cluster: 'prod', unit: 'nodes' };
  const inService = instances.filter((state) => state === 'InService').length;
  return {
    kind: 'found',
    group: {
      ref: { ...ref, account: '111111111111', region: 'eu-west-1', instanceTypes: [] },
      sizes: group.shown,
      eksCopy: group.copy,
      status: group.status ?? 'ACTIVE',
      capacity: { inService, started: instances.length, largestInstance: 1 },
      health: [],
      suspended: [],
      smallestWeight: 1,
      instances: [],
      tagKeys: [],
    },
  };
}

export function simulatedFleet(world, replica) {
  const { time, groups, ledger, strikes, without } = world;
  const named = (name) => groups.find((group) => group.name === name);

  async function roundTrip(look, otherwise) {
    await replica.wait(strikes('slow') ? time.between(2, 12) * SECOND : time.between(20, 200));
    const result = otherwise && strikes('throttle') ? otherwise : await look();
    await replica.wait(time.between(20, 200));
    return result;
  }

  function arrive(sent) {
    const { group, write } = sent;
    sent.arrivedAt = time.now;
    try {
      if (group instanceof SandboxNodegroup) {
        if (strikes('updateFails')) group.nextUpdateError = 'It rolled back';
        const update = group.updateConfig(write.plan.write, write.token);
        sent.received = update.write;
        return { kind: 'accepted', updateId: strikes('noUpdateId') ? undefined : update.id };
      }
      group.update(write.plan.write);
      sent.received = group.writes.at(-1);
      return { kind: 'accepted' };
    } catch (error) {
      if (error instanceof AwsError) return { kind: 'refused', problem: error.message };
      throw error;
    }
  }

  async function transmit(sent) {
    const unanswered = () =>
      time
        .sleep(Math.max(sent.write.deadline - time.now, 0))
        .then(() => ({ kind: 'unanswered', problem: 'No answer.' }));
    if (strikes('throttle')) return { kind: 'deferred', problem: 'Rate exceeded.' };
    if (strikes('lostWrite')) return unanswered();
    if (strikes('lateWrite')) {
      sent.isLate = true;
      time.after(time.between(10, 100) * SECOND, () => arrive(sent));
      return unanswered();
    }
    await time.sleep(time.between(20, 200));
    const answer = arrive(sent);
    if (strikes('lostReply')) return unanswered();
    await time.sleep(time.between(20, 200));
    return answer;
  }

  /** Shows the apply step the previewed sizes in place of the live ones. */
  function previewed(reading, { request }) {
    const change = ledger.requests.get(request).changes.find(({ group }) => group.arn === reading.group.ref.arn);
    return change?.run.state === 'ready'
      ? { ...reading, group: { ...reading.group, sizes: change.preview.before } }
      : reading;
  }

  return {
    list: () =>
      roundTrip(() => ({
        entries: groups.map((group) => ({
          kind: kindOf(group),
          name: group.name,
          shortNames: [],
          asgName: group.asgName,
        })),
      })),

    read(_, locators, actor) {
      const readings = () => locators.map(({ name }) => readingOf(named(name)));
      const look =
        without === 'second-plan' && actor ? () => readings().map((reading) => previewed(reading, actor)) : readings;
      return roundTrip(
        look,
        locators.map(() => ({ kind: 'unreadable', problem: 'Rate exceeded.', lasting: false })),
      );
    },

    async send(_, { name }, write, { request }) {
      await replica.wait(time.between(0, 20), 15);
      if (without !== 'deadline' && time.now >= write.deadline)
        return { kind: 'deferred', problem: 'Too old to send on.' };
      const sent = { request, group: named(name), write };
      ledger.sent.push(sent);
      // No check can cover the instant between the last look at the clock and the wire.
      sent.wasFrozen = strikes('frozenAtSend');
      if (sent.wasFrozen) await time.sleep(time.between(5, 240) * SECOND);
      sent.leftAt = time.now;
      const answer = await transmit(sent);
      await replica.wait(0, 15);
      return answer;
    },

    updateStatus: (_, { name }, id) =>
      roundTrip(
        () => {
          const { status } = named(name).findUpdate(id);
          return {
            InProgress: { kind: 'running' },
            Successful: { kind: 'successful' },
            Failed: { kind: 'failed', problem: 'Rolled back.' },
          }[status];
        },
        { kind: 'unreadable' },
      ),

    scheduledActions: async () => [],
    isRefreshing: async () => false,
    remembered: () => undefined,
    shortage: async () => ({}),
  };
}
