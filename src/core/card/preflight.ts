// When a request gets its preflight check, and what its card and its thread then say. The result is only advice: nothing
// that approves, plans or writes reads it.
import type { Config } from '../cluster/cluster.ts';
import { hourlyCost } from '../cost/cost.ts';
import { purchaseOptionsOf } from '../cost/launch.ts';
import { rangeOf } from '../cost/range.ts';
import { DAY, MINUTE, NEVER } from '../duration.ts';
import { isPool } from '../node-pool/pool.ts';
import { join, type Message, say } from '../phrase.ts';
import { changedFields } from '../plan.ts';
import { costLine, type PricedChange } from '../preflight/cost-line.ts';
import type { GroupFacts } from '../preflight/facts.ts';
import { type CapacityChange, capacityChangeOf, type PlannedGroup, type Verdict } from '../preflight/planned-group.ts';
import { nodesAllowedBy } from '../preflight/pool-cost.ts';
import { sparkline } from '../preflight/sparkline.ts';
import { allClearLine, obstacleLines, obstaclesIn, verdictsOn } from '../preflight/verdicts.ts';
import { type Change, clusterOf, outcomeOf, planOf } from '../request/change.ts';
import { beginsAt, endingOf, isOpen, type Request } from '../request/request.ts';
import { endAfter, hasStartTime, startTimeOf } from '../request/timing.ts';
import { isApplied } from '../resource/outcome.ts';
import type { Transition } from '../transition.ts';

/** How long before its start an approved change is checked again. */
const RECHECK_LEADS = [DAY, 15 * MINUTE];
const MOST_LINES = 3;

/** A request without `preflight` is never checked. */
export function withPreflight(request: Request, config: Config): Request {
  const isWanted = request.verb !== 'replace' && request.changes.some((one) => clusterOf(config, one)?.preflight);
  return { ...request, preflight: isWanted ? { groups: {}, obstacles: [] } : undefined };
}

/** The first check waits until the card is posted. A revised card is checked again. */
export function preflightDueAt(request: Request, now: number): number {
  const { preflight, card, revision, state } = request;
  if (!preflight || !card.ts || endingOf(request)) return NEVER;
  const { checked } = preflight;
  if (checked?.revision !== revision) return now;
  const rechecks = state === 'scheduled' ? RECHECK_LEADS.map((lead) => (startTimeOf(request) ?? 0) - lead) : [];
  return rechecks.find((at) => at > checked.at) ?? NEVER;
}

export function capacityChangeIn(change: Change): CapacityChange {
  const { resource, emptySlots } = change;
  const plan = planOf(change);
  return isPool(resource) ? { allowed: nodesAllowedBy(plan, resource) } : capacityChangeOf(plan, emptySlots);
}

/**
 * The least desired that a change with a start time leaves. Its card may add no node, and yet the autoscaler may have gone
 * below this by the start. It is 0 for any other change.
 */
export const leastDesiredAtStart = ({ asked, start }: Change) =>
  Math.max(
    ...(['min', 'desired'] as const).map((field) => (start?.directions[field] === 'raise' && asked[field]) || 0),
  );

/** Each change with what was read for it. One that has failed, or was only partly made, is left out. */
const changesWithFacts = ({ changes, preflight }: Request) =>
  changes
    .filter((change) => !outcomeOf(change) || isApplied(outcomeOf(change)))
    .map((change) => {
      const facts: GroupFacts = preflight?.groups[change.resource.id] ?? { prices: {} };
      return { resource: change.resource, facts, least: leastDesiredAtStart(change), ...capacityChangeIn(change) };
    });

const plannedGroupsOf = (request: Request): PlannedGroup[] =>
  changesWithFacts(request).flatMap(({ resource, least, ...rest }) => {
    if (isPool(resource) || !resource.launch) return [];
    const { desired = least } = rest.facts;
    const sincePreview = !rest.added && desired < least && { added: { from: desired, to: least }, removed: undefined };
    return [{ resource, launch: resource.launch, ...rest, ...sincePreview }];
  });

const pricedChangesOf = (request: Request) =>
  changesWithFacts(request).map(({ facts: { prices, averageNode }, ...change }): PricedChange => {
    const { resource } = change;
    if (isPool(resource)) {
      const { hourly, options = [] } = averageNode ?? {};
      return { ...change, bound: 'limit', options, costOf: ({ to }) => rangeOf([hourly && hourly * to]) };
    }
    const { launch } = resource;
    const options = launch ? purchaseOptionsOf(launch) : [];
    return { ...change, bound: 'max', options, costOf: (span) => launch && hourlyCost(launch, span, prices) };
  });

/** How long a timed change lasts. One that takes over a longer timer lasts until that timer's end. */
function lastsFor(request: Request): number | undefined {
  const begin = Math.max(beginsAt(request), ...request.changes.map(({ previewedAt }) => previewedAt));
  const ownEnd = endAfter(request, begin);
  if (ownEnd === undefined) return undefined;
  const restores = (hasStartTime(request) ? [] : request.changes).flatMap(({ promisedRestores, preview }) =>
    promisedRestores.filter(({ field }) => changedFields(preview).includes(field)),
  );
  const ms = Math.max(ownEnd, ...restores.map(({ at }) => at), begin) - begin;
  return ms > 10 * MINUTE ? Math.round(ms / MINUTE) * MINUTE : ms;
}

/** Once a change has begun, only its cost stays: the card then reports the nodes that really came. */
export function preflightLines(request: Request): Message[] {
  if (!request.preflight?.checked || endingOf(request)) return [];
  const cost = costLine(pricedChangesOf(request), lastsFor(request));
  if (!isOpen(request)) return cost ? [cost] : [];
  const groups = plannedGroupsOf(request);
  const verdicts = verdictsOn(groups);
  const history = groups[0]?.facts.history;
  return [cost, ...obstacleLines(obstaclesIn(verdicts)), allClearLine(verdicts), history && sparkline(history)]
    .filter((line) => line !== undefined)
    .slice(0, MOST_LINES);
}

const keyOf = ({ check, subject, goal }: Verdict) => [check, subject, goal].join(' ');

/** What one check read, by resource id. `at` is when it began. */
export type PreflightReading = { at: number; revision: number; groups: Record<string, GroupFacts> };

/** The thread of an approved start hears of an obstacle once. It hears again only if a check has seen it gone in between. */
export function afterPreflight(request: Request, { groups, ...checked }: PreflightReading): Transition<Request> {
  const known = request.preflight?.obstacles ?? [];
  const verdicts = verdictsOn(plannedGroupsOf({ ...request, preflight: { groups, obstacles: known } }));
  const keysOf = (kind: Verdict['kind']) => verdicts.filter((verdict) => verdict.kind === kind).map(keyOf);
  const obstacles = [...new Set([...known.filter((key) => !keysOf('clear').includes(key)), ...keysOf('obstacle')])];
  const state = { ...request, preflight: { checked, groups, obstacles } };

  const news = obstacleLines(obstaclesIn(verdicts).filter((obstacle) => !known.includes(keyOf(obstacle))));
  if (request.state !== 'scheduled' || !news.length) return { state };
  const lines = news.map(({ text }) => text);
  const text = say`This change still starts ${{ time: startTimeOf(request) ?? 0 }}, but its nodes may not all come.\n${join(lines, '\n')}`;
  return { state, notices: [{ code: 'obstacle', text }] };
}
