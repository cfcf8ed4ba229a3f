import { describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { resolveObject } from '../../../src/platform/kube/resolve-object.js';
import { lab } from '../../support/lab.js';
import {
  admin,
  chartOf,
  configMap,
  deployArgs,
  deployment,
  driftOf,
  edit,
  newNamespace,
  placesOf,
  run,
  undo,
} from './support.js';

const IMAGE = 'spec.template.spec.containers[name=web].image';
const DEBUG = 'spec.template.spec.containers[name=web].env[name=DEBUG]';
const object = 'Deployment/web';
const web = (image = 'web:1', replicas = 2) => deployment('web', { replicas }, { image });
const inContainer = (fields) => ({ spec: { template: { spec: { containers: [{ name: 'web', ...fields }] } } } });
const pathsOf = async (namespace) => (await driftOf(namespace)).drift.map(({ path }) => path).sort();

it('hands Helm 4 all that keep-live needs to: a map that lost a key, and a port with a new number', async () => {
  const namespace = await newNamespace('fix');
  const spec = { selector: { app: 'web', tier: 'front' }, ports: [{ name: 'http', port: 80, targetPort: 8080 }] };
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec };
  const deploy = deployArgs(namespace, await chartOf([service]));
  await lab.helm(4, deploy);
  const patch = { spec: { selector: { tier: null }, ports: [{ ...spec.ports[0], port: 81 }] } };
  await admin.patch({ ...refOf(service), namespace }, 'merge', patch, { manager: 'kubectl-edit' });
  await run('keep-live', namespace, { object: 'Service/web' });
  await lab.helm(4, deploy);
  expect(await driftOf(namespace)).toMatchObject({ revision: 3, state: 'in-sync' });
});

it("takes kubectl's short names, in a release and in the cluster", async () => {
  const namespace = await newNamespace('fix');
  await lab.helm(4, deployArgs(namespace, await chartOf([web()])));
  await edit(namespace, web(), { spec: { replicas: 5 } });
  await run('reapply', namespace, { object: 'deploy/web', field: 'spec.replicas' });
  expect(await pathsOf(namespace)).toEqual([]);
  expect(await resolveObject(admin, namespace, 'deploy/web')).toEqual({ ...refOf(web()), namespace });
});

it.each(['keep-live', 'reapply'])(
  '%s settles a renumbered port whose other numbers the server chose',
  async (runbook) => {
    const namespace = await newNamespace('fix');
    const spec = { type: 'NodePort', ports: [{ name: 'http', port: 80 }] };
    const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec };
    await lab.helm(4, deployArgs(namespace, await chartOf([service])));
    const patch = [{ op: 'replace', path: '/spec/ports/0/port', value: 81 }];
    await admin.patch({ ...refOf(service), namespace }, 'json', patch, { manager: 'kubectl-edit' });
    expect(await pathsOf(namespace)).toEqual(['spec.ports[name=http].port']);
    await run(runbook, namespace, { object: 'Service/web', field: 'spec.ports[name=http].port' });
    expect(await pathsOf(namespace)).toEqual([]);
  },
);

describe.concurrent.each(helmMajors)('fixing drift on Helm %i', (major) => {
  const deploy = async (namespace, ...objects) => lab.helm(major, deployArgs(namespace, await chartOf(objects)));
  const liveOf = (namespace, body) => admin.get({ ...refOf(body), namespace });

  async function hotfixed() {
    const namespace = await newNamespace('fix');
    await deploy(namespace, web());
    await edit(namespace, web(), inContainer({ image: 'web:hotfix' }), 'kubectl-set');
    await edit(namespace, web(), inContainer({ env: [{ name: 'DEBUG', value: '1' }] }));
    await edit(namespace, web(), { spec: { replicas: 5 } }, 'kubectl');
    return namespace;
  }

  it('re-applies an image and leaves scaled replicas and other hotfixes alone', async () => {
    const namespace = await hotfixed();
    const { spec } = await liveOf(namespace, web());
    const id = await run('reapply', namespace, { object, field: IMAGE });
    const repaired = structuredClone(spec);
    repaired.template.spec.containers[0].image = 'web:1';
    expect((await liveOf(namespace, web())).spec).toEqual(repaired);
    expect(await driftOf(namespace)).toMatchObject({ revision: 1 });

    await undo(namespace, id);
    expect((await liveOf(namespace, web())).spec).toEqual(spec);

    await run('reapply', namespace, { object, field: IMAGE });
    await deploy(namespace, web('web:2', 5));
    expect((await liveOf(namespace, web())).spec.template.spec.containers[0].image).toBe('web:2');
  });

  it('removes a hand-added field', async () => {
    const namespace = await hotfixed();
    const id = await run('reapply', namespace, { object, field: DEBUG });
    expect(await pathsOf(namespace)).toEqual(['spec.replicas', IMAGE]);
    await undo(namespace, id);
    expect(await pathsOf(namespace)).toEqual(['spec.replicas', DEBUG, IMAGE]);
  });

  it('re-applies a whole object', async () => {
    const namespace = await hotfixed();
    const { spec } = await liveOf(namespace, web());
    const id = await run('reapply', namespace, { object });
    expect(await pathsOf(namespace)).toEqual([]);
    await undo(namespace, id);
    expect((await liveOf(namespace, web())).spec).toEqual(spec);

    await run('reapply', namespace, { object });
    await deploy(namespace, web('web:2', 3));
    expect(await driftOf(namespace)).toMatchObject({ revision: 2, state: 'in-sync' });
  });

  it('brings back a deleted object', async () => {
    const namespace = await newNamespace('fix');
    const settings = configMap('settings', { mode: 'safe' });
    await deploy(namespace, settings);
    await admin.delete({ ...refOf(settings), namespace }, { uid: (await liveOf(namespace, settings)).metadata.uid });
    const id = await run('reapply', namespace, { object: 'ConfigMap/settings' });
    expect(await pathsOf(namespace)).toEqual([]);
    await undo(namespace, id);
    expect(placesOf((await driftOf(namespace)).drift)).toEqual(['ConfigMap/settings']);

    await run('reapply', namespace, { object: 'ConfigMap/settings' });
    await deploy(namespace, configMap('settings', { mode: 'fast' }));
    expect((await liveOf(namespace, settings)).data).toEqual({ mode: 'fast' });
  });

  it('keeps a live value by writing it into the record', async () => {
    const namespace = await hotfixed();
    const { spec } = await liveOf(namespace, web());
    const id = await run('keep-live', namespace, { object, field: IMAGE });
    expect(await pathsOf(namespace)).toEqual(['spec.replicas', DEBUG]);
    expect(await lab.helm(major, ['get', 'manifest', 'app', '-n', namespace])).toContain('web:hotfix');
    await undo(namespace, id);
    expect(await pathsOf(namespace)).toEqual(['spec.replicas', DEBUG, IMAGE]);
    expect((await liveOf(namespace, web())).spec).toEqual(spec);

    await run('keep-live', namespace, { object, field: IMAGE });
    await deploy(namespace, web('web:2', 5));
    expect((await liveOf(namespace, web())).spec.template.spec.containers[0].image).toBe('web:2');
  });
});
