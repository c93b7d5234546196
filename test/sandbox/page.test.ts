// The demo's page in Chromium: CHROMIUM names the program, or it is found on the PATH.
import { execSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { CHANNEL, demoWorld, ON_CALL } from '../../src/sandbox/demo/world.ts';
import { slackUserActions } from '../../src/sandbox/slack/user-actions.ts';
import { launchBin } from '../support/processes.ts';
import { until } from '../support/wait.ts';

const executablePath =
  process.env.CHROMIUM ?? execSync('command -v chromium || command -v chromium-browser').toString().trim();
const browser = await chromium.launch({ executablePath });
afterAll(() => browser.close());

async function open(url, width) {
  const page = await browser.newPage({
    viewport: { width, height: width < 800 ? 667 : 800 },
    timezoneId: 'Asia/Tokyo',
  });
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  page.on('response', (response) => response.ok() || errors.push(`${response.status()} ${response.url()}`));
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(url);
  const button = (name) => page.getByRole('button', { name, exact: true }).last();
  return {
    page,
    button,
    press: (name) => button(name).click(),
    confirm: () => page.locator('#confirm button').last().click(),
    sees: (text) => page.getByText(text).last().waitFor(),
    sizesAre: (group, sizes) => page.getByRole('region', { name: group, exact: true }).getByText(sizes).waitFor(),
    focused: () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent),
    async type(text) {
      await page.getByLabel('/nodegroup').fill(text);
      await page.keyboard.press('Enter');
    },
  };
}

async function openDemo(width) {
  const demo = launchBin(['demo'], { PORT: '0' });
  onTestFinished(async () => expect(await demo.end('SIGINT')).toBe(0));
  const [url] = await until(
    () => `the page: ${demo.stderr}`,
    () => /http:\S+/.exec(demo.stdout),
  );
  return open(url, width);
}

/** The page without a bot: the test posts, and `sent` holds what a bot would have been sent. */
async function openBare(width) {
  // The page's scripts exist only once built.
  const { servePage } = await import(new URL('../../dist/sandbox/demo/page-server.js', import.meta.url).href);
  const [world, sent] = [demoWorld(), []];
  const slackUser = slackUserActions(world.workspace, '', async ({ payload }) => sent.push(payload) && {});
  const server = await servePage(world, slackUser, 0);
  onTestFinished(server.stop);
  const post = (blocks, rest) => world.workspace.post({ channel: CHANNEL, text: 'a', blocks, ...rest });
  return { ...(await open(server.url, width)), ...world, sent, post };
}

const plain = (text) => ({ type: 'plain_text', text });
const section = (text, accessory) => ({ type: 'section', text: plain(text), accessory });
const action = (label, value, confirm) => ({ type: 'button', action_id: label, text: plain(label), value, confirm });
const actions = (...elements) => ({ type: 'actions', elements });

test('type, move the autoscaler, switch person, confirm a removal, and watch the sizes', async () => {
  const { page, press, confirm, sees, sizesAre, type } = await openDemo(1280);
  await sees('Simulation');
  await type('scale prod/web max=3 reason=<img src=x onerror=alert(1)>');
  await sees('Reason: <img src=x onerror=alert(1)>');
  await press('Approve removal');
  await confirm();
  await sees('You cannot approve your own request');

  await press('Autoscaler grows prod/web');
  await sizesAre('prod/web', '2/5/5');
  await press('@approver');
  for (const count of ['1 node', '2 nodes']) {
    await sees(`Removes ${count}.`);
    await press('Approve removal');
    await page.locator('#confirm').getByText(count).first().waitFor();
    await confirm();
  }
  await sizesAre('prod/web', '2/3/3');
  expect(await page.getByText('You cannot approve').count()).toBe(0);
});

test('on a phone: the form, its errors and the App Home, with nothing wider than the screen', async () => {
  const { page, press, sees, sizesAre } = await openDemo(375);
  await press('Open the form');
  await page.getByLabel('Cluster').selectOption('prod');
  await page.getByRole('checkbox', { name: 'general' }).check();
  await sees('1/2/5 · 2 in service');
  await page.getByLabel('Desired').fill('9');
  await press('Preview');
  await sees("Desired 9 is above prod/general's max of 5");
  await page.getByLabel('Max', { exact: true }).fill('9');
  await press('Preview');
  await sees('Starts 7 nodes');
  const overflow = () =>
    [...document.querySelectorAll('html, #channel, pre')].filter((one) => one.scrollWidth > one.clientWidth).length;
  expect(await page.evaluate(overflow)).toBe(0);

  await press('@approver');
  await press('App Home');
  await page.getByRole('link', { name: 'open the card' }).first().click();
  await press('Approve');
  await press('Live sizes');
  await sizesAre('prod/general-20260505082734383300000010', '1/9/9');
});

