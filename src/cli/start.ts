// The one place that wires the parts together.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { type AwsOptions, awsAccess } from '../aws/access.ts';
import { clusterAccess } from '../aws/cluster-access.ts';
import { awsFleet } from '../aws/fleet.ts';
import { loadPreflight } from '../aws/preflight/load.ts';
import { ALL_VARIABLES, type Environment, readEnvironment, secretsOf } from '../config/environment.ts';
import { loadConfig } from '../config/file.ts';
import { SetupError } from '../config/setup-error.ts';
import type { AuditEvent } from '../core/audit.ts';
import type { Config } from '../core/cluster/cluster.ts';
import { kubernetesApi } from '../kubernetes/api.ts';
import { ownClusterFinder } from '../kubernetes/own-cluster.ts';
import { findOwnInstance } from '../kubernetes/own-instance.ts';
import { faultLogger } from '../ops/faults.ts';
import { serve } from '../ops/http.ts';
import { createLog, type Log } from '../ops/log.ts';
import { createMetrics, type Metrics } from '../ops/metrics.ts';
import { slackApp } from '../slack/app.ts';
import { failureOf, rejectsToken, type SlackOptions, slackClient } from '../slack/client.ts';
import { slackDirectory } from '../slack/directory.ts';
import { slackIdentity } from '../slack/identity.ts';
import { slackMessenger } from '../slack/messenger.ts';
import { redisClock } from '../store/redis-clock.ts';
import { connectRedis } from '../store/redis-connection.ts';
import { followReplication, type ReplicaState } from '../store/redis-replication.ts';
import { redisStore } from '../store/redis-store.ts';
import { startBackgroundWork } from '../workflow/background/background.ts';
import { loadBacklog } from '../workflow/background/backlog.ts';
import type { Clock, Observer, Store } from '../workflow/ports.ts';
import { type ReplicaContext, rememberOwnInstance } from '../workflow/replicas/instances.ts';
import { checkEviction, logReplicaState } from './start/redis.ts';

/**
 * Shutdown must fit in the 30 s that Kubernetes allows by default. Unfinished work stays in Redis for the next replica.
 */
const LONGEST_STOP_MS = 22_000;

export type Setup = {
  config: Config;
  environment: Omit<Environment, 'REDIS_URL' | 'REDIS_PREFIX' | 'NODEGROUP_CONFIG' | 'LOG_LEVEL'>;
  store: Store;
  log: Log;
  aws?: AwsOptions['override'];
  clock?: Clock;
  replicaState?(): ReplicaState;
};

const systemClock: Clock = { now: Date.now, sleep, uuid: randomUUID };

const observerOf = (log: Log, metrics: Metrics, onEvents: (events: AuditEvent[]) => void): Observer => ({
  recorded(events, request) {
    for (const audit of events) log.info({ audit }, audit.event);
    if (request) metrics.recorded(events, request);
    onEvents(events);
  },
  fault: faultLogger(log),
});

const setupFailure = (describe: (error: unknown) => string) => (error: unknown) => {
  throw new SetupError(describe(error));
};

