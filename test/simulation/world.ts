// Replicas, a store, a cloud and a ledger of everything that happened, on one timeline.
import { parseCommand } from '../../src/core/command/parse.ts';
import { HOUR, MINUTE } from '../../src/core/duration.ts';
import { readButtonValue } from '../../src/slack/cards/buttons.ts';
import { embeddedStore } from '../../src/store/embedded-store.ts';
import { decide } from '../../src/workflow/decide.ts';
import { changeFreeze } from '../../src/workflow/freeze.ts';
import { indexes } from '../../src/workflow/keys.ts';
import { scale } from '../../src/workflow/propose.ts';
import { revisit, undo } from '../../src/workflow/revisit.ts';
import { STEPS } from '../../src/workflow/worker.ts';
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
    const policy = {
      approvers: APPROVERS,
      approvals,
      removalApprovals: approvals,
      protect: [],
      expiresAfterMs: 5 * MINUTE,
      readOnly: false,
    };
    Object.assign(this, { time, groups, approvals, without, store: embeddedStore(() => time.now) });
    this.config = { command: '/nodegroup', clusters: [{ alias: 'prod', name: 'prod', region: 'eu-west-1', policy }] };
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
    const run = { scale, undo, freeze: changeFreeze, unfreeze: changeFreeze }[command.verb];
    return this.#deliver((context) => run(context, { user, channel: CHANNEL }, command));
  }

  /** `seen` is the version of the card that the person was looking at. */
  click(user, card, seen, { action_id: action, value }) {
    const { id, revision } = readButtonValue(value);
    if (action === 'undo' || action === 'extend')
      return this.#deliver((context) => revisit(context, { user, channel: CHANNEL }, action, id));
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
    for (const [lane, step] of Object.entries(STEPS)) {
      for (const { member: id, score } of await this.store.upTo(indexes.due(lane), Number.POSITIVE_INFINITY, 100)) {
        this.#pollAt(score > time.now ? score : time.now + 2000);
        if (score > time.now) break;
        // At rest the polls are hours apart, and too few to leave to chance.
        const share = this.#isAtRest() ? 1 : 1.2 / this.replicas.length;
        for (const replica of this.replicas) {
          const job = `${lane} ${id}`;
          if (replica.running.has(job) || !time.chance(share)) continue;
          replica.running.add(job);
          replica.handle((context) => step(context, id)).then(() => replica.running.delete(job));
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
