// The demo's page in Chromium: CHROMIUM names the program, or it is found on the PATH.
import { execSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { launchBin } from '../support/processes.ts';
import { until } from '../support/wait.ts';

const executablePath =
  process.env.CHROMIUM ?? execSync('command -v chromium || command -v chromium-browser').toString().trim();
const browser = await chromium.launch({ executablePath });
afterAll(() => browser.close());

async function openDemo(width) {
  const demo = launchBin(['demo'], { PORT: '0' });
  const [url] = await until(
    () => `the page: ${demo.stderr}`,
    () => /http:\S+/.exec(demo.stdout),
  );
  const page = await browser.newPage({ viewport: { width, height: 800 } });
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  onTestFinished(async () => {
    await page.close();
    expect([errors, await demo.end('SIGINT')]).toEqual([[], 0]);
  });
  await page.goto(url);
  return {
    page,
    press: (name) => page.getByRole('button', { name, exact: true }).last().click(),
    sees: (text) => page.getByText(text).last().waitFor(),
    sizesAre: (group, sizes) => page.getByRole('region', { name: group, exact: true }).getByText(sizes).waitFor(),
    async type(text) {
      await page.getByLabel('/nodegroup').fill(text);
      await page.keyboard.press('Enter');
    },
  };
}

test('type, move the autoscaler, switch person, confirm a removal, and watch the sizes', async () => {
  const { page, press, sees, sizesAre, type } = await openDemo(1280);
  await sees('Simulation');
  await type('scale prod/web max=3 reason=<img src=x onerror=alert(1)>');
  await sees('Reason: <img src=x onerror=alert(1)>');
  await press('Approve removal');
  await press('Yes');
  await sees('You cannot approve your own request');

  await press('Autoscaler grows prod/web');
  await sizesAre('prod/web', '2/5/5');
  await press('@approver');
  for (const count of ['1 node', '2 nodes']) {
    await sees(`Removes ${count}.`);
    await press('Approve removal');
    await sees(`Remove ${count}?`);
    await press('Yes');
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
