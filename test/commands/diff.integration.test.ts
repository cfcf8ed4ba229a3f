import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { helmMajors } from '../../lab/lab.js';
import { runCommand } from '../support/in-process.js';
import { kedge } from '../support/kedge.js';
import { lab } from '../support/lab.js';
import { deployment, service } from '../support/objects.js';
import { writeRecords } from '../support/written-records.js';

const configMap = (name, rest = '') => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n${rest}`;
const crd = (name) =>
  `apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: ${name}}\n`;
const files = {
  'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
  'values.yaml': 'greeting: hello\nhook: one\ntest: one\n',
  'crds/two.yaml': `---\n${crd('as.example.com')}---\n${crd('bs.example.com')}`,
  'templates/NOTES.txt': `Thanks: a: b\n---\n${configMap('in-notes')}MANIFEST:\n`,
  'templates/empty.yaml': '# nothing here\n',
  'templates/crds/settings.yaml': configMap('settings', 'data:\n  greeting: {{ .Values.greeting }}\n'),
  'templates/hook.yaml': configMap(
    'settings',
    '  annotations: {helm.sh/hook: pre-delete}\ndata: {a: {{ .Values.hook }} }\n',
  ),
  'templates/tests/test.yaml': configMap(
    'test',
    '  annotations: {helm.sh/hook: test}\ndata:\n  a: |\n    {{ .Values.test }}\n',
  ),
  'templates/list.yaml':
    'apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}\n',
  'templates/script.yaml': configMap('script', 'data:\n  run: |\n    é one\n    ---\n    two\n'),
};
const changes = ({ json }) =>
  json.objects.map(({ object, change, hook }) => [object, change, ...(hook ?? [])].join(' '));

describe.each(helmMajors)('diff --against, on Helm %i', (helm) => {
  let release, render, rendered, printed;
  const against = async (manifest, ...flags) =>
    runCommand([
      'diff',
      release,
      '--against',
      join(await lab.folder({ m: manifest }), 'm'),
      '--detailed-exitcode',
      ...flags,
    ]);

  beforeAll(async () => {
    const [namespace, chart] = [await lab.namespace('diff'), await lab.folder(files)];
    release = `${namespace}/app`;
    await lab.helm(helm, ['install', 'app', chart, '-n', namespace, '--skip-crds', '--disable-openapi-validation']);
    render = (...args) => lab.helm(helm, ['template', 'app', chart, '-n', namespace, ...args]);
    printed = async (line) => {
      const args = line.split(' ').map((word) => (word === 'CHART' ? chart : word));
      const { stdout, stderr } = await lab.tryHelm(helm, [...args, '-n', namespace]);
      return stderr + stdout;
    };
    rendered = await render('--include-crds');
  });

  it.each([
    ['as printed', (text) => text],
    ['with a BOM and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['with CR alone', (text) => text.replaceAll('\n', '\r')],
    ['without its last line break', (text) => text.trimEnd()],
    ['after a notice of a registry pull', (text) => `Pulled: example.com/app:1.0.0\nDigest: sha256:00\n${text}`],
  ])('finds no differences in the render of the same inputs, %s', async (_name, save) => {
    const result = await against(save(rendered), '--include-tests');
    expect(result.json.objects).toEqual([]);
    expect(result).toMatchObject({ code: 0, text: expect.stringContaining('No differences') });
  });

  it.each(['upgrade app CHART --dry-run --debug --disable-openapi-validation', 'get all app'])(
    'finds none in what helm %s prints',
    async (line) => {
      const { json } = await against(await printed(line), '--include-tests');
      expect(json).toMatchObject({ differs: false, notes: [] });
    },
  );

  it('compares hooks, and tests only on request', async () => {
    const changed = await render('--set', 'hook=two,test=two');
    expect(changes(await against(changed))).toEqual(['ConfigMap/settings changed pre-delete']);
    expect(changes(await against(changed, '--include-tests'))).toContain('ConfigMap/test changed test');
    expect((await against(changed, '--no-hooks')).code).toBe(0);
  });

  it('says that a file without hooks leaves them uncompared', async () => {
    expect(await against(await render('--no-hooks'))).toMatchObject({
      code: 0,
      text: expect.stringContaining('no hooks'),
    });
  });

  it('reads stdin, and exits with 2 on a difference', async () => {
    const input = rendered.replace('greeting: hello', 'greeting: bye');
    const { code, stdout } = await kedge(['diff', release, '--against', '-', '--detailed-exitcode'], { input });
    expect(code).toBe(2);
    expect(stdout).toMatch(/- {2}greeting: hello\n +\+ {2}greeting: bye/);
  });
});

describe('diff of revisions', () => {
  let namespace;
  const diff = (name, ...words) => runCommand(['diff', `${namespace}/${name}`, ...words]);
  const secret = (sections) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, ...sections });
  const withPassword = (password) => ({
    values: { db: { key: password } },
    objects: [
      secret({ data: { key: btoa(password), pin: btoa('4711') } }),
      deployment({}, { args: [`--db=${password}`] }),
    ],
  });

  beforeAll(async () => {
    namespace = await lab.namespace('diff');
    const image = (tag) => deployment({}, { image: `web:${tag}` });
    await writeRecords(namespace, {
      app: [
        { number: 8, objects: [service({ loadBalancerIP: '192.0.2.1' }), image(1)], values: { ip: '192.0.2.1' } },
        { number: 9, objects: [service(), image(1)], chartVersion: '1.1.0' },
        { number: 11, objects: [service(), image(2)], chartVersion: '1.1.0', status: 'failed' },
      ],
      renamed: [{ objects: [service(), deployment()] }, { objects: [service({}, { name: 'front' }), secret({})] }],
      rotated: [withPassword('first-hunter2'), withPassword('second-hunter2')],
      moved: [
        { objects: [secret({ stringData: { a: 'same', b: 'old' } })] },
        { objects: [secret({ data: { a: btoa('same'), b: btoa('old') } })] },
        { objects: [secret({ stringData: { a: 'same', b: 'new' } })] },
      ],
    });
  });

  it('defaults to the newest revision and the retained one before it', async () => {
    const { json, text, code } = await diff('app');
    expect([json.from.revision, json.to.revision, code]).toEqual([9, 11, 0]);
    expect(text).toContain('revision 11 (failed)');
    expect((await diff('app', '8')).json).toMatchObject({ from: { revision: 8 }, to: { revision: 11 } });
  });

  it('gives the chart, the values, each field and its lines', async () => {
    const { json, code } = await diff('app', '8', '9', '--detailed-exitcode', '--context', '0');
    expect(code).toBe(2);
    expect(json.chart).toEqual([{ path: 'version', change: 'changed', before: '1.0.0', after: '1.1.0' }]);
    expect(json.values).toEqual([{ path: 'ip', change: 'removed', before: '192.0.2.1', after: null }]);
    expect(json.objects).toMatchObject([
      {
        object: 'Service/web',
        fields: [
          { path: 'spec.loadBalancerIP', change: 'removed', impact: expect.stringContaining('another address') },
        ],
        diff: '@@ -6,1 +5,0 @@\n-  loadBalancerIP: 192.0.2.1',
      },
    ]);
  });

  it('lists a suppressed object without its contents, and still counts it', async () => {
    const { json, text, code } = await diff('app', '--suppress', 'deployment', '--detailed-exitcode');
    expect([code, json.objects[0].suppressed]).toEqual([2, true]);
    expect(text).not.toContain('web:2');
  });

  it('holds a file against the deployed revision, and names a later failed one', async () => {
    const file = join(
      await lab.folder({ m: [service(), deployment()].map((o) => JSON.stringify(o)).join('\n---\n') }),
      'm',
    );
    const { json } = await diff('app', '--against', file);
    expect(json).toMatchObject({
      from: { revision: 9 },
      differs: false,
      notes: ['The newest revision is 11 (failed).'],
    });
  });

  it('tells a rename from an addition and a removal', async () => {
    const result = await diff('renamed');
    expect(changes(result)).toEqual(['Service/front renamed', 'Secret/db added', 'Deployment/web removed']);
    expect(result.json.objects[0].renamedFrom).toBe('Service/web');
  });

  it('shows that a secret changed, and never what it holds', async () => {
    const { json, text } = await diff('rotated', '--context', '-1');
    expect(json.objects[0].fields).toMatchObject([
      { path: 'data.key', before: '(masked)', after: '(masked, changed)' },
    ]);
    expect(text).toContain('--db=(masked, changed)');
    for (const hidden of ['hunter2', btoa('first-hunter2'), btoa('second-hunter2'), btoa('4711')])
      expect(text + JSON.stringify(json)).not.toContain(hidden);
  });

  it('takes stringData and data for the same thing', async () => {
    expect((await diff('moved', '1', '2')).json.differs).toBe(false);
    expect((await diff('moved', '2', '3')).json.objects[0].fields).toMatchObject([
      { path: 'data.b', change: 'changed' },
    ]);
  });
});
