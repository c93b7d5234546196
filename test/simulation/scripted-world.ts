// A small world with no faults and no random people, for tests that script one sequence of events.
import { DAY, SECOND } from '../../src/core/duration.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { KubernetesModel } from '../../src/sandbox/kubernetes/model.ts';
import { wakeClusterWatch } from '../../src/workflow/watch/wake.ts';
import { buttonsOf } from './card-text.ts';
import { check } from './checker.ts';
import { DrainRecorder } from './drain-recorder.ts';
import { FakeClock } from './fake-clock.ts';
import { APPROVERS, PROD, REQUESTER, World } from './world.ts';

/** The cluster prod, with the groups web (1/3/5) and api (1/2/5). `aws` sets how the simulated AWS behaves. */
export function stage(policy = {}, { aws = {}, ...settings } = {}) {
  const time = new FakeClock(1);
  const cloud = new Cloud(() => time.now, aws);
  const web = cloud.selfManagedGroup('prod/web', '1/3/5');
  const api = cloud.selfManagedGroup('prod/api', '1/2/5');
  const model = new KubernetesModel(cloud.cluster('prod'), () => time.now);
  const drainRecorder = new DrainRecorder(model, [web, api]);
  const clusters = { prod: { ...PROD, ...policy } };
  const world = new World({ time, groups: [web, api], model, drainRecorder, clusters, ...settings });

  const newestCard = () => [...world.history.cards.values()].at(-1);
  const shown = (card = newestCard()) => card.versions.at(-1).content;
  /** `seen` is the version of the card that the person has in front of them. */
  function press(user, action, card = newestCard(), seen = shown(card)) {
    const button = buttonsOf(seen).find(({ action_id }) => action_id.startsWith(action));
    return world.click(user, card, seen, button);
  }
  const approve = (card = newestCard()) => press(APPROVERS[0], 'approve', card);

  /** Types a command, and returns its card 5 s later. */
  async function ask(text) {
    const known = world.history.cards.size;
    world.type(REQUESTER, text);
    await time.run(5 * SECOND);
    if (world.history.cards.size === known) throw new Error(`"${text}" gave no card`);
    return newestCard();
  }

  /** Types a command and approves it, and returns its card 15 s after the approval. */
  async function apply(text) {
    const card = await ask(text);
    approve(card);
    await time.run(15 * SECOND);
    return card;
  }

  /** Starts the cluster's watch, and has the checker judge what the watch does in the next `ms`. */
  function watchFor(ms) {
    world.watchedUntil = time.now + ms;
    world.deliver((context) => wakeClusterWatch(context, context.config.clusters[0]));
  }

  const eventsOf = (name) => world.history.events.filter(({ event }) => event === name);
  /** Runs to the end, and returns what the checker finds. */
  const findings = async () => check(world, await time.run(2 * DAY));
  const violations = async () => (await findings()).violations;
  const ports = world.replicas[0].context;
  return {
    time,
    web,
    api,
    model,
    world,
    ports,
    newestCard,
    shown,
    press,
    approve,
    ask,
    apply,
    watchFor,
    eventsOf,
    findings,
    violations,
  };
}
