import { expect, it } from 'vitest';
import { buildObservation } from '../../../lab/builders/observation.js';
import { diffReleases } from '../../../src/analysis/diff/two-releases.js';
import { releasesDiffView } from '../../../src/analysis/diff/two-releases-view.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { PASSWORD } from '../explain/diagnoses/releases.js';

const object = (kind, name, rest = {}, namespace = undefined) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace },
  ...rest,
});
const file = (name, text) => object('ConfigMap', name, { data: { 'app.conf': text } });
const pod = (name, container, spec = {}) =>
  object('Pod', name, { spec: { containers: [{ name: 'main', ...container }], ...spec } });

async function sideOf(address, revision) {
  const [cluster, namespace, name] = address.split('/');
  const { release, baseline } = await buildObservation({ cluster, namespace, name, revisions: [revision] });
  return { release, revision: baseline };
}

async function compare(first, second, { addresses = ['prod/shop/web', 'prod/trial/beta'], readsFreeText = true } = {}) {
  const [one, other] = [first, second].map((each) => (Array.isArray(each) ? { objects: each } : each));
  const options = { context: 3, suppress: [], hooks: 'all', reader: { readsFreeText } };
  return diffReleases(await sideOf(addresses[0], one), await sideOf(addresses[1], other), options);
}

const volumes = (name) => ({ volumes: [{ name: `${name}-data`, configMap: { name: `${name}-settings` } }] });
const login = (name, password) => object('Secret', name, { stringData: { password } });

// prettier-ignore
it.each(Object.entries({
  'nothing for names, namespaces and what refers to them': [[pod('web-main', { args: ['--db=web-db.shop.svc'] }, volumes('web'))], [pod('beta-main', { args: ['--db=beta-db.trial.svc'] }, volumes('beta'))], []],
  'nothing for a namespace that only one spells out': [[object('ConfigMap', 'fixed', {}, 'shop')], [object('ConfigMap', 'fixed')], []],
  'nothing for a key that is named after the release': [[object('ConfigMap', 'a', { data: { 'web.conf': 'x' } })], [object('ConfigMap', 'a', { data: { 'beta.conf': 'x' } })], []],
  'nothing where the name also stands in both as it is': [[file('web-web', 'web of web')], [file('beta-web', 'web of beta')], []],
  'a name within a longer word': [[file('a', 'webhook')], [file('a', 'betahook')], ['ConfigMap/a data["app.conf"]']],
  'an image that is tagged with the namespace': [[pod('a', { image: 'app:shop' })], [pod('a', { image: 'app:trial' })], ['Pod/a spec.containers[name=main].image']],
  'a secret that holds the name': [[login('web', 'web-Zq81x-long')], [login('beta', 'beta-Zq81x-long')], ['Secret/web stringData.password']],
  'a real change within an item that is named after the release': [[pod('web', {}, { volumes: [{ name: 'web-tmp', emptyDir: { sizeLimit: '1Gi' } }] })], [pod('beta', {}, { volumes: [{ name: 'beta-tmp', emptyDir: { sizeLimit: '2Gi' } }] })], ['Pod/web spec.volumes[name=web-tmp].emptyDir.sizeLimit']],
  'an object that only one has': [[file('web-a', 'one')], [object('Service', 'beta-b')], ['ConfigMap/web-a removed', 'Service/beta-b added']],
  'another name for the same content': [[file('one', 'x')], [file('two', 'x')], ['ConfigMap/one metadata.name']],
}))('reports %s', async (_name, [first, second, expected]) => {
  const { objects, differs } = await compare(first, second);
  const lines = objects.flatMap(({ object, change, fields }) => (change === 'changed' ? fields.map(({ path }) => `${object} ${path}`) : `${object} ${change}`));
  expect([lines, differs]).toEqual([expected, expected.length > 0]);
});

it("pairs a release that is named like its chart with one that has the chart's name added", async () => {
  const { name: chart } = (await sideOf('prod/shop/web', { objects: [] })).revision.chart;
  const addresses = [`prod/shop/${chart}`, 'prod/shop/beta'];
  const result = await compare([file(chart, 'x')], [file(`beta-${chart}`, 'x')], { addresses });
  expect(result).toMatchObject({
    differs: false,
    namesOnly: [{ object: `ConfigMap/${chart}`, path: 'metadata.name' }],
  });
});

it("masks one release's secret where the other has it in the open", async () => {
  const result = await compare([login('web', PASSWORD), file('a', 'one')], [file('a', `see ${PASSWORD}`)]);
  expect(result.objects[0].fields[0].after).toBe('see (masked)');
  expect(JSON.stringify(result)).not.toContain(PASSWORD);
});

it('shows no free text to a reader who may not see it', async () => {
  const result = await compare([file('a', 'web\nplain words')], [file('a', 'beta\nother words')], {
    readsFreeText: false,
  });
  expect(result.differs).toBe(true);
  expect(JSON.stringify(result) + renderTerminal(releasesDiffView(result))).not.toContain('words');
});

it('words the answer', async () => {
  const conf = (name, pool) => `host = ${name}-db\nport = 5432\npool = ${pool}\n`;
  const result = await compare(
    {
      objects: [pod('web', { image: 'app:1' }), file('web-conf', conf('web', 5)), login('web', PASSWORD)],
      values: { pool: 5 },
    },
    {
      objects: [
        pod('beta', { image: 'app:2' }),
        file('beta-conf', conf('beta', 50)),
        login('beta', 'another-Zq81x'),
        object('Service', 'beta-debug'),
      ],
      values: { pool: 50, debug: true },
      chartVersion: '1.1.0',
    },
  );
  expect(result.objects[1].fields[0].after).toBe(conf('beta', 50));
  await expect(renderTerminal(releasesDiffView(result))).toMatchFileSnapshot('../../e2e/golden/diff-releases.txt');
});
