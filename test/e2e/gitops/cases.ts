import { expect } from 'vitest';
import { IMAGE_FIELD, offersOf } from './support.js';

const containing = (text) => expect.stringContaining(text);

async function onlyFinding(user, wanted) {
  // Where a state was restored, its pods are only now starting.
  await user.poll(user.findings).toMatchObject([wanted]);
  return (await user.findings())[0];
}

async function notInstalled(user, cause, quoted) {
  const finding = await onlyFinding(user, {
    code: 'helmrelease-not-ready',
    release: user.record,
    cause: containing(cause),
  });
  expect(finding.summary).toBe('The release is not installed: Flux cannot install it.');
  expect(finding.evidence.join('\n')).toContain(quoted);
  expect(offersOf(finding)).toEqual([]);
  const wide = await user.kedge('explain', '-n', user.namespace);
  expect(wide).toMatchObject({ code: 2, json: { unchecked: [] } });
  expect(wide.json.findings).toContainEqual(finding);
}

/** What Kedge must say of each incident, whether the controllers run or only their state is there. */
export const cases = {
  async 'flux-hotfix'(user) {
    const { kedge, kubectl, name, namespace, fluxNamespace, record, lab } = user;
    for (const address of [
      name,
      `${namespace}/${name}`,
      `${fluxNamespace}/${name}`,
      record,
      `lab/${fluxNamespace}/${record}`,
    ]) {
      const { json } = await kedge('drift', address);
      expect(json.releases).toMatchObject([
        {
          namespace: fluxNamespace,
          targetNamespace: namespace,
          name: record,
          drift: [{ namespace, path: IMAGE_FIELD, by: 'kubectl-set', nextUpgrade: 'revert' }],
        },
      ]);
    }
    for (const place of [namespace, fluxNamespace])
      expect((await kedge('releases', '-n', place)).json.releases).toMatchObject([
        { name: record, controller: 'Flux' },
      ]);

    const finding = await onlyFinding(user, { code: 'live-drift' });
    expect(finding.evidence).toContain(
      "This stays until Flux's next upgrade, which will overwrite it without a warning.",
    );
    expect((await kedge('preflight', name)).json).toMatchObject({
      findings: [{ code: 'live-drift', summary: containing('The upgrade undoes a live change') }],
      unchecked: [],
    });

    await kubectl('delete', 'configmap/settings');
    for (const object of ['ConfigMap/settings', 'Deployment/web'])
      expect((await user.run('reapply', `object=${object}`)).json.state).toBe('succeeded');
    expect(await user.image()).toBe('1.0.0');
    expect(
      (await lab.get(namespace, 'configmap/settings')).metadata.annotations['meta.helm.sh/release-namespace'],
    ).toBe(namespace);
    expect(await lab.kubectl(['-n', fluxNamespace, 'get', 'deployments', '-o=name'])).toBe('');
    expect(await kedge('drift', name)).toMatchObject({ code: 0 });
  },

  async 'flux-drift-rules'(user) {
    const [{ drift, ignored }] = (await user.kedge('drift', user.name, '--show-ignored')).json.releases;
    expect(drift).toMatchObject([
      { path: containing('env[name=DEBUG]'), nextUpgrade: 'keep', controller: { selfHeals: false } },
      { path: IMAGE_FIELD, controller: { selfHeals: true, outlook: 'Flux will overwrite it by itself, within 10m.' } },
    ]);
    expect(ignored).toContainEqual(
      expect.objectContaining({ path: 'spec.replicas', reason: containing('/spec/replicas') }),
    );
    expect(ignored).toContainEqual(expect.objectContaining({ path: 'data.currency', reason: containing('disabled') }));
    expect((await user.findings()).map(offersOf)).toEqual([['reapply', 'pause', 'reapply']]);
  },

  'flux-source-failed': (user) => notInstalled(user, 'cannot fetch its source', 'refs/tags/9.9.9'),
  'flux-chart-failed': (user) => notInstalled(user, 'cannot get chart charts/wbe', 'no such file or directory'),
  'flux-values-missing': (user) => notInstalled(user, 'Secret/web-values, which does not exist', 'ValuesError'),
  'flux-dependency': (user) =>
    notInstalled(user, 'HelmRelease/db, which is not ready', 'configmaps "db-values" not found'),
  'flux-render-failed': (user) => notInstalled(user, 'Set a hostname', 'Flux keeps trying.'),

  async 'flux-source-lost'(user) {
    const finding = await onlyFinding(user, {
      code: 'source-failing',
      summary: containing('it still serves 1.0.0@sha1:'),
    });
    expect(finding.evidence[0]).toContain('not found');
  },

  async 'flux-rolled-back'(user) {
    const finding = await onlyFinding(user, {
      code: 'helmrelease-not-ready',
      severity: 'warning',
      cause: containing('timeout waiting for'),
    });
    expect(finding.summary).toContain('Flux has stopped trying to upgrade');
    expect(finding.evidence.join('\n')).toMatch(/rolled the release back[^]*after 2 attempt[^]*1\.1\.0-missing/);
    expect(offersOf(finding)).toEqual(['reconcile']);
  },

  async 'flux-upgrade-failed'(user) {
    const finding = await onlyFinding(user, {
      code: 'immutable-field',
      outage: true,
      summary: containing('Service/web now matches no pods'),
    });
    expect(finding.evidence.join('\n')).toContain('Flux has stopped trying');
    expect(offersOf(finding)).toEqual([]);
    expect(finding.advice).not.toContain('recreate runbook');
  },

  async 'flux-suspended'(user) {
    const finding = await onlyFinding(user, {
      code: 'paused',
      cause: containing('with kubectl-patch, not through Kedge'),
    });
    expect(offersOf(finding)).toEqual(['unpause']);
    expect((await user.run('reconcile')).text).toContain('is paused');
    expect((await user.run('pause')).text).toContain('already paused');
  },

  async 'argocd-synced'(user) {
    const { kedge, name, namespace } = user;
    await user.poll(async () => (await kedge('explain', name)).text).toContain('1 workload with ready pods');
    expect(await kedge('explain', '-n', namespace)).toMatchObject({ code: 0, json: { findings: [], unchecked: [] } });
    expect(await kedge('drift', `lab/${namespace}/${name}`)).toMatchObject({
      code: 0,
      json: { releases: [{ state: 'in-sync', revision: 1 }] },
    });
    expect((await kedge('releases', '-n', namespace)).json.releases).toMatchObject([
      { namespace, name, status: 'deployed', sync: 'Synced', controller: 'Argo CD' },
    ]);
    const { revisions } = (await kedge('history', name)).json;
    expect(revisions).toMatchObject([
      { revision: 0, status: 'superseded' },
      { revision: 1, status: 'deployed' },
    ]);
    const diff = await kedge('diff', name);
    expect(diff).toMatchObject({ code: 1, text: containing('Kedge cannot answer this from the cluster') });
    for (const { commits } of revisions) expect(diff.text).toContain(commits[0]);
    const withAnother = await kedge('diff', name, `${namespace}/${name}`);
    expect(withAnother).toMatchObject({ code: 1, text: containing('Argo CD keeps no Helm record in the cluster') });
    expect((await user.run('rollback', 'to=1')).text).toContain('Argo CD keeps none');
  },

  async 'argocd-drifted'(user) {
    const { code, json } = await user.kedge('drift', '-n', user.namespace, '--show-ignored');
    expect(code).toBe(2);
    expect(json.releases).toMatchObject([
      {
        state: 'drifted',
        drift: [{ path: IMAGE_FIELD, by: 'kubectl-set', live: containing('hotfix'), recorded: containing(':1.0.0') }],
      },
    ]);
    expect(json.releases[0].ignored).toContainEqual(
      expect.objectContaining({ reason: 'ignoreDifferences names /spec/replicas' }),
    );
    expect(offersOf(await onlyFinding(user, { code: 'live-drift' }))).toEqual(['reconcile']);
  },

  async 'argocd-server-side'(user) {
    const { code, json, text } = await user.kedge('drift', user.name);
    expect(code).toBe(2);
    expect(json.releases[0].drift).toMatchObject([{ object: 'Deployment/web', path: null, change: 'out-of-sync' }]);
    expect(text).toContain("shows only Argo CD's sync status, and no fields");
    await onlyFinding(user, { code: 'out-of-sync' });
  },

  async 'argocd-sync-failed'(user) {
    const finding = await onlyFinding(user, { code: 'immutable-field', subject: 'Deployment/web', outage: true });
    expect(finding.summary).toMatch(
      /^Outage: Service\/web matches no pods\. Argo CD cannot sync commit \w{7}: it failed on Deployment\/web/,
    );
    expect(finding.evidence).toContain('The sync is partly applied. It did write Service/web.');
    expect(offersOf(finding)).toEqual([]);
    expect(finding.advice).not.toContain('recreate runbook');
    expect((await user.kedge('history', user.name)).json.revisions.at(-1)).toMatchObject({
      revision: null,
      status: 'failed',
    });

    const { status } = await user.lab.get('argocd', `application/${user.name}`);
    const pasted = await user.kedge('explain', '-n', user.namespace, '--error', status.operationState.message);
    expect(pasted.json.findings.filter(({ partOf }) => !partOf)).toMatchObject([
      { code: 'immutable-field', release: user.name },
    ]);
  },

  async 'argocd-pods-fail'(user) {
    const cause = containing('A sync changed containers[name=app].image from registry.example.com/web:1.0.0 to');
    const finding = await onlyFinding(user, { code: 'workload-failing', cause });
    expect(finding.evidence.join('\n')).toMatch(/sync 1 of commit \w{7}.* Before it came sync 0 of commit \w{7}/);
    expect(offersOf(finding)).toEqual([]);
  },

  async 'argocd-hook-failed'(user) {
    const finding = await onlyFinding(user, {
      code: 'hook-failed',
      cause: 'Job/migrate failed: container migrate failed with exit code 1.',
    });
    expect(finding.summary).toContain('its PreSync hook Job/migrate failed');
  },

  async 'argocd-render-failed'(user) {
    await onlyFinding(user, { code: 'application-error', cause: containing('Set a hostname') });
    expect(await user.kedge('drift', user.name)).toMatchObject({
      code: 1,
      json: { releases: [{ state: 'unreadable', drift: [] }] },
    });
  },

  async 'argocd-not-synced'(user) {
    const finding = await onlyFinding(user, {
      code: 'out-of-sync',
      cause: 'This Application syncs only when someone asks.',
    });
    expect(finding.evidence).toContain('ConfigMap/settings is no longer in Git, and has not been pruned.');
    expect((await user.run('pause')).text).toContain('nothing to pause');
    const { plan } = (await user.run('reconcile', 'prune=true', '--dry-run')).json;
    expect(plan.warnings).toContain('The sync deletes what Git no longer has: ConfigMap/settings.');
  },

  async 'argocd-took-over'(user) {
    const { kedge, name, namespace } = user;
    const finding = await onlyFinding(user, { code: 'stale-record', driver: containing('Argo CD') });
    expect(offersOf(finding)).toEqual([]);
    expect((await kedge('drift', name)).json.releases).toMatchObject([
      { state: 'stale', drift: [] },
      { state: 'in-sync', drift: [] },
    ]);
    expect((await kedge('releases', '-n', namespace)).json.releases).toMatchObject([
      { stale: true },
      { controller: 'Argo CD' },
    ]);
    expect((await kedge('history', name)).json).toMatchObject({
      revisions: [{ revision: 0 }],
      staleRevisions: [{ revision: 1 }],
    });
    for (const words of [
      ['reapply', 'object=Deployment/web'],
      ['rollback', 'to=1'],
      ['keep-live', 'object=Deployment/web', `field=${IMAGE_FIELD}`],
    ])
      expect(await user.run(...words)).toMatchObject({ code: 1, text: containing('is stale') });
    expect(await kedge('preflight', name)).toMatchObject({ code: 1, text: containing('is stale') });
    expect(await user.image()).toBe('2.0.0');
  },
};
