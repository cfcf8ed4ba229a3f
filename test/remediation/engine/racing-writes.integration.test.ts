import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startControlPlane } from '../../../lab/control-plane.js';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { waitFor } from '../../../lab/processes.js';
import { managersOf } from '../../../src/model/field-ownership/managed-fields.js';
import { setField } from '../../../src/model/manifest/fields.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { createByApply, updateByApply } from '../../../src/remediation/engine/execute/server-side-apply.js';
import {
  admin,
  chartOf,
  configMap,
  connect,
  defineKind,
  deployArgs,
  deployment,
  driftOf,
  edit,
  newNamespace,
  run,
} from '../../analysis/drift/support.js';
import { runConfirmed } from '../../support/in-process.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';

let proxy;
beforeAll(async () => {
  proxy = await FaultProxy.start(lab);
  await defineKind('racing.example.com', 'Dial', { type: 'object', 'x-kubernetes-preserve-unknown-fields': true });
});
afterAll(() => proxy.stop());

const deploy = async (namespace, objects) => lab.helm(4, deployArgs(namespace, await chartOf(objects)));
const read = (namespace, object) => admin.get({ ...refOf(object), namespace });
const dial = (spec) => ({ apiVersion: 'racing.example.com/v1', kind: 'Dial', metadata: { name: 'web' }, spec });

/** Runs a runbook in a terminal, and lets `meanwhile` happen while its first request that matches `at` is held. */
async function interrupt(namespace, [runbook, ...inputs], { at, effect }, meanwhile) {
  const trap = proxy.inject(namespace, { at: ({ write, summary }) => write && at.test(summary), effect });
  const running = runConfirmed(['run', runbook, `${namespace}/app`, ...inputs], {
    env: { KUBECONFIG: proxy.kubeconfig },
  });
  await waitFor('the write', () => trap.sprung);
  await meanwhile().finally(() => trap.release());
  return (await running).json;
}

describe.concurrent('a Helm 4 upgrade of the same field, straight after the write', () => {
  // Charts render nulls, zeros and empty maps, which Helm holds although the object lacks them or others fill them.
  const sparse = (workingDir) =>
    setField(
      deployment(
        'web',
        { strategy: {}, paused: false },
        { workingDir, args: ['a'], resources: {}, env: [{ name: 'A', value: '' }], ports: [{ containerPort: 80 }] },
      ),
      { path: ['spec', 'template', 'metadata', 'annotations'], value: null },
    );
  const service = (team) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'web', annotations: { team }, finalizers: ['example.com/held'] },
    spec: { type: 'NodePort', selector: { app: 'web' }, ports: [{ port: 80 }] },
  });
  const secret = (key) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'web' },
    stringData: { key, b: 'b' },
  });

  it.each([
    ['Deployment', sparse, ['spec', 'template', 'spec', 'containers', 0, 'workingDir']],
    ['Service', service, ['metadata', 'annotations', 'team']],
    ['Secret', secret, ['data', 'key']],
    ['Dial', (mode) => dial({ deep: { mode, list: [{ a: 1 }], empty: {} } }), ['spec', 'deep', 'mode']],
    ['ConfigMap', (mode) => configMap('web', { mode }), undefined],
  ])('meets no conflict on a %s', async (kind, objectWith, path) => {
    const namespace = await newNamespace('racing');
    await deploy(namespace, [objectWith('one')]);
    const live = await read(namespace, objectWith('one'));
    const ref = refOf(live);
    await (path ? admin.replace(ref, setField(live, { path })) : admin.delete(ref, { uid: live.metadata.uid }));

    const fault = { at: /\/web$/, effect: 'hold-after' };
    const { state } = await interrupt(namespace, ['reapply', `object=${kind}/web`], fault, () =>
      deploy(namespace, [objectWith('two')]),
    );
    expect(state).toBe('reverted');
    expect(await driftOf(namespace)).toMatchObject({ revision: 2, drift: [] });
    expect(managersOf(await admin.get(ref)).map(({ manager }) => manager)).toEqual(['helm']);
  });
});

it.concurrent('keeps the digits of a large integer beside the field that it writes', async () => {
  const namespace = await newNamespace('racing');
  const chart = await lab.chart(
    JSON.stringify(dial({ mode: 'one', id: 1 })).replace('"id":1', '"id":9007199254740993'),
  );
  await lab.helm(4, deployArgs(namespace, chart));
  const spec = () => lab.kubectl(['-n', namespace, 'get', 'dial/web', '-o', 'jsonpath={.spec}']);
  await lab.kubectl(['-n', namespace, 'patch', 'dial/web', '--type=merge', '-p', '{"spec":{"mode":"two"}}']);
  await run('reapply', namespace, { object: 'Dial/web', field: 'spec.mode' });
  expect(await spec()).toBe('{"id":9007199254740993,"mode":"one"}');
});

