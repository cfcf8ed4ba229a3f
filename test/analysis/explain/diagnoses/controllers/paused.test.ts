import { observeState } from '../../../../../lab/builders/recorded-state.js';
import { controllerPaused } from '../../../../../src/analysis/explain/diagnoses/controllers/paused.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';

const diagnose = async (state) => controllerPaused.diagnose(await observeState(...state));

const note = {
  'kedge/paused-by': 'ada',
  'kedge/paused-at': '2026-03-02T07:00:00Z',
  'kedge/pause-reason': 'login outage',
};
const suspendedBy = (manager) => ({
  'spec.suspend': true,
  'metadata.annotations': note,
  'metadata.managedFields': [{ manager, operation: 'Update', fieldsV1: { 'f:spec': { 'f:suspend': {} } } }],
});

itReports(diagnose, {
  'who asked and why, and what Flux will overwrite at once': [
    ['flux-drift-rules', { HelmRelease: suspendedBy('kedge') }],
    {
      severity: 'warning',
      cause: 'ada asked for the pause at 2026-03-02 07:00:00 UTC. The reason given: login outage.',
      evidence: says('Once it is unpaused, Flux overwrites this: Deployment/web', '1.0.1-hotfix live'),
      remedies: ['unpause'],
    },
  ],
  'a hotfix that only the next upgrade overwrites': [
    ['flux-hotfix', { HelmRelease: suspendedBy('kedge') }],
    { evidence: says('Only at its next upgrade') },
  ],
  'an edit that a rule hides, once an upgrade waits': [
    ['flux-drift-rules', { HelmRelease: { ...suspendedBy('kedge'), 'spec.values': { tag: '2' } } }],
    { evidence: says("upgrades to the HelmRelease's values", 'may overwrite this: Deployment/web spec.replicas') },
  ],
  'a later pause by hand, without the note of an earlier one': [
    ['flux-hotfix', { HelmRelease: suspendedBy('flux') }],
    { cause: omits('ada') },
  ],
  'a suspended HelmRelease that has installed nothing': [
    ['flux-values-missing', { HelmRelease: { 'spec.suspend': true } }],
    { evidence: 'Once it is unpaused, Flux tries to install the release.' },
  ],
  'an Application that Git keeps on manual sync, as information': [
    ['argocd-synced', { Application: { 'spec.syncPolicy.automated.enabled': false } }],
    { severity: 'info', rulesOut: [] },
  ],
});

itIsQuietAbout(diagnose, {
  'a note whose pause was lifted by hand': ['flux-hotfix', { HelmRelease: { 'metadata.annotations': note } }],
  'an Application that never had automated sync': ['argocd-not-synced'],
});
