import { afterAll, beforeAll, expect, it } from 'vitest';
import { buttonsOf, textOf } from '../../../lab/slack/index.js';
import { startChat } from '../../support/chat.js';
import { lab } from '../../support/lab.js';
import { chartOf, configMap, deployArgs, deployment, driftOf, edit, newNamespace, placesOf } from './support.js';

// The order of these two matters.
const env = [
  { name: 'A', value: '1' },
  { name: 'B', value: '$(A)' },
];
const web = deployment('web', { replicas: 2 }, { env });
const settings = configMap('settings', { mode: 'safe', level: 'info' });
const container = (fields) => ({ spec: { template: { spec: { containers: [{ name: 'web', ...fields }] } } } });
const IMAGE = 'Deployment/web spec.template.spec.containers[name=web].image';

let chat, chart;
beforeAll(async () => {
  [chat, chart] = await Promise.all([startChat(), chartOf([web, settings])]);
});
afterAll(() => chat?.stop());

async function hotfixed(major) {
  const namespace = await newNamespace('hotfix');
  await lab.helm(major, deployArgs(namespace, chart));
  await edit(namespace, web, { spec: { replicas: 5, ...container({ image: 'web:hotfix' }).spec } });
  await edit(namespace, settings, { data: { mode: 'fast', level: null, extra: 'yes' } });
  return namespace;
}

async function carryOut(plan) {
  await chat.approve(plan);
  expect(await chat.ending(plan)).toMatch(/^\W*Succeeded/);
}

const driftedIn = async (namespace) => placesOf((await driftOf(namespace)).drift);

it('makes one finding of a hotfix and its conflicts, and keeps all that it listed, but nothing more', async () => {
  const namespace = await hotfixed(4);
  const found = await chat.say(`explain ${namespace}/app`);
  expect(textOf(found)).toContain('5 fields of ConfigMap/settings and Deployment/web were changed outside Helm.');
  expect(textOf(found).match(/Cause:|kubectl-edit \(last write|Compared with/g)).toHaveLength(3);
  expect(buttonsOf(found)).toEqual(['Revert all 5', 'Keep all 5', 'Choose what to revert', 'Choose what to keep']);

  await edit(namespace, settings, { data: { later: 'unseen' } });
  expect(textOf(await chat.press(found, 'Revert all 5'))).toContain('has changed since this fix was offered');
  await edit(namespace, settings, { data: { later: null } });
  await carryOut(await chat.press(found, 'Keep all 5'));
  expect(textOf(await chat.say(`explain ${namespace}/app`))).toContain('No findings');
  await lab.helm(4, deployArgs(namespace, chart));
  expect((await lab.get(namespace, 'configmap/settings')).data).toEqual(settings.data);
});

it('reverts the chosen fields, and then the rest from the view of drift, with a deleted object', async () => {
  const namespace = await hotfixed(3);
  const order = 'Deployment/web spec.template.spec.containers[name=web].env';
  const reordered = { '$setElementOrder/env': [{ name: 'B' }, { name: 'A' }], env: [{ name: 'A', value: '2' }] };
  await edit(namespace, web, container(reordered));
  const chosen = [`${order}[name=A].value`, 'ConfigMap/settings data.extra', IMAGE];
  const before = await driftedIn(namespace);
  expect(before).toEqual(expect.arrayContaining([order, ...chosen]));
  await carryOut(await chat.say(`run reapply ${namespace}/app ${chosen.map((each) => `'field=${each}'`).join(' ')}`));
  expect(await driftedIn(namespace)).toEqual(before.filter((each) => !chosen.includes(each)));

  await lab.kubectl(['delete', 'configmap/settings', '-n', namespace]);
  const found = await chat.say(`drift ${namespace}/app`);
  expect(buttonsOf(found)).toEqual(['Revert all 3', 'Keep 2 of 3', 'Choose what to revert', 'Choose what to keep']);
  await carryOut(await chat.press(found, 'Revert all 3'));
  expect(await driftedIn(namespace)).toEqual([]);
});
