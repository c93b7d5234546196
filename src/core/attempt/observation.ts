import type { Survey } from '../drain/candidates.ts';
import type { DrainObservation } from '../drain/input.ts';
import type { AutoscalerStatus, Node, Read } from '../kubernetes/objects.ts';
import type { Reading } from '../node-group/group.ts';
import type { Shortage } from '../node-group/shortage.ts';
import type { Phrase, Refused } from '../phrase.ts';
import type { Field } from '../sizes.ts';

export type UpdateStatus = { kind: 'running' | 'successful' | 'unreadable' } | { kind: 'failed'; problem: string };

/** The last value that the bot gave a size. `by` names and links the request, or its timer. */
export type Setting = { request: string; value: number; at: number; isRestore: boolean; by: Phrase };
export type Settings = Partial<Record<Field, Setting>>;

/** What was seen of one group. `at` is when the read began: nothing in it is older. */
export type Observation = {
  at: number;
  reading: Reading;
  update?: UpdateStatus;
  shortage?: Shortage;
  /** Where Kubernetes is read, and only once a write is applied. */
  nodes?: Read<Node[]>;
  autoscaler?: AutoscalerStatus;
  /** Before a removal that drains. */
  surveyed?: { kind: 'survey'; survey: Survey } | Refused;
  drain?: DrainObservation;
  /** What the bot's other requests have set. */
  settings?: Settings;
};
