import { describe, it } from 'vitest';
import { helmMajors } from '../../../../lab/lab.js';
import { chartOf, configMap, deployArgs, edit, newNamespace } from '../../../analysis/drift/support.js';
import { lab } from '../../../support/lab.js';
import { service } from '../../../support/objects.js';
import { terminalUser } from '../../../support/terminal-user.js';
import { writeRecords } from '../../../support/written-records.js';

const user = terminalUser();
const bareRollback = (major, namespace) => lab.tryHelm(major, ['rollback', 'app', '-n', namespace]);
const predictionOf = ({ plan }) =>
  plan.warnings.filter((text) => text.includes('without a revision number')).join('\n');

describe.concurrent.each(helmMajors)('what a plan says of a bare rollback on Helm %i', (major) => {
  it('after restore-field: the live IP goes, as it does in an undo', async ({ expect }) => {
    const namespace = await newNamespace('bare');
    for (const spec of [{ loadBalancerIP: '203.0.113.9' }, {}])
      await lab.helm(major, deployArgs(namespace, await chartOf([service(spec)])));
    const run = await user.run('restore-field', `${namespace}/app`, 'object=Service/web', 'field=spec.loadBalancerIP');
    expect(predictionOf(run)).toMatch(
      /apply revision 2\. .* remove Service\/web spec.loadBalancerIP .* another address/,
    );
    const undo = await user.command('undo', run.id, '-n', namespace, '--dry-run');
    expect(undo.plan.warnings[0]).toMatch(/^This brings the incident back/);
    expect(predictionOf(undo)).toMatch(/^[^\n]* apply revision 3\. .* to 203\.0\.113\.9[^\n]*$/);

    expect(await bareRollback(major, namespace)).toMatchObject({ code: 0 });
    expect((await lab.get(namespace, 'service/web')).spec).not.toHaveProperty('loadBalancerIP');
  });

  it('after keep-live: the hotfix is reverted', async ({ expect }) => {
    const namespace = await newNamespace('bare');
    const settings = configMap('settings', { mode: 'safe' });
    await lab.helm(major, deployArgs(namespace, await chartOf([settings])));
    await edit(namespace, settings, { data: { mode: 'fast', debug: 'on' } });
    const run = await user.run('keep-live', `${namespace}/app`, 'object=ConfigMap/settings');
    expect(predictionOf(run)).toContain('set ConfigMap/settings data.mode to safe');
    expect(predictionOf(run)).toContain('remove ConfigMap/settings data.debug');

    expect(await bareRollback(major, namespace)).toMatchObject({ code: 0 });
    expect((await lab.get(namespace, 'configmap/settings')).data).toEqual({ mode: 'safe' });
  });

  it('after migrate-api: the release is stuck, and no earlier revision is suggested', async ({ expect }) => {
    const namespace = await newNamespace('bare');
    const spec = { minAvailable: 1, selector: { matchLabels: { app: 'web' } } };
    const objects = [{ apiVersion: 'policy/v1beta1', kind: 'PodDisruptionBudget', metadata: { name: 'web' }, spec }];
    await writeRecords(namespace, { app: [{ objects }, { objects }] });
    const run = await user.run('migrate-api', `${namespace}/app`);
    expect(predictionOf(run)).toMatch(/stuck in pending-rollback: revision 2 has .* does not serve\.$/);

    expect(await bareRollback(major, namespace)).toMatchObject({ code: 1 });
    const { metadata } = await lab.get(namespace, 'secret/sh.helm.release.v1.app.v4');
    expect(metadata.labels.status).toBe('pending-rollback');
  });
});
