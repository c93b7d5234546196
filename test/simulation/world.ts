// Replicas, a store, a cloud and a history of everything that happened, on one fake clock.

import { parseConfig } from '../../src/config/file.ts';
import { parseCommand } from '../../src/core/command/parse.ts';
import { DAY, HOUR, NEVER } from '../../src/core/duration.ts';
import { changeTo } from '../../src/core/request/request.ts';
import { readButtonValue } from '../../src/slack/cards/buttons.ts';
import { embeddedStore } from '../../src/store/embedded-store.ts';
import { onExtend, onUndo } from '../../src/workflow/commands/buttons.ts';
import { decide } from '../../src/workflow/commands/decide.ts';
import { changeFreeze } from '../../src/workflow/commands/freeze.ts';
import { proposeTyped } from '../../src/workflow/commands/propose.ts';
import { proposeReplacement } from '../../src/workflow/commands/replace.ts';
import { stopRequest } from '../../src/workflow/commands/stop.ts';
import { onWakeButton, wakeOrSleep } from '../../src/workflow/commands/wake.ts';
import { due } from '../../src/workflow/records/keys.ts';
import { REQUESTS } from '../../src/workflow/records/requests.ts';
import { SLEEPS } from '../../src/workflow/records/sleeps.ts';
import { Poller } from './poller.ts';
import { decodeEachTextOnce } from './records.ts';
import { Replica } from './replica.ts';

export const REQUESTER = 'U0ONCALL';
export const APPROVERS = ['U0FIRST', 'U0SECOND'];
export const PROD = { region: 'eu-west-1', approvers: APPROVERS, approvals: 1, watch: false };
const CHANNEL = 'C0SIMULATED';

const COMMANDS = {
  scale: proposeTyped,
  undo: proposeTyped,
  replace: proposeReplacement,
  freeze: changeFreeze,
  unfreeze: changeFreeze,
  wake: wakeOrSleep,
  sleep: wakeOrSleep,
};
const BUTTONS = { undo: onUndo, extend: onExtend };

/** The safeguards that can be taken away, to show that the checker notices, and the flavour in which each matters. */
export const SAFEGUARDS = {
  'version-check': 'ordinary',
  lock: 'ordinary',
  'second-plan': 'ordinary',
  deadline: 'ordinary',
  'lease-renewal': 'ordinary',
  rescheduling: 'ordinary',
  'emptiness-check': 'drain',
  'ready-wait': 'drain',
  'single-send': 'drain',
  uncordon: 'drain',
  'replica-wait': 'ordinary',
  'late-wake': 'sleep',
  notice: 'sleep',
  'generation-test': 'pools',
};

const configs = new Map();
function configOf(clusters) {
  const text = JSON.stringify({ defaults: { expiresAfter: '5m', remindAfter: '1m', preflight: false }, clusters });
  if (!configs.has(text)) configs.set(text, parseConfig(text, 'the simulation'));
  return configs.get(text);
}

/** A scheduler that acts on events misses the morning if it was down at that minute. */
function withoutLateWake(save, now) {
  const stored = save.key.startsWith('sleep:') && JSON.parse(save.body);
  const night = stored?.record?.night;
  if (night?.stage !== 'waking' || night.to > now - HOUR / 4) return save;
  const groups = stored.record.groups.map((group) => ({ ...group, saved: undefined }));
  return { ...save, body: JSON.stringify({ ...stored, record: { ...stored.record, groups } }) };
}

/** Every time in the history is the true one, whatever a replica's clock said. */
export class World {
  history = {
    serial: 0,
    slackCalls: 0,
    sent: [],
    reads: [],
    moves: [],
    clicks: [],
    events: [],
    errors: [],
    busyLoops: [],
    lockHolds: [],
    /** Cordons, evictions, terminations and uncordons. */
    drainCalls: [],
    /** Patches of NodePools, what each listing showed of their usage, and when someone set their limits back. */
    poolPatches: [],
    poolReads: [],
    reverts: [],
    /** What people and failures did to nodes. */
    nodeDisruptions: [],
    /** What the watch's polls saw, and the messages that the watch posted and edited. */
    polls: [],
    posts: [],
    alerts: [],
    /** What Slack showed about sleep, the schedule's writes by token, and the times when every replica was down. */
    sleepPosts: [],
    sleepIntents: new Map(),
    downtimes: [],
    cards: new Map(),
    requests: new Map(),
    intents: new Map(),
  };
  /** The probability of each fault, at each point where it can occur. */
  faults = {};
  /** A region that hangs, or answers more slowly than a lease lasts: `{ region, kind, from, to }`. */
  outage;
  /** Set in the seeds in which Redis has a replica, and fails over. */
  redisReplica;
  /** When the faults stop. */
  faultsEndAt = 0;
  onCard = () => {};
  onSleepPost = () => {};
  #poller = new Poller(this);

  constructor({ time, groups, clusters = { prod: PROD }, replicas = 1, skewMs = 0, ...rest }) {
    Object.assign(this, { time, groups, clusters, skewMs, ...rest });
    decodeEachTextOnce();
    this.store = embeddedStore(() => time.now);
    this.config = configOf(clusters);
    this.replicas = Array.from({ length: replicas }, () => new Replica(this));
  }

  faultOccurs = (fault, faultWeight = 1) => this.time.chance((this.faults[fault] ?? 0) * faultWeight);

  clusterOf = ({ traits }) => Object.keys(this.clusters).find((name) => traits.tags[`kubernetes.io/cluster/${name}`]);

  outageIn(region) {
    const { outage, time } = this;
    return outage?.region === region && outage.from <= time.now && time.now < outage.to ? outage.kind : undefined;
  }

