import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { launchBrowser } from '../../lab/browser.js';
import { waitFor } from '../../lab/processes.js';
import { projectRoot } from '../../lab/tools.js';

let demo, browser, page;
let printed = '';

function isGroupAlive() {
  try {
    return process.kill(-demo.pid, 0);
  } catch {
    return false;
  }
}

beforeAll(async () => {
  // A process group of its own, as a shell gives it.
  demo = spawn(process.execPath, ['--import', 'tsx', 'lab/demo.ts'], { cwd: projectRoot, detached: true });
  for (const stream of [demo.stdout, demo.stderr]) stream.on('data', (chunk) => (printed += chunk));
  const isUp = () => {
    if (demo.exitCode !== null) throw new Error(printed);
    return /Open (http:\/\/127\.0\.0\.1:\d+)/.exec(printed)?.[1];
  };
  const url = await waitFor('the demo', isUp, 170_000);
  browser = await launchBrowser();
  page = await browser.newPage({ viewport: { width: 1280, height: 1120 } });
  page.setDefaultTimeout(60_000);
  await page.goto(url);
});

afterAll(async () => {
  await browser?.close();
  if (isGroupAlive()) process.kill(-demo.pid, 'SIGKILL');
});

const button = (name) => page.getByRole('button', { name, exact: typeof name === 'string' });

it('shows a failed deploy announcing itself, and none of the incidents that were there before', async () => {
  await button('A version that crashes').click();
  const message = page.locator('article', { hasText: 'A deploy of lab/tickets/tickets is failing' });
  await message.getByText('SEAT_MAP_URL is not set').waitFor();
  await message.getByRole('button', { name: 'Roll back to revision 1' }).waitFor();
  // The picture in docs/watches.md: WATCH_SCREENSHOT=docs/watch.png scripts/test --real test/e2e/demo
  if (process.env.WATCH_SCREENSHOT) await page.screenshot({ path: process.env.WATCH_SCREENSHOT });
  await button('A version that works').click();
  await page.locator('.reply', { hasText: 'Revision 3 of lab/tickets/tickets is deployed' }).waitFor();
  expect(await page.getByText('A deploy of').count()).toBe(1);
});

it('goes from a typed command to an approved repair', async () => {
  await page.getByLabel('Command').fill('/kedge explain gitlab');
  await page.keyboard.press('Enter');
  await button(/Restore/).click();
  await button('Approve').waitFor();
  await button('approver').click();
  await page.getByRole('button', { name: 'approver', exact: true, pressed: true }).waitFor();
  await button('Approve').click();
  await page.getByText('Applied and verified as revision 3').waitFor();
  expect(await button('Approve').count()).toBe(0);
});

it.each([
  ['pods crash', 'column "currency" does not exist'],
  ['hook failed', 'hook-failed'],
  ['forced upgrade', 'force-replace'],
  ['changed selector', 'immutable-field'],
  ['wrong chart version', 'version-unexpected'],
  ['really a downgrade', 'version-downgraded'],
  ['Flux deployed HEAD', 'source-mismatch'],
  ['unpredictable name', 'generated-name'],
  ['same release name', 'name-collision'],
  ['left a release pending', 'stuck-pending'],
  ['cluster removed', 'removed-api'],
  ['made by hand', 'not-adoptable'],
  ['hotfix owns a field', 'ownership-conflict'],
  ['Flux will overwrite', 'Keep them: pause Flux'],
  ['Flux has given up', 'helmrelease-not-ready'],
  ['sync of Argo CD', 'Argo CD cannot sync commit'],
  ['Argo CD took over', 'stale-record'],
  ['Hand edits drifted', 'has drifted'],
])('shows the incident "%s" as %s', async (title, finding) => {
  await button(new RegExp(title)).click();
  await page.keyboard.press('Enter');
  await expect.poll(() => page.locator('#channel').innerText()).toContain(finding);
});

describe('on a phone', () => {
  const dialog = () => page.getByRole('dialog');
  const become = async (name) => {
    await button(name).click();
    await page.getByRole('button', { name, exact: true, pressed: true }).waitFor();
  };
  const screens = [];
  const keepScreen = async (top) => {
    await top.evaluate((element) => element.scrollIntoView());
    screens.push(await page.screenshot());
  };
  // The README's picture: SCREENSHOT=docs/demo.png scripts/test --real test/e2e/demo
  afterAll(async () => {
    if (!process.env.SCREENSHOT) return;
    const sheet = await browser.newPage({ viewport: { width: 406 * screens.length - 16, height: 960 } });
    const images = screens.map((screen) => `<img src="data:image/png;base64,${screen.toString('base64')}">`);
    await sheet.setContent(`<body style="margin: 0; display: flex; gap: 16px; background: #8fa6ba">${images.join('')}`);
    await sheet.screenshot({ path: process.env.SCREENSHOT });
  });
  beforeAll(() => page.setViewportSize({ width: 390, height: 960 }));
  beforeEach(() => become('requester'));
  afterEach(async () => {
    const overflow = await page
      .locator('#channel, #home, dialog')
      .evaluateAll((all) => all.map((each) => each.scrollWidth - each.clientWidth));
    expect(Math.max(...overflow)).toBe(0);
  });

  it('goes from a pipeline’s message to a fix that is approved in the App Home', async () => {
    await button(/Explain with Kedge/)
      .first()
      .click();
    await keepScreen(page.locator('article:has(.shortcut):has(+ .reply)'));
    await page.locator('.reply', { hasText: 'stuck-pending' }).locator('.primary').click();
    await button('Approve').waitFor();
    await become('approver');
    await page.getByRole('tab', { name: 'App Home' }).click();
    await button('Review the plan').click();
    await keepScreen(dialog());
    await dialog().getByRole('button', { name: 'Approve' }).click();
    await dialog().getByText('Follow it in').waitFor();
    await button('Close').click();
    await page.getByRole('tab', { name: '# ops' }).click();
    await keepScreen(page.locator('article', { hasText: 'lab/payments/payments still has' }));
  });

  it('starts a runbook from its form, which keeps what was typed', async () => {
    await page.getByLabel('Command').fill('/kedge rollback orders');
    await page.keyboard.press('Enter');
    await dialog().locator('[name=to]').fill('9');
    await dialog().getByLabel('Reason').fill('The pods crash');
    await button('Make the plan').click();
    await dialog().getByText('no revision 9').waitFor();
    await dialog().locator('[name=to]').fill('');
    await dialog()
      .getByRole('option', { name: /superseded/ })
      .click();
    await button('Make the plan').click();
    await page.locator('#channel').getByText('Reason: The pods crash').waitFor();
  });
});

it('leaves nothing behind after Ctrl-C', async () => {
  const kubeconfig = /KUBECONFIG=(\S+)/.exec(printed)[1];
  process.kill(-demo.pid, 'SIGINT');
  await once(demo, 'exit');
  await expect.poll(isGroupAlive).toBe(false);
  expect(existsSync(kubeconfig)).toBe(false);
});