export async function startBot({ config, environment, store, log, aws, clock = systemClock, replicaState }: Setup) {
  const metrics = createMetrics(() => replicaState?.() === 'lost');
  const awsOptions = { override: aws, now: clock.now, onError: metrics.awsError };
  const access = awsAccess(awsOptions);
  const preflight = await loadPreflight(config.clusters, access, clock.now);

  const options: SlackOptions = {
    botToken: environment.SLACK_BOT_TOKEN,
    apiUrl: environment.SLACK_API_URL,
    warn: (message) => log.warn(message),
    onError: metrics.slackError,
  };
  const client = slackClient(options);
  const identity = slackIdentity(client, options);
  const style = {
    command: config.command,
    get workspaceUrl() {
      return identity.workspace()?.url ?? '';
    },
  };

  const kubernetesAccess = clusterAccess(awsOptions);
  const context: ReplicaContext = {
    config,
    store,
    clock,
    fleet: awsFleet(awsOptions, access),
    preflight,
    kubernetes: kubernetesApi({ access: kubernetesAccess, noProxy: aws && '*' }),
    messenger: slackMessenger(client, style, options),
    directory: slackDirectory(client, identity.workspace, options),
    observer: observerOf(log, metrics, (events) => background.onEvents(events)),
    wake: () => background.wake(),
    isOwnCluster: ownClusterFinder(environment, kubernetesAccess),
    ownInstance: rememberOwnInstance(
      () => findOwnInstance(environment),
      (problem) => log.info(`The bot does not know which instance it runs on. ${problem}`),
    ),
  };
  const credentials = { appToken: environment.SLACK_APP_TOKEN, signingSecret: environment.SLACK_SIGNING_SECRET };
  const slack = slackApp({ context, client, style, options, cardPosted: metrics.cardPosted }, credentials);
  const connect = async () => {
    const rejection = await identity.answered;
    if (rejection) throw new SetupError(`Slack did not confirm SLACK_BOT_TOKEN (${rejection.error}). Check the token.`);
    await slack
      .open()
      .catch(
        setupFailure(
          (error) => `Slack refused SLACK_APP_TOKEN (${failureOf(error).error}). It needs the scope connections:write.`,
        ),
      );
  };

  const routes = {
    slackEvents: slack.requestListener,
    notReadyReasons: async () => [
      ...((await store.isWritable()) ? [] : ['Redis is unreachable, or takes no writes']),
      ...(identity.workspace() ? [] : ['Slack has not confirmed the token']),
      ...(slack.isOpen() ? [] : ['The socket to Slack is down']),
    ],
    metrics: async () => ({
      type: metrics.contentType,
      body: await metrics.render(await loadBacklog(context).catch(() => undefined)),
    }),
  };
  const server = await serve(routes, environment.HOST, environment.PORT).catch(
    setupFailure((error) => `Cannot listen (${error}). Check HOST and PORT.`),
  );
  const background = startBackgroundWork(context);
  const connected = connect();
  await Promise.race([
    connected,
    identity.firstTry.then((failure) => (failure && !rejectsToken(failure) ? undefined : connected)),
  ]);
  log.info(
    { port: server.port, mode: slack.requestListener ? 'http' : 'socket', clusters: config.clusters.length },
    'Started',
  );

  return {
    port: server.port,
    /** Rejects if Slack was unreachable at startup and later refuses a token. */
    connected,
    /** Stops accepting work, then finishes the Slack payloads that were already acknowledged. */
    async stop() {
      const working = background.stop();
      await Promise.all([server.close(), slack.close()]);
      await Promise.all([slack.drain(), working]);
    },
  };
}

export const stopSignal = () => Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);

export async function run(args: string[]): Promise<number> {
  parseArgs({ args });
  const environment = readEnvironment(ALL_VARIABLES);
  const config = loadConfig(environment.NODEGROUP_CONFIG);
  const log = createLog(environment.LOG_LEVEL, secretsOf(environment));
  process.on('uncaughtException', (err) => {
    log.fatal({ err }, 'Crashed');
    process.exit(1);
  });

  const redis = connectRedis(environment.REDIS_URL, (err) =>
    log.error({ err }, 'Redis is unreachable. Check REDIS_URL'),
  );
  const signalled = stopSignal();
  const clock = { ...systemClock, now: redisClock(redis) };
  const replication = followReplication(redis, environment.REDIS_PREFIX, (state, before) =>
    logReplicaState(log, state, before),
  );
  const store = redisStore(redis, environment.REDIS_PREFIX, replication);
  const starting = checkEviction(redis, log).then(() =>
    startBot({ config, environment, log, store, clock, replicaState: replication.state }),
  );
  const bot = await Promise.race([starting, signalled]);
  await Promise.race([signalled, 'connected' in bot ? bot.connected.then(() => signalled) : signalled]);
  log.info('Stopping');
  if ('stop' in bot) await Promise.race([bot.stop(), sleep(LONGEST_STOP_MS)]);
  replication.stop();
  redis.disconnect();
  log.info('Stopped');
  return 0;
}
