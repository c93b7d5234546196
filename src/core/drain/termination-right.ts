// What a drain's card makes of IAM's answer about terminating the group's instances.

import { title } from '../names.ts';
import type { GroupRef } from '../node-group/group.ts';
import { type Message, type Refused, refuse, say } from '../phrase.ts';

/** `doubted`: something speaks against it, short of a denial. `unknown`: IAM could not be reached, which says nothing. */
export type TerminationRight = { kind: 'allowed' | 'denied' } | { kind: 'doubted' | 'unknown'; problem: string };

const GRANT = { literal: 'nodegroup-bot iam-policy' };

export function terminationRefusal(group: GroupRef, right: TerminationRight): Refused | undefined {
  if (right.kind !== 'denied') return undefined;
  const text = say`I cannot drain: AWS does not let me terminate the instances of ${title(group)}. ${GRANT} prints the policy that I need.`;
  return refuse('termination-right', text);
}

/** A doubt refuses nothing, since the only other way to shrink the group is undrained. */
export function terminationWarning(group: GroupRef, right: TerminationRight): Message | undefined {
  if (right.kind !== 'doubted') return undefined;
  const text = say`AWS may not let me terminate the instances of ${title(group)}. ${right.problem} The drain would then stop after its first node's pods have moved. Check that the role has what ${GRANT} prints.`;
  return { code: 'termination-right', text };
}
