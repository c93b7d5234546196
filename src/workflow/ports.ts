// What the workflow needs from the outside. aws/, slack/, store/ and ops/ each supply their part.
import type { AuditEvent } from '../core/audit.ts';
import type { Cluster, Config } from '../core/cluster.ts';
import type { Entry, GroupRef, Locator, Reading, ScheduledAction } from '../core/group.ts';
import type { Phrase } from '../core/phrase.ts';
import type { Notice, Request, Write } from '../core/request/request.ts';
import type { Answer } from '../core/request/run.ts';
import type { Sight, UpdateStatus } from '../core/request/sight.ts';

export type Lock = { name: string; owner: string; since: number };
export type Scored = { member: string; score: number };

/** All of it happens, or none. */
export type Commit = {
  /** `version` is the one that was read: 0 for a new record. */
  saves?: { key: string; version: number; body: string; ttlMs?: number }[];
  take?: (Lock & { ttlMs?: number })[];
  free?: Pick<Lock, 'name' | 'owner'>[];
  /** `keep` trims the index to its highest scores. */
  add?: (Scored & { index: string; keep?: number })[];
  remove?: { index: string; member: string }[];
  events?: string[];
};
export type Committed = { kind: 'saved' | 'stale' } | { kind: 'locked'; lock: Lock };

/** The store could not answer. A commit that ends this way may or may not have happened. */
export class StoreUnavailable extends Error {}

export type Store = {
  commit(commit: Commit): Promise<Committed>;
  read(key: string): Promise<{ version: number; body: string } | undefined>;
  lock(name: string): Promise<Lock | undefined>;
  /** Highest score first. */
  latest(index: string, limit: number): Promise<Scored[]>;
  /** Lowest score first. */
  upTo(index: string, score: number, limit: number): Promise<Scored[]>;
  events(): AsyncIterable<string>;
  /** Notes one use, and returns how many there were in the window. */
  tally(name: string, now: number, windowMs: number): Promise<number>;
  isWritable(): Promise<boolean>;
};

/** Whose name a write carries in CloudTrail. */
export type Actor = { user: string; request: string };

/** No method throws: AWS failing is an ordinary result. */
export type Fleet = {
  list(cluster: Cluster): Promise<{ entries: Entry[] } | { problem: string }>;
  /** One reading a group, in order. With an `actor` it is approved work, which never queues behind previews. */
  read(cluster: Cluster, groups: Locator[], actor?: Actor): Promise<Reading[]>;
  scheduledActions(cluster: Cluster, asgName: string): Promise<ScheduledAction[] | undefined>;
  /** Sends at most once, and never after the write's deadline. */
  send(cluster: Cluster, group: GroupRef, write: Write, actor: Actor): Promise<Answer>;
  updateStatus(cluster: Cluster, group: GroupRef, updateId: string): Promise<UpdateStatus>;
  launchFailure(cluster: Cluster, group: GroupRef, since: number): Promise<Sight['launchFailure']>;
};

export type Undelivered = {
  /** `unanswered` may still land; `lasting` will fail again. */
  kind: 'limited' | 'unanswered' | 'passing' | 'lasting';
  error: string;
  retryAfterMs?: number;
};
export type Delivery = { kind: 'sent'; ts?: string } | Undelivered;

/** No method throws. */
export type Messenger = {
  /** Equal for two requests exactly when their cards look the same. */
  digest(request: Request): string;
  postCard(request: Request): Promise<Delivery>;
  updateCard(request: Request): Promise<Delivery>;
  /** One message. Either a single private notice, or any number for the thread. */
  postNotices(request: Request, notices: Notice[]): Promise<Delivery>;
  announce(channel: string, text: Phrase): Promise<Delivery>;
};

/** Both throw when Slack cannot say. */
export type Directory = {
  isFullMember(user: string): Promise<boolean>;
  membersOf(userGroup: string): Promise<string[]>;
};

export type Observer = {
  /** Called after the commit that stored them. */
  recorded(events: AuditEvent[], request?: Request): void;
  fault(error: unknown, doing: string): void;
};

export type Clock = { now(): number; sleep(ms: number): Promise<void>; uuid(): string };

export type Context = {
  config: Config;
  store: Store;
  fleet: Fleet;
  messenger: Messenger;
  directory: Directory;
  observer: Observer;
  clock: Clock;
  /** Something is due now; a hint that saves waiting for the next poll. */
  wake(): void;
};
