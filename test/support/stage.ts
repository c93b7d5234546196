// A sandbox with people in it, and the real bot on it: in this process, or as processes of the built bin.

import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { startBot } from '../../src/cli/start.ts';
import { parseConfig } from '../../src/config/file.ts';
import { createLog } from '../../src/ops/log.ts';
import { Cloud } from '../../src/sandbox/aws/cloud.ts';
import { startAws } from '../../src/sandbox/aws/server.ts';
import { overHttp } from '../../src/sandbox/slack/delivery.ts';
import { startSlack } from '../../src/sandbox/slack/server.ts';
import { slackUserActions } from '../../src/sandbox/slack/user-actions.ts';
import { TOKENS, Workspace } from '../../src/sandbox/slack/workspace.ts';
import { openRedis } from '../../src/store/redis-connection.ts';
import { redisStore } from '../../src/store/redis-store.ts';
import { RECONCILERS } from '../../src/workflow/background/background.ts';
import { launchBin } from './processes.ts';
import { Shown } from './shown.ts';
import { startSocketServer } from './socket.ts';
import { until } from './wait.ts';

export const [ONCALL, APPROVER, SECOND_APPROVER, RESPONDER, MEMBER, GUEST, OUTSIDER] = [
  'U0ONCALL',
  'U0APPROVER',
  'U0SECOND',
  'U0RESPONDER',
  'U0MEMBER',
  'U0GUEST',
  'U0OUTSIDER',
];
export const SRE = 'S0SRETEAM';
export const [CHANNEL, OTHER_CHANNEL] = ['C0INCIDENT', 'C0RANDOM'];

/** Shorter than the 10 s within which a write must follow its read, so that the end of a pause makes none late. */
const LONGEST_PAUSE = 8000;

function populated(now) {
  const workspace = new Workspace(now);
  for (const id of [ONCALL, APPROVER, SECOND_APPROVER, RESPONDER, MEMBER, GUEST, OUTSIDER]) {
    const name = id.slice(2).toLowerCase();
    workspace.people.set(id, { name, standing: id === GUEST || id === OUTSIDER ? name : undefined });
  }
  workspace.userGroups.set(SRE, { name: 'sre', members: [APPROVER, SECOND_APPROVER, GUEST, OUTSIDER] });
  workspace.channels.set(CHANNEL, 'incident').set(OTHER_CHANNEL, 'random');
  return workspace;
}

/**
 * `policy` is that of the one cluster, prod; `clusters` replaces it. A test has to ask for `preflight`, because its lines
 * reach a card at no fixed moment.
 */
const configOf = ({ policy, clusters = { prod: { region: 'eu-west-1', ...policy } } }) =>
  stringify({ defaults: { approvers: [SRE], preflight: false }, clusters });

export class Stage {
  prefix = `{${randomUUID()}}:`;
  /** Payloads go to each of these in turn. */
  ports = [];
  #skipped = 0;
  #turn = 0;
  #cleanUps = [];

