// What the watch's end-to-end tests share.
import { MINUTE } from '../../src/core/duration.ts';
import { due } from '../../src/workflow/records/keys.ts';
import { Shown } from '../support/shown.ts';
import { OTHER_CHANNEL } from '../support/stage.ts';
import { until } from '../support/wait.ts';

export const alerts = { channel: OTHER_CHANNEL, after: '1m' };

/** Lets the watch poll `count` times. Its second poll may be a minute and a half away. */
export async function looks(stage, count) {
  await until('a watch', async () => (await stage.store.latest(due.watches, 1)).length);
  for (let poll = 0; poll < count; poll++) await stage.skip(1.5 * MINUTE);
}

export const posted = (stage) =>
  stage.workspace.messages
    .filter(({ channel, only }) => channel === OTHER_CHANNEL && !only)
    .map((message) => new Shown(stage, message));

export async function gauges(port, name) {
  const text = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  const lines = text.split('\n').filter((line) => line.startsWith(`nodegroup_${name}`) && !line.endsWith(' 0'));
  return lines.map((line) => line.slice(`nodegroup_${name}`.length).trim());
}

export const refusal = (code) => () => ({
  status: 400,
  body: `<ErrorResponse><Error><Code>${code}</Code><Message>No</Message></Error></ErrorResponse>`,
});
