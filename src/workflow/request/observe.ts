// The reads behind one step of a request.
import type { Attempt } from '../../core/attempt/attempt.ts';
import type { Observation } from '../../core/attempt/observation.ts';
import { type Cluster, findCluster } from '../../core/cluster/cluster.ts';
import { NEVER, SECOND } from '../../core/duration.ts';
import type { Group, Reading } from '../../core/node-group/group.ts';
import { shortBy } from '../../core/node-group/shortage.ts';
import { plainText } from '../../core/phrase.ts';
import { planChange } from '../../core/plan.ts';
import { UNCONFIGURED } from '../../core/reasons.ts';
import { drains, undrainable } from '../../core/removal/naming.ts';
import { drainOf } from '../../core/removal/removal.ts';
import { dueAtOf } from '../../core/request/due.ts';
import { type Change, homeOf, planOf, type Request } from '../../core/request/request.ts';
import { sameSizes } from '../../core/sizes.ts';
import { observeDrain } from '../drain/observe.ts';
import { surveyCluster } from '../drain/survey.ts';
import type { CloudTrailActor, Context } from '../ports.ts';
import { loadSettings } from './queries.ts';

/** A count can do without Kubernetes, so it does not wait long for it. */
const PATIENCE = { timeoutMs: 5 * SECOND };

const unread = (problem: string, lasting = false): Reading => ({ kind: 'unreadable', problem, lasting });

export const actorOf = ({ requester, id }: Request): CloudTrailActor => ({ user: requester, request: id });

const dueAttempt = ({ attempt, restore }: Change, now: number): Attempt | undefined =>
  [restore?.attempt, attempt].find((one) => dueAtOf(one) <= now);

/** That a group is gone or replaced is believed only of the right cluster in the right account, and not of a wrong config. */
async function vouched(
  { fleet }: Context,
  cluster: Cluster,
  { group, place }: Change,
  reading: Reading,
  actor: CloudTrailActor,
): Promise<Reading> {
  if (reading.kind === 'unreadable' || (reading.kind === 'found' && reading.group.ref.arn === group.arn))
    return reading;
  const [, region, name] = place.split('/');
  const astray = unread(
    `The config no longer leads to ${name} in ${region}, in account ${group.account}. Check its name, region and role.`,
    true,
  );
  if (region !== cluster.region || name !== cluster.name) return astray;
  const [account, listing] = await Promise.all([fleet.account(cluster, actor), fleet.list(cluster, actor)]);
  if (account && account !== group.account) return astray;
  if ('problem' in listing) return unread(listing.problem);
  return account ? reading : unread('It seems to be gone, but I could not check which account I am in.');
}

/** Whether the sizes are other than the bot left them, so that it matters who set them. */
function hasMoved({ restore, ...change }: Change, attempt: Attempt | undefined, { sizes }: Group): boolean {
  if (attempt?.state === 'applied') return !sameSizes(sizes, (attempt.write?.plan ?? planOf(change)).after);
  return Boolean(attempt?.isRestore && restore?.owed.some(({ field, held }) => !held.includes(sizes[field])));
}

/** Only a change that takes running nodes waits for Kubernetes. */
function takesNodesNow(request: Request, cluster: Cluster, { attempt, asked, removal }: Change, group: Group): boolean {
  if (
    attempt.state !== 'ready' ||
    !drains(request, cluster) ||
    removal?.stage === 'closing' ||
    undrainable(request, group)
  )
    return false;
  const planned = planChange(group, asked);
  return (
    planned.kind === 'change' && planned.plan.removed > 0 && planned.plan.after.desired < (group.capacity?.started ?? 0)
  );
}

