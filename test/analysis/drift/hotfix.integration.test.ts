import { afterAll, beforeAll, expect, it } from 'vitest';
import { buttonsOf, textOf } from '../../../lab/slack/index.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { runIdOf, startChat } from '../../support/chat.js';
import { runbookText } from '../../support/files.js';
import { lab } from '../../support/lab.js';
import { terminalUser } from '../../support/terminal-user.js';
import { writeRecords } from '../../support/written-records.js';
import { admin, chartOf, configMap, deployArgs, deployment, driftOf, edit, newNamespace, placesOf } from './support.js';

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
  expect(textOf(await chat.say(`explain ${namespace}/app`))).toContain('No other findings');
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

it("names the run behind a value that Helm's field manager owns, and no other", async () => {
  const namespace = await hotfixed(4);
  const release = `${namespace}/app`;
  const patching = (name, rest, object) =>
    runbookText(name, `${rest}steps: [{action: patch, with: {${object}field: data.${name}, value: patched}}]\n`);
  const folder = await lab.folder({
    'mode.yaml': patching('mode', '', 'object: ConfigMap/settings, '),
    'added.yaml': patching('added', 'target: object\n', ''),
  });
  const user = terminalUser({ runbookFolders: [folder] });
  const reclaim = await chat.say(`run reclaim-fields ${release} object=Deployment/web`);
  await carryOut(reclaim);
  const patch = await user.run('mode', release);
  const onObject = await user.run('added', `${namespace}/ConfigMap/settings`);
  const writers = async () =>
    Object.fromEntries((await driftOf(namespace)).drift.map(({ path, by, run }) => [path, [by, run?.id, run?.role]]));
  expect(await writers()).toMatchObject({
    'spec.replicas': ['kubectl-edit', runIdOf(reclaim), 'handed-over'],
    'data.mode': ['kedge', patch.id, 'wrote'],
    'data.added': ['kedge', onObject.id, 'wrote'],
    'data.extra': ['kubectl-edit', undefined, undefined],
  });
  const told = textOf(await chat.say(`explain ${release}`));
  expect(told).toContain(`Kedge run ${patch.id} (mode, asked by `);
  expect(told).toMatch(new RegExp(`Later, Kedge run ${runIdOf(reclaim)} \\(reclaim-fields, .* gave 2 of them to Helm`));

  await admin.patch({ ...refOf(settings), namespace }, 'merge', { data: { mode: 'other' } }, { manager: 'helm' });
  expect((await writers())['data.mode']).toEqual(['helm', undefined, undefined]);
  await edit(namespace, settings, { data: { mode: 'safe' } });
  await lab.helm(4, deployArgs(namespace, chart));
  expect(await driftedIn(namespace)).toEqual(['ConfigMap/settings data.extra']);
});

it('compares two releases by their deployed revisions, and offers the one that failed', async () => {
  const [working, broken] = await Promise.all([newNamespace('staging'), newNamespace('prod')]);
  const revision = (name, image, rest) => ({
    objects: [deployment(`${name}-web`, {}, { image })],
    values: { image },
    ...rest,
  });
  await writeRecords(working, { trial: [revision('trial', 'web:2')] });
  await writeRecords(broken, {
    shop: [revision('shop', 'web:2', { status: 'deployed' }), revision('shop', 'web:3', { status: 'failed' })],
  });
  const same = await chat.say(`diff ${broken}/shop lab/${working}/trial`);
  expect(textOf(same)).toMatch(/No differences between revision 1 of .*is 2 \(failed\), and is not compared/s);
  const failed = await chat.press(same, `Compare revision 2 of lab/${broken}/shop`);
  expect(textOf(failed)).toContain(`containers[name=web].image is web:3 in ${broken}, and web:2 in ${working}`);
  const refusal = textOf(await chat.say(`diff ${broken}/shop rendered.yaml`));
  expect(refusal).toContain('is not a revision number or a release');
  expect(refusal).not.toContain('--against');
});
