import { observeState } from '../../../../../lab/builders/recorded-state.js';
import { failuresIn } from '../../../../../src/analysis/explain/controllers/sync-failures.js';
import { syncFailed } from '../../../../../src/analysis/explain/diagnoses/controllers/sync-failed.js';
import { failedSyncOf } from '../../../../../src/sources/argocd/syncs.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';

/** `traced` is what reading the cluster would add to each failure. */
async function diagnose([incident, edits = {}, traced = {}]) {
  const seen = await observeState(incident, { Application: edits });
  const operation = failedSyncOf(seen.release.reconciler.object);
  return syncFailed.diagnose(
    seen,
    (operation ? failuresIn(operation) : []).map((failure) => ({ ...failure, ...traced })),
  );
}

const OPERATION = 'status.operationState';
const obstacle = {
  code: 'webhook-unavailable',
  subject: 'policy',
  problem: 'a webhook is down',
  cause: '',
  advice: '',
  evidence: [],
};

itReports(diagnose, {
  'a sync that failed before any write, with a retry': [
    [
      'argocd-sync-failed',
      {
        [`${OPERATION}.syncResult`]: undefined,
        [`${OPERATION}.phase`]: 'Error',
        [`${OPERATION}.message`]: 'rpc error: code = Unavailable desc = no repo server',
      },
    ],
    {
      code: 'sync-failed',
      evidence: says('Argo CD says: no repo server', 'no object as changed'),
      remedies: ['reconcile'],
    },
  ],
  'a sync that Argo CD is still trying, without one': [
    ['argocd-sync-failed', { [`${OPERATION}.phase`]: 'Running', [`${OPERATION}.retryCount`]: 2 }],
    { evidence: says('is at retry 2'), remedies: [] },
  ],
  'an obstacle that stands': [
    ['argocd-sync-failed', {}, { obstacle: { ...obstacle, stands: true } }],
    { code: 'webhook-unavailable', remedies: [] },
  ],
  'an obstacle that is gone': [
    ['argocd-sync-failed', {}, { obstacle: { ...obstacle, stands: false } }],
    { summary: says('failed to sync'), remedies: ['reconcile'] },
  ],
  "kubectl's error without the patch that it quotes": [
    [
      'argocd-sync-failed',
      {},
      {
        message:
          'error when applying patch:\n{"data":{"x":"bmV3LXZhbHVl"}}\nto:\nResource: "secrets"\nfor: "/dev/shm/1": error when patching "/dev/shm/1": no',
      },
    ],
    { evidence: omits('bmV3LXZhbHVl') },
  ],
  'a last hook that failed, though every object is in sync': [
    ['argocd-hook-failed', { 'status.sync.status': 'Synced' }, { hook: { live: undefined, isUnreadable: false } }],
    { code: 'hook-failed', cause: 'Job/migrate is gone.', remedies: [] },
  ],
});

itIsQuietAbout(diagnose, {
  'a sync that succeeded': ['argocd-drifted'],
  'a failure that a revert in Git has settled': ['argocd-sync-failed', { 'status.sync.status': 'Synced' }],
  'a failed hook of an earlier commit': [
    'argocd-hook-failed',
    { 'status.sync': { status: 'Synced', revision: 'a'.repeat(40) } },
  ],
});