  /** While this is set, the clock stands at `at`. It runs again at the real time `until`. */
  #pause;
  now = () => (Date.now() < this.#pause?.until ? this.#pause.at : Date.now()) + this.#skipped;
  workspace = populated(this.now);
  cloud = new Cloud(this.now);

  static async open(redisUrl, { socketMode = false, sessionMs } = {}) {
    const stage = Object.assign(new Stage(), { redisUrl });
    stage.socket = socketMode ? await startSocketServer() : undefined;
    stage.slack = await startSlack(stage.workspace, stage.socket?.url);
    stage.aws = await startAws(stage.cloud, { sessionMs });
    stage.folder = mkdtempSync(join(tmpdir(), 'nodegroup-test-'));
    const deliver = stage.socket?.deliver ?? overHttp(() => stage.ports[stage.#turn++ % stage.ports.length]);
    stage.hands = slackUserActions(stage.workspace, stage.slack.url, deliver);
    stage.onClose(() => {
      for (const server of [stage.slack, stage.aws, stage.socket]) server?.stop();
      rmSync(stage.folder, { recursive: true });
    });
    return stage;
  }

  onClose = (cleanUp) => this.#cleanUps.unshift(cleanUp);

  async close() {
    for (const cleanUp of this.#cleanUps) await cleanUp();
  }

  /**
   * Waits until nothing is due and no step is under way. The clock stands still meanwhile, or on a busy machine a drain's
   * next poll would always be due by the time its last one has ended.
   */
  async idle() {
    const isBusy = async ({ key }, { member, score }) => {
      const { leases = {} } = JSON.parse((await this.store.read(key(member)))?.body ?? '{}');
      return score <= this.now() || Object.keys(leases).length > 0;
    };
    const hasWork = async (reconciler) => {
      const entries = await this.store.latest(reconciler.index, 100);
      return (await Promise.all(entries.map((entry) => isBusy(reconciler, entry)))).includes(true);
    };
    // A turn may move its record from an index that has yet to be read to one that has been, so they are read twice.
    const isQuiet = async () => !(await Promise.all(RECONCILERS.map(hasWork))).includes(true);
    this.#pause = { at: this.now() - this.#skipped, until: Date.now() + LONGEST_PAUSE };
    try {
      await until('the bot to be idle', async () => (await isQuiet()) && isQuiet());
    } finally {
      this.#pause = undefined;
    }
  }

  /** Moves the clock of the sandbox and of a bot in this process. */
  jump(ms) {
    this.#skipped += ms;
  }

  /** Jumps between two steps of the bot, and lets it catch up. */
  async skip(ms) {
    await this.idle();
    this.jump(ms);
    await this.idle();
  }

  /** Skips ahead, `stepMs` at a time, until `isDone` holds. */
  async passUntil(isDone, stepMs = 5000) {
    const shown = () => this.workspace.messages.map((message) => new Shown(this, message).text).join('\n');
    await until(
      () => `${isDone}, with these messages:\n${shown()}`,
      async () => {
        await this.idle();
        if (isDone()) return true;
        this.jump(stepMs);
      },
      60_000,
    );
  }

  get #slackEnvironment() {
    const mode = this.socket ? { SLACK_APP_TOKEN: TOKENS.app } : { SLACK_SIGNING_SECRET: TOKENS.signingSecret };
    return { SLACK_BOT_TOKEN: TOKENS.bot, SLACK_API_URL: this.slack.apiUrl, HOST: '127.0.0.1', PORT: 0, ...mode };
  }

  async connect() {
    if (this.redis) return this.store;
    this.redis = await openRedis(this.redisUrl);
    this.store = redisStore(this.redis, this.prefix);
    this.onClose(() => this.redis.disconnect());
    return this.store;
  }

  /** A bot in this process. Another call replaces it, as a deployment with a new config does. */
  async start(config = {}) {
    await this.bot?.stop();
    const isFirst = !this.bot;
    this.bot = await startBot({
      config: parseConfig(configOf(config), 'the test'),
      environment: this.#slackEnvironment,
      store: await this.connect(),
      log: createLog('silent', []),
      aws: this.aws.override,
      clock: { now: this.now, sleep, uuid: randomUUID },
    });
    this.ports = [this.bot.port];
    if (isFirst) this.onClose(() => this.bot.stop());
  }

  /** For the built bin. */
  environment(config = {}) {
    const NODEGROUP_CONFIG = join(this.folder, `${randomUUID()}.yml`);
    writeFileSync(NODEGROUP_CONFIG, typeof config === 'string' ? config : configOf(config));
    const aws = { AWS_ENDPOINT_URL: this.aws.url, AWS_ACCESS_KEY_ID: 'sandbox', AWS_SECRET_ACCESS_KEY: 'sandbox' };
    return { ...this.#slackEnvironment, ...aws, NODEGROUP_CONFIG, REDIS_URL: this.redisUrl, REDIS_PREFIX: this.prefix };
  }

  /** A process of the built bin, ready and receiving its share of the payloads. */
  async replica(config, environment, launcher = launchBin) {
    const replica = launcher(['start'], { ...this.environment(config), ...environment });
    this.onClose(() => replica.end());
    const [, port] = await until(
      () => `a start: ${replica.stdout}${replica.stderr}`,
      () => /"port":(\d+)/.exec(replica.stdout),
      60_000,
    );
    replica.port = Number(port);
    replica.get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
    replica.isReady = async () => (await replica.get('/readyz')).ok;
    await until('/readyz', replica.isReady);
    this.ports.push(replica.port);
    return replica;
  }

  /** Does `deed`, and returns the next message that is not a thread reply. */
  async next(deed) {
    const { messages } = this.workspace;
    const from = messages.length;
    await deed();
    return new Shown(this, await until('an answer', () => messages.slice(from).find(({ threadTs }) => !threadTs)));
  }

  type = (user, text, channel = CHANNEL) => this.next(() => this.hands.type(user, channel, text));

  /** On-call's command, which must give a card. */
  async card(text) {
    const card = await this.type(ONCALL, text);
    if (card.message.only) throw new Error(`No card, but: ${card.text}`);
    return card;
  }

  /** The same, once the bot has stored that it posted. A fault before that leaves the card to the longer posting lease. */
  async storedCard(text) {
    const posts = async () => (await this.eventsOf('card_posted')).length;
    const before = await posts();
    const card = await this.card(text);
    await until('the card to be on record', async () => (await posts()) > before);
    return card;
  }

  /** A command that must be answered privately. Returns the answer's text. */
  async privately(text, user = ONCALL, channel = CHANNEL) {
    const answer = await this.type(user, text, channel);
    if (answer.message.only !== user) throw new Error(`Not a private answer: ${answer.text}`);
    return answer.text;
  }

  /** The whole way from a command to applied. */
  async apply(text) {
    const card = await this.card(text);
    await card.click(APPROVER, card.buttons[0]);
    await card.says(/^(?!.*⏳ (Approved|AWS|Draining)).*Applied/s);
    return card;
  }

  /** Every call of one action that AWS or Slack has received. */
  calls = (wanted) =>
    [...this.aws.traffic.calls, ...this.slack.traffic.calls].filter(({ action }) => action === wanted);

  eventsOf = async (name) => (await this.wholeAudit()).filter(({ event }) => event === name);

  /** Leaves out the policies, which each start records in the background. */
  audit = async () => (await this.wholeAudit()).filter(({ event }) => event !== 'policy_loaded');

  async wholeAudit() {
    const events = [];
    for await (const line of (await this.connect()).events()) events.push(JSON.parse(line));
    return events;
  }
}
