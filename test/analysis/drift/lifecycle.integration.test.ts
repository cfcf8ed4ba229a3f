import { describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { lab } from '../../support/lab.js';
import { chartOf, configMap, deployArgs, deployment, driftOf, newNamespace, placesOf } from './support.js';

const service = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'web' },
  spec: { type: 'NodePort', ports: [{ port: 80 }] },
};
const first = await chartOf([
  service,
  deployment('web', {}, { env: [{ name: 'A', value: 'a' }] }),
  configMap('old', {}),
]);
const second = await chartOf([service, deployment('web', {}, { env: [{ name: 'B', value: 'b' }] })]);

describe.concurrent("Helm's own work", () => {
  it.each([
    ['moving to server-side apply', 3, 4, '--server-side=true'],
    ['going back to Helm 3', 4, 3],
    ['a forced replace', 3, 3, '--force'],
  ])('is no drift after %s', async (_, from, to, ...flags) => {
    const namespace = await newNamespace('moved');
    await lab.helm(from, deployArgs(namespace, first));
    await lab.helm(to, [...deployArgs(namespace, second), ...flags]);
    expect(await driftOf(namespace)).toMatchObject({ revision: 2, state: 'in-sync', drift: [] });
    await lab.helm(to, ['rollback', 'app', '1', '-n', namespace]);
    expect(await driftOf(namespace)).toMatchObject({ revision: 3, state: 'in-sync', drift: [] });
  });

  it.each(helmMajors)('is drift where a failed upgrade of Helm %i left it', async (major) => {
    const namespace = await newNamespace('failed');
    await lab.helm(major, deployArgs(namespace, second));
    const invalid = { ...service, spec: { ports: [{ port: 99999 }] } };
    const env = [...'BC'].map((name) => ({ name, value: 'b' }));
    await lab.tryHelm(major, deployArgs(namespace, await chartOf([invalid, deployment('web', {}, { env })])));
    const { drift, laterRevision } = await driftOf(namespace);
    expect(placesOf(drift)).toEqual(['Deployment/web spec.template.spec.containers[name=web].env[name=C]']);
    expect(laterRevision).toEqual({ revision: 2, status: 'failed' });
    await lab.helm(major, deployArgs(namespace, second));
    expect(drift[0]).toMatchObject({ by: 'helm', nextUpgrade: major === 3 ? 'keep' : 'revert' });
    expect((await driftOf(namespace)).state).toBe(major === 3 ? 'drifted' : 'in-sync');
  });
});