async function observeCluster(context: Context, request: Request, cluster: Cluster, changes: Change[]) {
  const { fleet, kubernetes, clock } = context;
  const actor = actorOf(request);
  const now = clock.now();
  const due = changes.map((change) => ({ change, attempt: dueAttempt(change, now) }));
  // An update is asked about before its group, so that a read after "Successful" is sure to be the later one.
  const updates = await Promise.all(
    due.map(({ change, attempt }) => {
      const write = attempt?.state === 'accepted' ? attempt.write : undefined;
      return write?.updateId && write.confirmedAt === undefined
        ? fleet.updateStatus(cluster, change.group, write.updateId)
        : undefined;
    }),
  );
  // So is Kubernetes, which can be slow, lest the read of the group be too old to send on.
  let survey: ReturnType<typeof surveyCluster> | undefined;
  const surveyOnce = () => {
    survey ??= surveyCluster(kubernetes, cluster);
    return survey;
  };
  const isNamed = ({ attempt, removal }: Change) =>
    attempt.state === 'ready' && removal !== undefined && removal.stage !== 'closing';
  if (changes.some(isNamed) && drains(request, cluster)) await surveyOnce();
  const at = clock.now();
  const worthReading = changes.filter((_, index) => updates[index]?.kind !== 'running');
  const readings = fleet.read(
    cluster,
    worthReading.map(({ group }) => group),
    actor,
  );
  const readsKubernetes = cluster.policy.kubernetes !== 'off';
  const nodes =
    readsKubernetes && due.some(({ attempt }) => attempt?.state === 'applied')
      ? kubernetes.nodes(cluster, PATIENCE)
      : undefined;
  const autoscaler =
    readsKubernetes && changes.some(({ autoscalerCheckAt }) => autoscalerCheckAt && autoscalerCheckAt <= now)
      ? kubernetes.autoscaler(cluster, PATIENCE)
      : undefined;

  return Promise.all(
    due.map(async ({ change, attempt }, index): Promise<[string, Observation]> => {
      const read = (await readings)[worthReading.indexOf(change)] ?? unread('EKS is still updating it.');
      const reading = await vouched(context, cluster, change, read, actor);
      const group = reading.kind === 'found' ? reading.group : undefined;
      const isCounted = attempt?.state === 'applied';
      const [shortage, settings, published, surveyed] = await Promise.all([
        group && isCounted && shortBy(group) ? fleet.shortage(cluster, group.ref.asgName, actor) : undefined,
        group && hasMoved(change, attempt, group) ? loadSettings(context, change, request.id) : undefined,
        autoscaler,
        group && takesNodesNow(request, cluster, change, group) ? surveyOnce() : survey,
      ]);
      const seen = {
        at,
        reading,
        update: updates[index],
        shortage,
        settings,
        surveyed,
        nodes: isCounted ? await nodes : undefined,
      };
      return [change.group.arn, { ...seen, autoscaler: published?.kind === 'read' ? published.value : undefined }];
    }),
  );
}

/** A drain goes on reaching the cluster that it began in, so that it can uncordon whatever the config says by now. */
export function clusterFor({ config }: Context, change: Change): Cluster | undefined {
  const cluster = findCluster(config, homeOf(change));
  const access = change.removal && 'access' in change.removal ? change.removal.access : undefined;
  const base = cluster ?? config.clusters[0];
  if (!access || !base || (cluster?.name === access.name && cluster.region === access.region)) return cluster;
  return { alias: change.group.cluster, policy: base.policy, ...access };
}

async function observeItsDrain(context: Context, request: Request, change: Change) {
  const { kubernetes, fleet, clock } = context;
  const [drain, cluster] = [drainOf(change.removal), clusterFor(context, change)];
  if (!drain || !cluster || (drain.dueAt ?? NEVER) > clock.now()) return undefined;
  const readGroup = async (): Promise<Reading> => {
    const [reading = { kind: 'gone' }] = await fleet.read(cluster, [change.group], actorOf(request));
    return reading.kind === 'found' && reading.group.ref.arn !== change.group.arn ? { kind: 'gone' } : reading;
  };
  return observeDrain({ kubernetes, readGroup, now: clock.now }, cluster, drain);
}

async function observeGroups(context: Context, request: Request, changes: Change[]): Promise<Map<string, Observation>> {
  const seen = [...new Set(changes.map(({ place }) => place))].map((place) => {
    const own = changes.filter((change) => change.place === place);
    const cluster = own[0] && findCluster(context.config, homeOf(own[0]));
    return cluster ? observeCluster(context, request, cluster, own) : [];
  });
  return new Map((await Promise.all(seen)).flat());
}

/** By group ARN. A drain makes its own reads. */
export async function observe(
  context: Context,
  request: Request,
  changes: Change[],
): Promise<Map<string, Observation>> {
  const unobserved = { at: context.clock.now(), reading: unread(plainText(UNCONFIGURED.text)) };
  const [groups, drained] = await Promise.all([
    observeGroups(
      context,
      request,
      changes.filter(({ attempt }) => attempt.state !== 'draining'),
    ),
    Promise.all(changes.map((change) => observeItsDrain(context, request, change))),
  ]);
  return new Map(
    changes.map(({ group }, index) => [group.arn, { ...(groups.get(group.arn) ?? unobserved), drain: drained[index] }]),
  );
}
