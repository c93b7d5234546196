// Replays one seed and prints every event.
import { formatSizes } from '../../src/core/sizes.ts';
import { RACES } from './checks/races.ts';
import { flavourOf, simulate } from './scenario.ts';

const change = ({ before, after }) => `${formatSizes(before)} → ${formatSizes(after)}`;

const linesOf = ({ events, moves, sent, clicks, drainCalls, nodeDisruptions, alerts, poolPatches, reverts }) => [
  ...clicks.map(({ at, user, action, id, revision }) => [at, `${id} ${user} clicks ${action} on revision ${revision}`]),
  ...events.map((e) => [
    e.at,
    [e.request, e.group, e.restore && 'restore', e.verb, e.event, JSON.stringify(e.sent), e.instance, e.detail]
      .filter(Boolean)
      .join(' '),
  ]),
  ...moves.map((move) => [move.at, `${move.by} moves ${move.group.name} ${change(move)}`]),
  ...reverts.map(({ at, pool }) => [at, `someone sets ${pool.name} back`]),
  ...poolPatches.map(({ arrivedAt, pool, after }) => [
    arrivedAt,
    `a patch reaches ${pool.name}: ${JSON.stringify(after) ?? 'refused'}`,
  ]),
  ...nodeDisruptions.map(({ at, instance, what }) => [at, `${instance} ${what}`]),
  ...alerts.map(({ at, alert }) => [at, `alert ${alert.number}: ${alert.findings.map(({ headline }) => headline[0])}`]),
  ...drainCalls.map(({ arrivedAt, request, kind, instance, pod, answer }) => [
    arrivedAt,
    `${request} ${kind} reaches ${pod?.name ?? instance}: ${answer?.kind}`,
  ]),
  ...sent.flatMap(({ request, group, received }) =>
    received?.landed ? [[received.landed.at, `${request} lands on ${group.name} ${change(received.landed)}`]] : [],
  ),
];

/** Returns how many violations there were. */
export async function replay(seed, options) {
  const { world, violations, races } = await simulate(seed, options);
  const { groups, skewMs, outage, history } = world;
  console.log(
    `${options.flavour ?? flavourOf(seed)}, with clocks up to ${skewMs} ms apart`,
    JSON.stringify(outage) ?? '',
  );
  console.log(groups.map(({ arn }) => arn).join('\n'));
  const lines = linesOf(history).filter(([at]) => at);
  for (const [at, line] of lines.sort(([a], [b]) => a - b)) console.log(new Date(at).toISOString().slice(8, 23), line);
  for (const { promise, race, what } of [...races, ...violations])
    console.log(`${race ? `race (${RACES[race]})` : 'VIOLATION'}, promise ${promise}: ${what}`);
  return violations.length;
}
