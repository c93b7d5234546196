import { SECOND } from '../../../src/core/duration.ts';

/** The limits that docs/guarantees.md states. A finding that one of them explains is counted, not hidden. */
export const RACES = {
  moved: 'the group or a node changed between the last read and the write landing',
  late: 'a write was delayed in the network past its deadline',
  frozen: 'a process froze between its last look at the clock and the wire',
  mimicked: 'someone else did or reverted the same while a write was unanswered',
  skewed: 'clocks that differ cut short the wait for a read to show the write before',
  unrecorded: 'a post was never confirmed, or its process was cut off with it in hand',
};

export const READ_TO_SEND_LIMIT = 10 * SECOND;

export const delayRaceOf = (...writes) =>
  writes.some((sent) => sent.wasFrozen) ? 'frozen' : writes.some((sent) => sent.isLate) ? 'late' : undefined;

export const movesOf = ({ history }, group, from, to) =>
  history.moves.filter((move) => move.group === group && move.at >= from && move.at <= to);

const landingOf = (sent) => sent.landed ?? sent.received?.landed;

/** The writes, other than `own`, whose landing on the group in that time `explains` a finding. */
function causes({ history }, { group, own, from, to }, explains) {
  const isCause = (landed) => landed?.at >= from && landed.at <= to && explains(landed);
  return [...history.sent, ...history.drainCalls].filter(
    (sent) => sent.group === group && sent !== own && isCause(landingOf(sent)),
  );
}

export const delayedWriteRace = (world, window, explains) => delayRaceOf(...causes(world, window, explains));

/** The bot waits 5 s for a read to show its write, so only clocks further apart than that can free the lock too early. */
export const clockSkewRace = (world, window, explains) =>
  world.skewMs > 5 * SECOND && causes(world, window, explains).length ? 'skewed' : undefined;
