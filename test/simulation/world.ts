// Replicas, a store, a cloud and a ledger of everything that happened, on one timeline.
import { parseCommand } from '../../src/core/command/parse.ts';
import { HOUR } from '../../src/core/duration.ts';
import { readButtonValue } from '../../src/slack/cards/buttons.ts';
import { embeddedStore } from '../../src/store/embedded-store.ts';
import { parseConfig } from '../../src/config/file.ts';
import { extendButton, undoButton } from '../../src/workflow/commands/buttons.ts';
import { decide } from '../../src/workflow/commands/decide.ts';
import { changeFreeze } from '../../src/workflow/commands/freeze.ts';
import { proposeTyped } from '../../src/workflow/commands/propose.ts';
import { claimDue } from '../../src/workflow/engine/worker.ts';
import { LANES } from '../../src/workflow/lanes.ts';
import { Replica } from './replica.ts';

export const REQUESTER = 'U0ONCALL';
export const APPROVERS = ['U0FIRST', 'U0SECOND'];
const CHANNEL = 'C0SIMULATED';

/** The safeguards that can be taken away, to show that the checker notices. */
export const SAFEGUARDS = ['version-check', 'lock', 'second-plan', 'deadline'];

export class World {
  ledger = {
    serial: 0,
    sent: [],
    moves: [],
    clicks: [],
    events: [],
    errors: [],
    cards: new Map(),
    requests: new Map(),
    intents: new Map(),
  };
  /** The probability of each fault, wherever it can strike. */
  faults = {};
  onCardChanged = () => {};
  #nextPollAt = Number.POSITIVE_INFINITY;
  #lastDeedAt = 0;

  constructor({ time, groups, approvals = 1, replicas = 1, without }) {
    Object.assign(this, { time, groups, approvals, without, store: embeddedStore(() => time.now) });
    const prod = { region: 'eu-west-1', approvers: APPROVERS, approvals, expiresAfter: '5m', remindAfter: '1m' };
    this.config = parseConfig(JSON.stringify({ clusters: { prod } }), 'the simulation');
    this.replicas = Array.from({ length: replicas }, () => new Replica(this));
  }

  strikes = (fault, exposure = 1) => this.time.chance((this.faults[fault] ?? 0) * exposure);
  onCard = (card) => this.onCardChanged(card);

  commit = async (commit) => {
    if (this.without === 'lock') commit.take = commit.take?.filter(({ name }) => !name.startsWith('group:'));
    if (this.without === 'version-check') {
      for (const save of commit.saves ?? []) save.version = (await this.store.read(save.key))?.version ?? 0;
    }
    const result = await this.store.commit(commit);
    if (result.kind === 'saved') this.#note(commit);
    return result;
  };

  /** `by` is the autoscaler or the console. */
  move(by, group, act) {
    const before = group.live;
    act();
    this.ledger.moves.push({ at: this.time.now, by, group, before, after: group.live });
  }

  type(user, text) {
    const { command } = parseCommand(text);
    const run = { scale: proposeTyped, undo: proposeTyped, freeze: changeFreeze, unfreeze: changeFreeze }[command.verb];
    return this.#deliver((context) => run(context, { user, channel: CHANNEL }, command));
  }

  /** `seen` is the version of the card that the person was looking at. */
  click(user, card, seen, { action_id: action, value }) {
    const { id, revision } = readButtonValue(value);
    if (action === 'undo' || action === 'extend')
      return this.#deliver((context) => ({ undo: undoButton, extend: extendButton })[action](context, { user, channel: CHANNEL, value }));
    this.ledger.clicks.push({ at: this.time.now, user, action, id, revision, seen });
    return this.#deliver((context) => decide(context, { action, id, revision, user, cardTs: card.ts }));
  }

  #deliver(work) {
    this.#lastDeedAt = this.time.now;
    const replica = this.time.pick(this.replicas);
    return replica.isDead ? undefined : replica.handle(work);
  }

  #note({ saves = [], events = [], add = [] }) {
    const { ledger } = this;
    ledger.events.push(...events.map((event) => JSON.parse(event)));
    for (const { key, body } of saves) {
      if (!key.startsWith('request:')) continue;
      const request = JSON.parse(body);
      ledger.requests.set(request.id, request);
      for (const change of request.changes) {
        for (const run of [change.run, change.restore?.run]) {
          const name = run?.write && `${run.write.token} ${run.write.deadline}`;
          if (name && !ledger.intents.has(name))
            ledger.intents.set(name, { request, change, isRestore: run !== change.run });
        }
      }
    }
    for (const { index, score } of add) if (index.startsWith('due:')) this.#pollAt(score);
  }

  /** Stands in for each replica's poll, without the idle ones. Several replicas may go for the same request. */
  async #poll() {
    const { time } = this;
    for (const lane of LANES) {
      for (const { member: id, score } of await this.store.upTo(lane.index, Number.POSITIVE_INFINITY, 100)) {
        this.#pollAt(score > time.now ? score : time.now + 2000);
        if (score > time.now) break;
        // At rest the polls are hours apart, and too few to leave to chance.
        const share = this.#isAtRest() ? 1 : 1.2 / this.replicas.length;
        for (const replica of this.replicas) {
          const job = `${lane.index} ${id}`;
          if (replica.running.has(job) || !time.chance(share)) continue;
          replica.running.add(job);
          replica.handle(async (context) => {
 const rest = await claimDue(context, lane, id).finally(() => replica.running.delete(job));
 await rest?.();
 });
        }
      }
    }
  }

  #pollAt(due) {
    const { time } = this;
    const rest = this.#isAtRest() ? 6 * HOUR : time.between(1, 500);
    const at = Math.max(due, time.now + rest);
    if (at >= this.#nextPollAt) return;
    this.#nextPollAt = at;
    time.after(at - time.now, () => {
      if (this.#nextPollAt !== at) return;
      this.#nextPollAt = Number.POSITIVE_INFINITY;
      this.#poll();
    });
  }

  /** Long after the last deed only a restore waiting out its day is left, and a few looks at that are enough. */
  #isAtRest = () => this.time.now - this.#lastDeedAt > HOUR && !this.#isBusy();

  #isBusy = () =>
    [...this.ledger.requests.values()].some(({ changes }) =>
      changes.some(({ restore }) => restore?.run?.write && restore.run.state !== 'settled'),
    );
}
