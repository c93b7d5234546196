// Runs the real bot against the sandbox, with the in-memory store.
import { parseArgs } from 'node:util';
import { readEnvironment } from '../config/environment.ts';
import { parseConfig } from '../config/file.ts';
import { SetupError } from '../config/setup-error.ts';
import { createLog } from '../ops/log.ts';
import { startAws } from '../sandbox/aws/server.ts';
import { servePage } from '../sandbox/demo/page-server.ts';
import { ScenarioFailure } from '../sandbox/demo/scenario-helpers.ts';
import { allScenarios, keepDevAwake, raiseMax } from '../sandbox/demo/scenarios.ts';
import { startShopCluster } from '../sandbox/demo/shop.ts';
import { CONFIG, demoWorld } from '../sandbox/demo/world.ts';
import { overHttp } from '../sandbox/slack/delivery.ts';
import { startSlack } from '../sandbox/slack/server.ts';
import { slackUserActions } from '../sandbox/slack/user-actions.ts';
import { TOKENS } from '../sandbox/slack/workspace.ts';
import { embeddedStore } from '../store/embedded-store.ts';
import { startBot, stopSignal } from './start.ts';

export async function run(args: string[]): Promise<number> {
  const { values } = parseArgs({ args, options: { once: { type: 'boolean' } } });
  const { PORT } = readEnvironment(['PORT']);
  const world = demoWorld();
  const [slack, aws, shop] = await Promise.all([
    startSlack(world.workspace),
    startAws(world.cloud),
    startShopCluster(world.cloud),
  ]);
  const bot = await startBot({
    config: parseConfig(CONFIG, 'the demo'),
    environment: {
      SLACK_BOT_TOKEN: TOKENS.bot,
      SLACK_SIGNING_SECRET: TOKENS.signingSecret,
      SLACK_API_URL: slack.apiUrl,
      HOST: '127.0.0.1',
      PORT: 0,
    },
    store: embeddedStore(Date.now),
    log: createLog('warn', []),
    aws: aws.override,
  });
  const slackUser = slackUserActions(
    world.workspace,
    slack.url,
    overHttp(() => bot.port),
  );

  await keepDevAwake(slackUser);
  console.log('This is the real bot against a simulated Slack, AWS and Kubernetes. Nothing leaves this machine.');
  // Without --once, play only the first scenario. The visitor plays the others on the page.
  await (values.once ? allScenarios : raiseMax)(world, slackUser, shop).catch((error) => {
    throw error instanceof ScenarioFailure ? new SetupError(`The demo went wrong: ${error.message}.`) : error;
  });
  if (values.once) return 0;

  const page = await servePage(world, slackUser, PORT, shop).catch((error) => {
    throw new SetupError(`Cannot serve the page (${error}). Set PORT to another port, or to 0 for any free one.`);
  });
  console.log(`\nTry it yourself at ${page.url}  (Ctrl-C stops it)`);
  await stopSignal();
  return 0;
}
