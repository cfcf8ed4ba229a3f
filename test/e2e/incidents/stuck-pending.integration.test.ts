import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { setStatus } from '../../../lab/incidents/staging.js';
import { stageStuckPending } from '../../../lab/incidents/stuck-pending.js';
import { helmMajors } from '../../../lab/lab.js';
import { startDaemon, waitFor } from '../../../lab/processes.js';
import { tools } from '../../../lab/tools.js';
import { describeRun } from '../../../src/remediation/engine/execute/revision-transaction.js';
import { journalRef } from '../../../src/remediation/engine/journal/journal.js';
import { readRelease } from '../../../src/sources/helm/list-releases.js';
import { createPendingRecord } from '../../../src/sources/helm/record-writes.js';
import { targetLabel } from '../../../src/sources/journals/unfinished-runs.js';
import { admin, chartOf, configMap, deployArgs, newNamespace } from '../../analysis/drift/support.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { annotated, codesOf, deploy, findingsOf, fix, follow, liveOf, refusalOf } from './failed-upgrade-support.js';

describe.concurrent.each(helmMajors)('a pending revision on Helm %i', (helm) => {
  it('is unstuck once a person confirms, and then finished', async () => {
    const namespace = await newNamespace('pending');
    const staged = await stageStuckPending(lab, { helm, namespace });
    const release = `${namespace}/payments`;
    const findings = await findingsOf(release);
    expect(findings).toMatchObject([
      { code: 'stuck-pending', cause: expect.stringContaining('either still running'), remedy: { runbook: 'unstick' } },
    ]);
    expect(await findingsOf('-n', namespace, '--error', staged.error)).toEqual(findings);
    expect(await refusalOf('unstick', release, 'writerIsDead=false')).toContain('must stay pending');
    expect(await refusalOf('finish-upgrade', release)).toContain('unstick');

    const { plan } = await follow(findings[0]);
    expect(plan.warnings[0]).toMatch(/^By approving, you confirm that the Helm process .* has stopped/);
    const next = await findingsOf(release);
    expect(codesOf(next)).toEqual(['upgrade-failed', 'partly-applied']);
    expect(next[0].remedy).toMatchObject({ runbook: 'finish-upgrade' });
    await follow(next[0]);
    expect(await findingsOf(release)).toEqual([]);
    expect(await staged.upgrade()).toMatchObject({ code: 0 });
  });

  it('stays pending while the hook of a killed install runs', async () => {
    const namespace = await newNamespace('pending');
    const release = `${namespace}/app`;
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'migrate', image: 'migrate' }] } };
    const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'migrate' }, spec: { template } };
    const objects = [configMap('settings', {}), annotated(job, { 'helm.sh/hook': 'pre-install' })];
    const log = join(await lab.folder({}), 'helm.log');
    const writer = startDaemon(tools[`helm${helm}`], deployArgs(namespace, await chartOf(objects)), log, lab.env);
    await waitFor('the hook', () => liveOf(namespace, 'Job/migrate')).finally(() => writer.stop('SIGKILL'));
    expect(await findingsOf(release)).toMatchObject([
      { code: 'stuck-pending', cause: 'A hook is still running: Job/migrate.', remedy: null },
    ]);
    expect(await refusalOf('unstick', release, 'writerIsDead=true')).toContain('still running: Job/migrate');

    const time = '2026-01-01T00:00:00Z';
    const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
    const status = { conditions, succeeded: 1, startTime: time, completionTime: time };
    await setStatus(lab, 'kube-controller-manager', namespace, 'job/migrate', status);
    await fix('unstick', release, { writerIsDead: true });
    await deploy(helm, namespace, objects);
  });
});

it("leaves a Kedge run's revision to that run for as long as its journal is open", async () => {
  const namespace = await newNamespace('pending');
  const release = `${namespace}/app`;
  await deploy(3, namespace, [configMap('settings', {})]);
  expect(await refusalOf('unstick', release)).toContain('nothing is stuck');

  const id = 'r23456789a';
  const run = { id, runbook: { name: 'rollback', version: '1.0.0' }, requester: { name: 'Ada' }, approvers: [] };
  const first = await (await readRelease(admin, namespace, 'app')).revision(1);
  await createPendingRecord(admin, first.ref, first.json().replace('"version":1', '"version":2'), describeRun(run));
  const ref = journalRef(namespace, id);
  const labels = { owner: 'kedge', run: id, state: 'running', target: targetLabel({ name: 'app' }) };
  const journal = await admin.create(ref, { apiVersion: 'v1', kind: 'Secret', metadata: { name: ref.name, labels } });
  expect(await findingsOf(release)).toMatchObject([
    { code: 'stuck-pending', remedy: null, advice: expect.stringMatching(`kedge runs ${id}.*kedge resume ${id}`) },
  ]);
  expect(await refusalOf('unstick', release, 'writerIsDead=true')).toContain(`kedge resume ${id}`);

  await admin.delete(ref, { uid: journal.metadata.uid });
  expect(await findingsOf(release)).toMatchObject([{ remedy: { runbook: 'unstick' } }]);
  expect(await kedge(['run', 'unstick', release, '--dry-run'])).toMatchObject({ code: 0 });
});
