import { SECOND } from '../../../src/core/duration.ts';

/** The limits that docs/guarantees.md states. A finding that one of them explains is counted, not hidden. */
export const RACES = {
  moved: 'the group or a node changed between the last read and the write landing',
  late: 'a write was delayed in the network past its deadline',
  frozen: 'a process froze between its last look at the clock and the wire',
  mimicked: 'someone else did or reverted the same while a write was unanswered',
  unrecorded: 'a post was never confirmed, or its process was cut off with it in hand',
};

export const READ_TO_WIRE = 10 * SECOND;

export const delayOf = (...writes) =>
  writes.some((sent) => sent.wasFrozen) ? 'frozen' : writes.some((sent) => sent.isLate) ? 'late' : undefined;

export const movesOf = ({ ledger }, group, from, to) =>
  ledger.moves.filter((move) => move.group === group && move.at >= from && move.at <= to);

const landingOf = (sent) => sent.landed ?? sent.received?.landed;

/** The race behind a delayed write, other than `own`, whose landing on the group in that time `explains` a finding. */
export function strayCause({ ledger }, { group, own, from, to }, explains) {
  const isCause = (landed) => landed?.at >= from && landed.at <= to && explains(landed);
  const writes = [...ledger.sent, ...ledger.acts];
  return delayOf(...writes.filter((sent) => sent.group === group && sent !== own && isCause(landingOf(sent))));
}
