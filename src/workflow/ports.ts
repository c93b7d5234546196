// What the workflow needs from the outside. aws/, slack/, store/ and ops/ each supply their part.

import type { AuditEvent } from '../core/audit.ts';
import type { Delivery } from '../core/card/first-post.ts';
import type { SleepPost } from '../core/card/sleep-delivery.ts';
import type { Cluster, Config } from '../core/cluster/cluster.ts';
import type { Terminated, Termination } from '../core/drain/input.ts';
import type { TerminationRight } from '../core/drain/termination-right.ts';
import type { GroupEntry, GroupRef, Locator, Reading, ScheduledAction } from '../core/node-group/group.ts';
import type { Shortage } from '../core/node-group/shortage.ts';
import type { CardRef, Phrase } from '../core/phrase.ts';
import type { Notice, Request } from '../core/request/request.ts';
import type { Write } from '../core/resource/outcome.ts';
import type { UpdateStatus } from '../core/resource/resource.ts';
import type { Alert } from '../core/watch/watch.ts';
import type { WriteAnswer } from '../core/write/send.ts';
import type { Kubernetes } from './kubernetes-port.ts';
import type { Preflight } from './preflight-port.ts';

export type Lock = { name: string; owner: string; since: number };
export type Scored = { member: string; score: number };

/** One atomic write to the store: all of it happens, or none. */
export type Commit = {
  /** `version` is the one that was read: 0 for a new record. */
  saves?: { key: string; version: number; body: string; ttlMs?: number }[];
  take?: Lock[];
  free?: Pick<Lock, 'name' | 'owner'>[];
  /** `keep` trims the index to its highest scores. */
  add?: (Scored & { index: string; keep?: number })[];
  remove?: { index: string; member: string }[];
  events?: string[];
};
export type Committed = { kind: 'saved' | 'stale' } | { kind: 'locked'; lock: Lock };

/** The store could not answer. A commit that ends this way may or may not have happened. */
export class StoreUnavailable extends Error {}

/** Taken before reads and commits, to learn afterwards that a failover can no longer lose them. */
export type Checkpoint = {
  /** The store's replica had stopped acknowledging when the checkpoint was taken. */
  isReplicaSilent: boolean;
  /** False once the connection or the primary has changed. What was read since the checkpoint may then be gone. */
  isCurrent(): boolean;
  /**
   * Resolves when a replica has every commit so far, also those of other processes, or has been silent for 45 s.
   * `wasHeld` says that this took more than a second. Throws `StoreUnavailable` if the checkpoint is no longer current.
   */
  replicated(): Promise<{ wasHeld: boolean }>;
};

export type Store = {
  /** Undefined if there is no replica to wait for. */
  checkpoint(): Checkpoint | undefined;
  commit(commit: Commit): Promise<Committed>;
  read(key: string): Promise<{ version: number; body: string } | undefined>;
  lock(name: string): Promise<Lock | undefined>;
  /** Highest score first. */
  latest(index: string, limit: number): Promise<Scored[]>;
  /** Lowest score first. */
  upTo(index: string, score: number, limit: number): Promise<Scored[]>;
  /** Oldest first. `since` leaves out what was stored before that time, by the store's clock. */
  events(since?: number): AsyncIterable<string>;
  /** Notes one use, and returns how many there were in the window. */
  tally(name: string, now: number, windowMs: number): Promise<number>;
  isWritable(): Promise<boolean>;
};

/** Whose name a write carries in CloudTrail. With `isBackground`, its calls queue apart from those of approved changes. */
export type CloudTrailActor = { user: string; request: string; isBackground?: true };

/** Each purpose has its own queue of reads, so that previews and the watch never hold up approved work. */
export type Purpose = 'preview' | 'background' | CloudTrailActor;

export type Listed = { entries: GroupEntry[] } | { problem: string; isThrottled?: boolean };

/** No method throws: AWS failing is an ordinary result. */
export type Fleet = {
  list(cluster: Cluster, purpose?: Purpose): Promise<Listed>;
  /** Like `list`, with only names and sizes, which is enough to resolve a target. */
  listNames(cluster: Cluster): Promise<Listed>;
  /** The watch's listing: the ASGs alone, tried once. Which of them are managed groups is told by their tags. */
  listAsgs(cluster: Cluster): Promise<Listed>;
  /** The names from this replica's last listing, with no sizes. They only say which reads are worth starting early. */
  remembered(cluster: Cluster): GroupEntry[] | undefined;
  /** One reading a group, in order. */
  read(cluster: Cluster, groups: Locator[], purpose?: Purpose): Promise<Reading[]>;
  /** The account that the cluster's credentials act in. */
  account(cluster: Cluster, purpose: Purpose): Promise<string | undefined>;
  scheduledActions(cluster: Cluster, asgName: string): Promise<ScheduledAction[] | undefined>;
  isRefreshing(cluster: Cluster, asgName: string): Promise<boolean>;
  shortage(cluster: Cluster, asgName: string, purpose?: Purpose): Promise<Shortage>;
  /** Sends at most once, and never after the write's deadline. */
  send(cluster: Cluster, group: GroupRef, write: Write, actor: CloudTrailActor): Promise<WriteAnswer>;
  /** Terminates an instance and decrements desired. Like `send`, it sends at most once and never after the deadline. */
  terminate(cluster: Cluster, termination: Termination, actor: CloudTrailActor): Promise<Terminated>;
  terminationRight(cluster: Cluster, asgName: string): Promise<TerminationRight>;
  updateStatus(cluster: Cluster, group: GroupRef, updateId: string): Promise<UpdateStatus>;
};

/** No method throws. A card is a function of its request and the time. */
export type Messenger = {
  /** Equal for two requests exactly when their cards look the same. */
  digest(request: Request, now: number): string;
  postCard(request: Request, now: number): Promise<Delivery>;
  updateCard(request: Request, now: number): Promise<Delivery>;
  /** One message. Either a single private notice, or any number for the thread. */
  postNotices(request: Request, notices: Notice[]): Promise<Delivery>;
  /** Posts the alert, or edits it if it has a `ts`. */
  showAlert(alert: Alert): Promise<Delivery>;
  /** Posts a message about sleep, or edits it if it has a `ts`. */
  showSleep(post: SleepPost): Promise<Delivery>;
  announce(channel: string, text: Phrase): Promise<Delivery>;
  /** True only if Slack says so. */
  isDeleted(card: Required<CardRef>): Promise<boolean>;
};

export type Profile = { name?: string; zone?: string };

/** Each method throws when Slack cannot answer. */
export type Directory = {
  isFullMember(user: string): Promise<boolean>;
  profileOf(user: string): Promise<Profile>;
  membersOf(userGroup: string): Promise<string[]>;
};

export type Observer = {
  /** Called after the commit that stored the events. */
  recorded(events: AuditEvent[], request?: Request): void;
  fault(error: unknown, doing: string): void;
};

export type Clock = { now(): number; sleep(ms: number): Promise<void>; uuid(): string };

export type Context = {
  config: Config;
  store: Store;
  fleet: Fleet;
  kubernetes: Kubernetes;
  preflight: Preflight;
  messenger: Messenger;
  directory: Directory;
  observer: Observer;
  clock: Clock;
  /** Something is due now; a hint that saves waiting for the next poll. */
  wake(): void;
};
