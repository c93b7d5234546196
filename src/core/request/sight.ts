import type { Cluster } from '../cluster.ts';
import type { Freeze } from '../freeze.ts';
import type { Reading } from '../group.ts';
import type { Draft } from './draft.ts';

export type UpdateStatus = { kind: 'running' | 'successful' | 'unreadable' } | { kind: 'failed'; problem: string };

/** What AWS showed of one group. `at` is when the read began: nothing in it is older. */
export type Sight = {
  at: number;
  reading: Reading;
  update?: UpdateStatus;
  launchFailure?: { at: number; message: string };
};

/** All that a step may know besides the request. */
export type World = {
  /** Missing when the config no longer has it. */
  cluster?: Cluster;
  freezes: Freeze[];
  /** By group ARN, for the runs that are due. */
  sights: Map<string, Sight>;
  /** Other requests that owe a restore on these groups. */
  earlier: Draft[];
  newToken(): string;
};

export const UNCONFIGURED = 'Its cluster is no longer in the config.';
