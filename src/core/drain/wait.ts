// The shape of one wait in a node's turn.

import type { Node } from '../kubernetes/objects.ts';
import type { Group } from '../node-group/group.ts';
import type { Message } from '../phrase.ts';
import type { ActiveDrain, DrainIn } from './drain.ts';
import type { DrainEffect, DrainInput, NodePods } from './input.ts';
import type { NamedInstance } from './instance.ts';

export type Evicting = DrainIn<'evicting'>;

/** What one poll read about the current node. `allNodes` and `survey` are there only when the drain asked for them. */
export type NodeView = NodePods & { target: NamedInstance; node?: Node; group: Group; allNodes?: Node[]; at: number };

/** With neither `waiting` nor `stop`, the wait is over. Without `dueAt`, the next poll comes at the usual pace. */
export type WaitResult = {
  drain: Evicting;
  waiting?: Message;
  effects?: DrainEffect[];
  dueAt?: number;
  stop?: Message;
};

export type Wait = (drain: Evicting, view: NodeView, input: DrainInput) => WaitResult;

export const withTurn = (drain: Evicting, change: Partial<Evicting['turn']>): Evicting => ({
  ...drain,
  turn: { ...drain.turn, ...change },
});

/** A node that is not Ready is replaced whatever runs on it, if the card said so and it is still not Ready. */
export const isWrittenOff = ({ purpose }: ActiveDrain, { target, node }: Pick<NodeView, 'target' | 'node'>) =>
  purpose === 'replace' && target.isNotReady === true && node?.isReady === false;
