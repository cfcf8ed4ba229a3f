import { observeState } from '../../../../../lab/builders/recorded-state.js';
import { applicationState } from '../../../../../src/analysis/explain/diagnoses/controllers/application-state.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';

const diagnose = async (state) => applicationState.diagnose(await observeState(...state));

const OTHER_COMMIT = { 'status.sync.revision': 'a'.repeat(40) };
const running = (startedAt) => ({
  'status.operationState': { phase: 'Running', startedAt, message: 'waiting for completion of hook Job/migrate' },
});

itReports(diagnose, {
  'a source that does not render, and no object as up for pruning': [
    ['argocd-render-failed'],
    { code: 'application-error', cause: omits('helm template') },
  ],
  'an Application that no controller has touched': [
    ['argocd-synced', { Application: { status: undefined } }],
    { cause: 'Argo CD has reported no sync status for it.' },
  ],
  'a sync under way, as information': [
    ['argocd-not-synced', { Application: running('2026-03-02T07:59:00Z') }],
    { severity: 'info', remedies: [] },
  ],
  'a sync that hangs': [
    ['argocd-not-synced', { Application: running('2026-03-02T07:00:00Z') }],
    { severity: 'warning', cause: says('waiting for completion of hook') },
  ],
  'an object that a new commit adds': [
    [
      'argocd-synced',
      { ConfigMap: null, Application: { ...OTHER_COMMIT, 'status.operationState.syncResult': undefined } },
    ],
    { evidence: says('ConfigMap/settings is in Git, and not in the cluster'), remedies: ['reconcile'] },
  ],
  'a hand edit without a body, and no new commit as its cause': [
    ['argocd-server-side', { Application: OTHER_COMMIT }],
    { summary: says('1 object out of sync'), evidence: says('kubectl', 'wrote to it after Argo CD did') },
  ],
  'Degraded, as the consequence of failing pods if there are any': [
    ['argocd-synced', { Application: { 'status.health.status': 'Degraded' } }],
    { code: 'application-degraded', follows: [{ code: 'workload-failing' }] },
  ],
});

itIsQuietAbout(diagnose, {
  'a commit that changes nothing of the Application': ['argocd-synced', { Application: OTHER_COMMIT }],
  'a hand edit that drift names, also after such a commit': ['argocd-drifted', { Application: OTHER_COMMIT }],
  'a synced object that someone deleted, which is drift': [
    'argocd-synced',
    { ConfigMap: null, Application: OTHER_COMMIT },
  ],
  'a HelmRelease': ['flux-values-missing'],
});
