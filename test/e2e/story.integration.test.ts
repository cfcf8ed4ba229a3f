import { afterAll, beforeAll, expect, it } from 'vitest';
import { stageDroppedField } from '../../lab/incidents/dropped-field.js';
import { helmMajors } from '../../lab/lab.js';
import { buttonsOf, ids, textOf } from '../../lab/slack/index.js';
import { runIdOf, startChat } from '../support/chat.js';
import { kedge } from '../support/kedge.js';
import { lab } from '../support/lab.js';

let chat;
beforeAll(async () => void (chat = await startChat()));
afterAll(() => chat.stop());

it.each(helmMajors)('repairs a dropped field from Slack on Helm %i', async (major) => {
  const namespace = await lab.namespace('story');
  const staged = await stageDroppedField(lab, { helm: major, namespace });
  const release = `${namespace}/gitlab`;
  const helm = (...args) => lab.helm(major, [...args, 'gitlab', '-n', namespace]);
  const pipelineDiff = () => kedge(['diff', release, '--against', staged.pipelineRender, '--detailed-exitcode']);
  const before = { manifest: await helm('get', 'manifest'), web: await lab.get(namespace, 'deployment/gl-web') };
  expect((await pipelineDiff()).code).toBe(2);

  expect(textOf(await chat.say(`history ${release}`))).toMatch(/revision 1\n.*superseded.*\n.*revision 2\n.*deployed/);
  expect(textOf(await chat.say(`diff ${release}`))).toMatch(new RegExp(`^-\\s+loadBalancerIP: ${staged.ip}`, 'm'));
  const explanation = await chat.say(`explain ${release}`);
  expect(textOf(explanation)).toContain('lost spec.loadBalancerIP in revision 2');
  expect(textOf(explanation)).toContain(`${staged.ipValue} went missing`);

  const removal = await chat.say(`run reapply ${release} object=Service/gl-shell --dry-run`);
  expect(textOf(removal)).toContain('Without spec.loadBalancerIP, the load balancer can get another address');

  const plan = await chat.press(explanation, /Restore/);
  expect(buttonsOf(plan)).toEqual(['Approve', 'Reject', 'Cancel']);
  expect(textOf(plan)).toContain(`+ spec.loadBalancerIP: ${staged.ip}`);
  expect(textOf(await chat.press(plan, 'Approve', { user: ids.requester }))).toContain('cannot approve');
  expect(textOf(await chat.press(plan, 'Approve', { user: ids.bystander }))).toContain('not an approver');
  expect(await helm('get', 'manifest')).toBe(before.manifest);

  await chat.approve(plan);
  expect(await chat.ending(plan)).toContain('Applied and verified as revision 3');
  expect(buttonsOf(plan)).toEqual([]);
  await chat.slack.waitForMessage(
    (message) => message.threadTs === plan.ts && textOf(message).includes('Marked revision 3 deployed'),
  );

  const history = JSON.parse(await helm('history', '-o', 'json'));
  expect(history.map(({ status }) => status)).toEqual(['superseded', 'superseded', 'deployed']);
  expect(history[2].description).toBe(
    `Kedge restore-field@1.1.0, run ${runIdOf(plan)}, asked by requester, approved by approver`,
  );
  const manifest = await helm('get', 'manifest');
  expect(manifest).toContain(staged.ip);
  expect(manifest.replace(/^.*loadBalancerIP.*\n/m, '')).toBe(before.manifest);
  expect(await helm('get', 'values')).toContain(staged.ip);
  expect(await lab.get(namespace, 'deployment/gl-web')).toEqual(before.web);
  expect((await pipelineDiff()).code).toBe(0);
  expect(textOf(await chat.say(`explain ${release}`))).toMatch(/may undo a fix from.*No other findings/s);

  expect(await staged.upgrade({ [staged.ipValue]: '203.0.113.23' })).toMatchObject({ code: 0 });
  expect((await lab.get(namespace, 'service/gl-shell')).spec.loadBalancerIP).toBe('203.0.113.23');
  expect(chat.slack.rejections).toEqual([]);
  expect(chat.bots[0].log()).toContain(`"run":"${runIdOf(plan)}"`);
  expect(JSON.stringify(chat.slack.traffic) + chat.bots[0].log()).not.toContain(staged.password);
});
