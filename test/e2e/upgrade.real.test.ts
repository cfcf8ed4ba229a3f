import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { stageDroppedField } from '../../lab/incidents/dropped-field.js';
import { textOf } from '../../lab/slack/index.js';
import { projectRoot } from '../../lab/tools.js';
import { runIdOf, startChat } from '../support/chat.js';
import { lab } from '../support/lab.js';
import { installShop } from '../support/shop.js';
import { run } from './ship/installed.js';

/** The commit of each release. */
const releases = ['0d35e22'];

async function build(commit) {
  const root = await lab.folder({});
  await run(projectRoot, 'git', ['archive', '--output', join(root, 'source.tar'), commit]);
  await run(root, 'tar', ['-xf', 'source.tar']);
  await symlink(join(projectRoot, 'node_modules'), join(root, 'node_modules'));
  await run(root, 'npm', ['run', 'build']);
  return root;
}

it.each(releases)('takes over the plans, buttons, journals and reports that %s left', async (commit) => {
  const [root, chat, shop, namespace] = await Promise.all([
    build(commit),
    startChat({ bots: [] }),
    installShop(),
    lab.namespace('upgrade'),
  ]);
  onTestFinished(() => chat.stop());
  const { ip } = await stageDroppedField(lab, { helm: 4, namespace });
  await shop.paint('red');

  const old = await chat.addBot([], {}, root);
  const finished = await chat.say(shop.repaint);
  await chat.approve(finished);
  expect(await chat.ending(finished)).toContain('Succeeded');
  const waiting = await chat.press(await chat.say(`explain ${namespace}/gitlab`), /Restore/);
  const withButton = await chat.say(`explain ${namespace}/gitlab`);
  await chat.ask(`report add kept --cron @yearly --scope lab/${namespace}`, 'Report added');
  await old.stop('SIGTERM');

  await chat.addBot();
  expect(textOf(await chat.press(withButton, /Restore/))).toContain('Awaiting approval');
  // The new worker plans again, so this holds only if it arrives at the old digest.
  await chat.approve(waiting);
  expect(await chat.ending(waiting)).toContain('Succeeded');
  expect(await lab.helm(4, ['get', 'manifest', 'gitlab', '-n', namespace])).toContain(ip);

  const undo = await chat.say(`undo ${runIdOf(finished)}`);
  await chat.approve(undo);
  expect(await chat.ending(undo)).toContain('Succeeded');
  expect(await shop.colour()).toBe('red');
  expect(textOf(await chat.say(`audit ${shop.release}`))).toContain(runIdOf(finished));
  await chat.ask('report now kept', 'Report kept:');
});
