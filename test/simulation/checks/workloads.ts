// No workload loses more Ready pods than its budget or its quarter allows, unless the approved card named it.
import { delayRaceOf, movesOf, READ_TO_SEND_LIMIT } from './races.ts';

/** A slow poll reads a workload's pods this long before it reads the group. */
const LONGEST_POLL = 60_000;

/** Whether a line of the card that matches `warning` names the workload. */
export const isWarnedOf = (row, warning, workload) =>
  row.all.split('\n').some((line) => warning.test(line) && line.includes(`default/${workload}`));

/** Something else took a pod of the workload away after the bot's last read, or one of the bot's own calls came late. */
function raceOf(world, call) {
  const { history, groups } = world;
  const [from, to] = [call.leftAt - READ_TO_SEND_LIMIT - LONGEST_POLL, call.arrivedAt];
  const isRecent = (at) => at >= from && at <= to;
  const hasMoved =
    history.nodeDisruptions.some(({ at, what }) => what === 'dies' && isRecent(at)) ||
    groups.some((group) => movesOf(world, group, from, to).length);
  const late = history.drainCalls.filter((one) => one.isLate && one.leftAt <= to && isRecent(one.arrivedAt));
  return hasMoved ? 'moved' : delayRaceOf(call, ...late);
}

/** The Eviction API itself holds a workload to its budget, so a budget is broken only by a pod that goes down with its node. */
export function* checkEviction(world, call, row) {
  const { pod, taken } = call;
  const finding = (what, race) => ({ promise: 6, race, what: `${call.request}'s eviction of ${pod.name} ${what}` });
  const isWrittenOff = /terminated whatever runs on it/.test(row.all);
  if (pod.controller?.kind === 'DaemonSet' || (!isWrittenOff && (!pod.controller || pod.runsToCompletion)))
    yield finding('took a pod that may not be evicted');
  // A pod that the bot saw starting, and that became Ready as it was evicted, was not one of those that the workload had.
  if (!taken || !pod.isReady) return;

  const { replicas, kind, hasBudget } = world.workloads[pod.workload];
  const quarter = kind === 'StatefulSet' ? 1 : Math.max(Math.floor(replicas / 4), 1);
  if (!hasBudget && taken.lost > quarter)
    yield finding(`left it ${taken.lost} Ready pods short of ${replicas}`, delayRaceOf(call));
  if (!taken.left && !isWarnedOf(row, /Down until/, pod.workload))
    yield finding('took its last Ready pod', raceOf(world, call));
}
