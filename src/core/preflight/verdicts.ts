// Runs every preflight rule, and puts the verdicts into at most two lines, however many groups there are.
import { join, type Message, say } from '../phrase.ts';
import { GOALS, type Obstacle, type PlannedGroup, type Verdict } from './planned-group.ts';
import { checkQuotas } from './quota.ts';
import { checkAddresses, checkZones } from './subnets.ts';

const CHECK_NAMES = { quota: 'vCPU quota', addresses: 'subnet addresses', zones: 'zones' };
const MOST_IN_A_LINE = 2;

export const verdictsOn = (groups: PlannedGroup[]): Verdict[] => [
  ...GOALS.flatMap((goal) => [...checkQuotas(goal, groups), ...checkAddresses(goal, groups)]),
  ...checkZones(groups),
];

/** Where the nodes that start now do not fit, it goes without saying that the new max does not either. */
export function obstaclesIn(verdicts: Verdict[]): Obstacle[] {
  const all = verdicts.filter((verdict) => verdict.kind === 'obstacle');
  const isImplied = ({ goal, subject }: Obstacle) =>
    goal === 'max' && all.some((other) => other.goal === 'desired' && other.subject === subject);
  return all.filter((obstacle) => !isImplied(obstacle));
}

/** One line for quotas, and one for subnets and zones. */
export function obstacleLines(obstacles: Obstacle[]): Message[] {
  const lines = [
    obstacles.filter(({ check }) => check === 'quota'),
    obstacles.filter(({ check }) => check !== 'quota'),
  ];
  return lines
    .filter((line) => line.length)
    .map((line) => {
      const shown = line.slice(0, MOST_IN_A_LINE).map(({ text }) => text);
      const more = line.length > shown.length ? ` And ${line.length - shown.length} more like that.` : '';
      return { code: 'obstacle', text: say`${join(shown, ' ')}${more}` };
    });
}

/** Names only the checks that every growing group passed. No call tells whether AWS has the instances. */
export function allClearLine(verdicts: Verdict[]): Message | undefined {
  const passed = Object.entries(CHECK_NAMES).flatMap(([check, name]) => {
    const own = verdicts.filter((verdict) => verdict.check === check);
    return own.length && own.every(({ kind }) => kind === 'clear') ? [name] : [];
  });
  if (!passed.length || obstaclesIn(verdicts).length) return undefined;
  return { code: 'no-obstacle', text: say`Checked: ${passed.join(', ')}. AWS may still be out of capacity.` };
}