it.concurrent('does not delete what a Helm 4 rollback wants back while the deletion is in flight', async () => {
  const namespace = await newNamespace('racing');
  const [base, extra] = [configMap('base', { a: 'b' }), configMap('extra', { a: 'b' })];
  await deploy(namespace, [base]);
  await deploy(namespace, [base, extra]);
  const before = await read(namespace, extra);
  const { state } = await interrupt(namespace, ['rollback', 'to=1'], { at: /^DELETE/, effect: 'hold-before' }, () =>
    lab.helm(4, ['rollback', 'app', '2', '-n', namespace]),
  );
  expect(state).toBe('reverted');
  const { uid, managedFields } = (await read(namespace, extra)).metadata;
  expect([uid, managedFields[0].fieldsV1]).toEqual([before.metadata.uid, before.metadata.managedFields[0].fieldsV1]);
});

describe.concurrent('a Helm 3 rollback that wants back what is being deleted', () => {
  async function raceDeletionOf(extra) {
    const namespace = await newNamespace('racing');
    const base = configMap('base', { a: 'b' });
    for (const objects of [[base], [base, extra]]) await lab.helm(3, deployArgs(namespace, await chartOf(objects)));
    const before = await read(namespace, extra);
    // It fails on an object that is live and not in the newest revision, so revision 2 stays deployed.
    const rollBack = async () => {
      const { stderr } = await lab.tryHelm(3, ['rollback', 'app', '2', '-n', namespace]);
      expect(stderr).toContain(`no ${extra.kind} with the name "web" found`);
    };
    const fault = { at: /^DELETE/, effect: 'hold-before' };
    const ended = await interrupt(namespace, ['rollback', 'to=1'], fault, rollBack);
    return { ...ended, namespace, before, after: await read(namespace, extra) };
  }
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } };

  it.each([configMap('web', { a: 'b' }), service, deployment('web', { replicas: 2 })])(
    'gets a copy of a $kind, and the result says so',
    async (extra) => {
      const { state, result, namespace, before, after } = await raceDeletionOf(extra);
      expect([state, result.details]).toEqual([
        'reverted',
        [expect.stringContaining('created again as it was before')],
      ]);
      const essence = ({ spec, data, metadata }) => [spec, data, metadata.annotations, metadata.managedFields];
      expect(essence(after)).toEqual(essence(before));
      expect(after.metadata.uid).not.toBe(before.metadata.uid);
      expect(await driftOf(namespace)).toMatchObject({ revision: 2, drift: [] });
    },
  );

  it.each([
    ['may have held data elsewhere', dial({ mode: 'one' })],
    ['is still terminating', { ...service, metadata: { name: 'web', finalizers: ['example.com/held'] } }],
  ])('leaves to a person what %s', async (_, extra) => {
    const { state, result, before, after } = await raceDeletionOf(extra);
    expect([state, result.details]).toEqual(['needs-attention', [expect.stringContaining('cannot be taken back')]]);
    expect(result.commands[0]).toContain(`object=${extra.kind}/web`);
    expect([undefined, before.metadata.uid]).toContain(after?.metadata.uid);
  });
});

it.concurrent('explains the revision that an uninstall left, which had begun before a terminal run', async () => {
  const namespace = await newNamespace('racing');
  const settings = configMap('settings', { mode: 'one' });
  await deploy(namespace, [settings]);
  await edit(namespace, settings, { data: { mode: 'two' } });
  const trap = proxy.inject(namespace, { at: 1, effect: 'hold-before' });
  const uninstall = lab.helm(4, ['uninstall', 'app', '-n', namespace], { KUBECONFIG: proxy.kubeconfig });
  await waitFor('the uninstall', () => trap.sprung);
  const id = await run('keep-live', namespace, { object: 'ConfigMap/settings', field: 'data.mode' });
  await Promise.all([trap.release(), uninstall]);

  const { findings } = (await kedge(['explain', `${namespace}/app`, '-o', 'json'])).json;
  expect(findings).toMatchObject([{ code: 'left-by-uninstall', cause: expect.stringContaining(id), remedy: null }]);
  await lab.helm(4, /"helm ([^"]+)"/.exec(findings[0].advice)[1].split(' '));
  expect((await kedge(['releases', '-n', namespace, '-o', 'json'])).json.releases).toEqual([]);
});

describe.each(['1.18', '1.34'])('an apply on Kubernetes %s', (kubernetes) => {
  let plane, cluster;
  beforeAll(async () => {
    plane = kubernetes === '1.18' ? await startControlPlane({ kubernetes }) : undefined;
    cluster = await connect(plane?.kubeconfig);
  });
  afterAll(() => plane?.stop());

  it('neither overwrites an object that has appeared, nor re-creates one that has gone', async () => {
    const ref = { ...refOf(configMap('racing')), namespace: 'default' };
    const entry = { manager: 'helm', operation: 'Apply', apiVersion: 'v1' };
    const claims = { before: [], after: [{ entry, members: ['["f:data","f:mode"]'] }] };
    const create = (mode) => createByApply(cluster, ref, configMap('racing', { mode }), claims);
    const update = (live, mode) => updateByApply(cluster, ref, live, { ...live, data: { mode } }, claims);

    const created = await create('one');
    expect(await create('other')).toBeUndefined();
    const updated = await update(created, 'two');
    expect(await update(created, 'late')).toBeUndefined();
    expect([created.data, (await cluster.get(ref)).data]).toEqual([{ mode: 'one' }, { mode: 'two' }]);
    await cluster.delete(ref, { uid: created.metadata.uid });
    expect(await update(updated, 'three')).toBeUndefined();
    expect(await cluster.get(ref)).toBeUndefined();
  });
});