  commit = async (commit, by) => {
    if (this.without === 'lock') commit.take = commit.take?.filter(({ name }) => !name.startsWith('group:'));
    if (this.without === 'rescheduling') commit.remove = commit.remove?.filter(({ index }) => index !== due.changes);
    if (this.without === 'version-check') {
      for (const save of commit.saves ?? []) save.version = (await this.store.read(save.key))?.version ?? 0;
    }
    if (this.without === 'late-wake') commit.saves = commit.saves?.map((save) => withoutLateWake(save, this.time.now));
    const result = await this.store.commit(commit);
    if (result.kind !== 'saved') return result;
    this.redisReplica?.commits.push({ commit, at: this.time.now, by });
    this.#note(commit, this.time.now);
    this.#poller.note(commit);
    return result;
  };

  /** After a failover the store, and the history of what it recorded, hold only these commits. */
  rebuildFrom(commits) {
    let replayedAt = null;
    this.store = embeddedStore(() => replayedAt ?? this.time.now);
    Object.assign(this.history, {
      events: [],
      lockHolds: [],
      requests: new Map(),
      intents: new Map(),
      sleepIntents: new Map(),
    });
    for (const { commit, at } of commits) {
      replayedAt = at;
      // The embedded store has done a commit by the time the call returns.
      void this.store.commit(commit);
      this.#note(commit, at);
    }
    replayedAt = null;
    this.#poller.rebuildFrom(commits.map(({ commit }) => commit));
  }

  /** `by` is the autoscaler, the console or AWS. */
  move(by, group, change) {
    const before = group.live;
    change();
    this.history.moves.push({ at: this.time.now, by, group, before, after: group.live });
  }

  type(user, text) {
    const { command } = parseCommand(text);
    if (!command) throw new Error(`"${text}" is no command`);
    return this.deliver((context) => COMMANDS[command.verb](context, { user, channel: CHANNEL }, command));
  }

  /** `seen` is the version of the card that the person was looking at. */
  click(user, card, seen, { action_id: action, value }) {
    if (BUTTONS[action]) return this.deliver((context) => BUTTONS[action](context, { user, channel: CHANNEL, value }));
    const { id, revision } = readButtonValue(value);
    this.history.clicks.push({ at: this.time.now, user, action, id, revision, seen });
    if (action === 'stop') return this.deliver((context) => stopRequest(context, id, user));
    return this.deliver((context) => decide(context, { action, id, revision, user, cardTs: card.ts }));
  }

  clickWake = (user, value) => this.deliver((context) => onWakeButton(context, { user, channel: CHANNEL, value }));

  /** The replicas are restarted with another config. */
  reconfigure(clusters) {
    this.config = configOf(clusters);
    for (const replica of this.replicas) replica.restartAfter(1000);
  }

  lockHoldOn = ({ arn }) => this.history.lockHolds.findLast((hold) => hold.arn === arn && hold.to === NEVER);

  /** After the faults end, a watched cluster, or a restore that waits for its bound to fit, is polled only a few times. */
  skipPollsUntil({ id, reconciler, polledAt = 0 }) {
    // A watch with alerts would poll for ever.
    if (reconciler.index === due.watches && polledAt > this.watchedUntil)
      return this.clusters.prod.alerts ? NEVER : polledAt + 4 * DAY;
    const request = this.history.requests.get(id);
    const isWaiting = ({ restore }) =>
      !restore?.pending.length || (restore.stuck && !restore.attempt && !restore.applied?.countAt);
    const canSkipPolls =
      reconciler.index === due.changes &&
      polledAt > this.faultsEndAt &&
      request?.state === 'done' &&
      request.changes.some(({ restore }) => restore?.stuck) &&
      request.changes.every(isWaiting);
    return canSkipPolls ? polledAt + 12 * HOUR : 0;
  }

  deliver(work) {
    const replica = this.time.pick(this.replicas);
    return replica.isDead ? undefined : replica.handle(work);
  }

  #note({ saves = [], events = [], take = [], free = [] }, at) {
    const { history } = this;
    for (const event of events) history.events.push(Object.assign(JSON.parse(event), { at }));
    for (const { key, body } of saves)
      if (key.startsWith('request:')) this.#noteRequest(REQUESTS.decode(body).record, at);
    for (const { body } of saves.filter(({ key }) => key.startsWith('sleep:')))
      for (const { attempt, sending } of SLEEPS.decode(body).record.groups)
        if (attempt?.write && !history.sleepIntents.has(attempt.write.token))
          history.sleepIntents.set(attempt.write.token, { sending, at });
    for (const { name, owner } of take)
      if (name.startsWith('group:')) history.lockHolds.push({ arn: name.slice(6), owner, from: at, to: NEVER });
    for (const { name, owner } of free) {
      const hold = this.lockHoldOn({ arn: name.slice(6) });
      if (hold?.owner === owner) hold.to = at;
    }
  }

  #noteRequest(request, at) {
    const { requests, intents } = this.history;
    requests.set(request.id, request);
    for (const change of request.changes) {
      for (const attempt of [...change.steps.map((step) => step.attempt), change.restore?.attempt]) {
        const name = attempt?.state === 'sending' && `${attempt.write.token} ${attempt.write.sentAt}`;
        if (name && !intents.has(name))
          intents.set(name, {
            request,
            change,
            write: attempt.write,
            isRestore: attempt === change.restore?.attempt,
            restoresOfGroup: [...requests.values()].flatMap(
              (other) => changeTo(other, change.resource.id)?.restore?.pending ?? [],
            ),
            at,
          });
      }
    }
  }
}
