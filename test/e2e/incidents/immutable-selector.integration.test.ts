import { describe, expect, it } from 'vitest';
import { stageImmutableSelector } from '../../../lab/incidents/immutable-selector.js';
import { helmMajors } from '../../../lab/lab.js';
import { admin, deployment, newNamespace } from '../../analysis/drift/support.js';
import { lab } from '../../support/lab.js';
import {
  causesOf,
  codesOf,
  deploy,
  findingsOf,
  follow,
  liveOf,
  refTo,
  refusalOf,
  service,
  tryDeploy,
} from './failed-upgrade-support.js';

describe.concurrent.each(helmMajors)('a changed selector on Helm %i', (helm) => {
  it('is an outage, which a rollback ends', async () => {
    const namespace = await newNamespace('selector');
    const staged = await stageImmutableSelector(lab, { helm, namespace });
    const release = `${namespace}/checkout`;
    const findings = await findingsOf(release);
    expect(codesOf(findings)).toEqual(['immutable-field', 'service-unreachable', 'partly-applied']);
    expect(findings[0]).toMatchObject({
      severity: 'critical',
      summary: expect.stringMatching(/^Outage: Service\/checkout now matches no pods/),
      remedy: { runbook: 'recreate' },
      alternatives: [{ runbook: 'rollback', inputs: { to: 1 } }],
    });
    expect(await findingsOf('-n', namespace, '--error', staged.error)).toEqual(findings);
    expect(await refusalOf('finish-upgrade', release)).toMatch(/spec\.selector of Deployment\/checkout.*Run rollback/s);

    await follow({ ...findings[0], remedy: findings[0].alternatives[0] });
    expect((await liveOf(namespace, 'Service/checkout')).spec.selector).toEqual({ app: 'checkout' });
    expect(await findingsOf(release)).toMatchObject([{ code: 'fix-not-in-source' }]);
    expect(await staged.upgradeKeepingSelector()).toMatchObject({ code: 0 });
  });
});

describe.concurrent('an immutable field', () => {
  it('is no outage while a pod matches, and can be finished once the Deployment is gone', async () => {
    const namespace = await newNamespace('selector');
    const staged = await stageImmutableSelector(lab, { helm: 4, namespace });
    const release = `${namespace}/checkout`;
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } };
    await admin.apply(refTo(namespace, 'ServiceAccount/default'), account, {});
    await admin.create(refTo(namespace, 'Pod/canary'), {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'canary', labels: { 'app.kubernetes.io/name': 'checkout' } },
      spec: { containers: [{ name: 'app', image: 'app' }] },
    });
    expect((await findingsOf(release))[0]).toMatchObject({ code: 'immutable-field', severity: 'warning' });

    const { metadata } = await liveOf(namespace, 'Deployment/checkout');
    await admin.delete(refTo(namespace, 'Deployment/checkout'), { uid: metadata.uid });
    const findings = await causesOf(release);
    expect(findings).toMatchObject([
      {
        severity: 'critical',
        summary: expect.stringMatching(/^Deployment\/checkout is missing/),
        evidence: expect.arrayContaining(['Different from both revisions: Deployment/checkout (missing).']),
        remedy: { runbook: 'finish-upgrade' },
      },
    ]);
    await follow(findings[0]);
    expect(await staged.upgrade()).toMatchObject({ code: 0 });
  });

  it.each([
    ['Service/data', (spec) => service('data', spec), { clusterIP: 'None' }, 'Do not delete the Service'],
    [
      'PersistentVolumeClaim/data',
      (spec) => ({
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'data' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
      }),
      { accessModes: ['ReadWriteMany'] },
      'Do not delete the claim',
    ],
    [
      'StatefulSet/data',
      (spec) => ({ ...deployment('data', { serviceName: 'a', ...spec }), kind: 'StatefulSet' }),
      { serviceName: 'b', replicas: 3 },
      'recreate',
    ],
  ])('never costs %s, even under force', async (name, object, change, warning) => {
    const namespace = await newNamespace('immutable');
    await deploy(3, namespace, [object({})]);
    await tryDeploy(3, namespace, [object(change)], '--force');
    const cause = expect.stringContaining(`changes spec.${Object.keys(change)[0]}`);
    expect(await findingsOf(`${namespace}/app`)).toMatchObject([
      { code: 'immutable-field', subject: name, cause, advice: expect.stringContaining(warning) },
    ]);
    expect(await refusalOf('finish-upgrade', `${namespace}/app`)).toContain(warning);
  });
});