test('a visitor triggers an alert, a Terraform revert and a blocked drain, and resolves each', async () => {
  const { page, press, confirm, sees, sizesAre } = await openDemo(1280);
  await press('Traffic spike');
  await press('Raise max to 5');
  await press('Emergency');
  await sizesAre('shop/checkout', '1/5/5');
  await sees(/✅ Applied. \d of \d Ready/);
  await press('Terraform applies');
  await press('Reapply');
  await press('@approver');
  await press('Approve');
  await sizesAre('shop/checkout', '1/3/5');

  await press('@on-call');
  await press('Drain a node');
  await press('Send');
  await press('@approver');
  await press('Approve removal');
  await confirm();
  await sees('allows no eviction');
  const search = page.getByRole('region', { name: 'shop/search' });
  const cordoned = search.getByRole('listitem').filter({ hasText: 'cordoned' });
  await cordoned.getByText('1 pod Ready').waitFor();
  await press('Relax the budget');
  await cordoned.getByText('no pods').waitFor();
  expect(await search.textContent()).toMatch(/1\/4\/6.*3 of 4 pods Ready.*1 starting/);
  await sizesAre('shop/search', '1/3/6');
  expect(await search.getByText('4 of 4 pods Ready').count()).toBe(1);
  // The Node outlives its instance's termination for a moment.
  await cordoned.waitFor({ state: 'detached' });
});

test('a visitor lets a node die, and replaces it', async () => {
  const { page, press, confirm, sees } = await openDemo(1280);
  const checkout = page.getByRole('region', { name: 'shop/checkout' });
  await press('A node dies');
  const dead = await checkout.getByRole('listitem').filter({ hasText: 'not Ready' }).getAttribute('aria-label');
  await sees('4 of 6 pods Ready');
  await press('Replace a node');
  await press('Send');
  await press('@approver');
  await page.locator('#channel [data-key="approve_removal"]').click();
  await confirm();
  await checkout.getByText('6 of 6 pods Ready').waitFor();
  expect(await checkout.textContent()).not.toContain(dead);
});

test("a visitor's times are in the browser's zone, and a huge max leaves its panel small", async () => {
  const { page, sees, sizesAre, type } = await openDemo(1280);
  await type('scale prod/web min=3 at=tomorrow 06:00 until=18:00');
  await sees(/Starts.* at 6:00\sAM/);
  await sees(/ at 6:00\sPM/);

  await type('scale dev/default max=10000');
  await page
    .getByRole('button', { name: /^(Apply|Confirm)/ })
    .last()
    .click();
  await sizesAre('dev/default', '1/3/10000');
  await sees('9997 free');
  expect((await page.getByRole('region', { name: 'dev/default' }).boundingBox()).height).toBeLessThan(120);
});

test('a form closes whatever its fields are called, and the next one opens with only its own values', async () => {
  const { page, press, sees, sent, workspace } = await openBare(1280);
  // These are all the properties that a form has, such as `remove`, `replaceWith` and `constructor`.
  const ids = await page.evaluate(() => {
    const names = ['constructor'];
    for (const name in document.createElement('form')) names.push(name);
    return names;
  });
  const input = (block_id, element) => ({ type: 'input', block_id, label: plain(block_id), optional: true, element });
  const yes = { text: plain('Ticked at first'), value: 'yes' };
  const blocks = [
    ...ids.map((id) => input(id, { type: 'plain_text_input', action_id: 'a' })),
    input('box', { type: 'checkboxes', action_id: 'a', options: [yes], initial_options: [yes] }),
    actions(action('remove', 'r:1')),
  ];
  async function openForm(id) {
    workspace.modals.set(ON_CALL, { id, hash: id, view: { title: plain(id), submit: plain('Preview'), blocks } });
    await sees(id);
  }
  const [field, box] = [page.locator('input[aria-label="remove"]'), page.getByLabel('Ticked at first')];
  const shown = async () => [await field.inputValue(), await box.isChecked()];

  await openForm('First form');
  await field.fill('ip-10-0-1-5');
  await box.uncheck();
  await press('Preview');
  await field.waitFor({ state: 'detached' });
  const { remove, constructor: untouched, box: unticked } = sent[0].view.state.values;
  expect([remove.a.value, untouched.a.value, unticked.a.selected_options]).toEqual(['ip-10-0-1-5', null, []]);
  expect(await page.locator('#modal').isVisible()).toBe(false);

  await openForm('Second form');
  expect(await shown()).toEqual(['', true]);
  await field.fill('ip-10-0-1-6');
  await openForm('Third form');
  expect(await shown()).toEqual(['', true]);
});

test('a dialog left open, a double click and a double Enter do only what was on the screen', async () => {
  const { page, button, press, confirm, sees, sent, post } = await openBare(1280);
  const dialog = {
    title: plain('Sure?'),
    text: plain('One node goes.'),
    confirm: plain('Remove it'),
    deny: plain('Keep it'),
  };
  const card = post([actions(action('Remove', 'r:1', dialog))]);
  await button('Remove').dblclick();
  expect(await page.locator('#confirm button').allTextContents()).toEqual(['Keep it', 'Remove it']);
  card.blocks = [section('Four nodes go.'), actions(action('Remove', 'r:2', dialog))];
  await sees('Four nodes go.');
  await confirm();

  card.blocks = [actions(action('Approve', 'r:3'))];
  await press('Approve');
  card.blocks = [actions(action('Undo this', 'r:3'))];
  await sees('Undo this');
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await page.getByLabel('/nodegroup').fill('status');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Enter');
  await page.getByLabel('/nodegroup').fill('help');
  await press('Send');
  await expect
    .poll(() => sent.map(({ text, actions: [{ action_id, value }] = [{}] }) => text ?? `${action_id} ${value}`))
    .toEqual(['Remove r:1', 'Approve r:3', 'status', 'help']);
});

test('the focus survives a redraw, and never moves to another button', async () => {
  const { page, button, sees, sizesAre, focused, sent, post } = await openBare(1280);
  await button('Autoscaler shrinks prod/api').press('Enter');
  await sizesAre('prod/api', '2/5/6');
  expect(await focused()).toBe('Autoscaler shrinks prod/api');

  const card = post([actions(action('Approve', 'r:1'))]);
  await button('Approve').focus();
  card.blocks.unshift(section('One of two approvals'));
  await sees('One of two approvals');
  expect(await focused()).toBe('Approve');

  card.blocks = [section('Applied'), actions(action('Take back', 'r:1'))];
  await sees('Applied');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  expect([await focused(), sent]).toEqual(['Take back', []]);
});

test('a command typed offline is kept, and can be sent later', async () => {
  const { page, press, sees, type, sent } = await openBare(1280);
  await page.context().setOffline(true);
  await type('status prod');
  await sees('The demo does not answer');
  await expect.poll(() => page.getByLabel('/nodegroup').inputValue()).toBe('status prod');
  await page.context().setOffline(false);
  await press('Send');
  await expect.poll(() => sent).toMatchObject([{ text: 'status prod' }]);
});

test("on a phone: a tall card's headline, accessories, private buttons, other channels and the time picker", async () => {
  const { page, press, sees, sent, post, workspace } = await openBare(375);
  const tall = (headline) => [section(headline), ...Array(30).fill(section('A line'))];
  for (const headline of ['First card', 'Second card']) {
    post(tall(headline));
    await sees(headline);
  }
  const [headline, channel] = [
    await page.getByText('Second card').boundingBox(),
    await page.locator('#channel').boundingBox(),
  ];
  expect(headline.y).toBeGreaterThan(channel.y);
  expect(headline.y + headline.height).toBeLessThan(channel.y + channel.height);

  post([section('It no longer holds'), actions(action('Reapply', 'r:1'))], { threadTs: workspace.messages[0].ts });
  await sees('It no longer holds');
  const { y } = await page.getByText('Reapply').boundingBox();
  expect([y > channel.y, y < channel.y + channel.height]).toEqual([true, true]);

  workspace.channels.set('C0ALERTS', 'alerts');
  const rows = ['web', 'api'].map((name) => section(`prod/${name} is at max`, action('Raise', name)));
  post(rows, { channel: 'C0ALERTS', only: ON_CALL });
  await sees('in #alerts');
  await press('Raise');
  await expect.poll(() => sent).toMatchObject([{ container: { is_ephemeral: true }, actions: [{ value: 'api' }] }]);

  const element = {
    type: 'datetimepicker',
    action_id: 'at',
    initial_date_time: Date.parse('2027-01-08T00:00Z') / 1000,
  };
  const blocks = [{ type: 'input', block_id: 'at', label: plain('Start'), element }];
  workspace.modals.set(ON_CALL, {
    id: 'V1',
    hash: 'a',
    view: { title: plain('Form'), submit: plain('Preview'), blocks },
  });
  expect(await page.getByLabel('Start').inputValue()).toBe('2027-01-08T09:00');
  await page.getByLabel('Start').fill('2027-01-08T06:00');
  await press('Preview');
  await expect
    .poll(() => sent[1]?.view.state.values.at.at.selected_date_time)
    .toBe(Date.parse('2027-01-08T06:00+09:00') / 1000);
});
