import { expect } from 'vitest';
import { buildState, observeState } from '../../../../../lab/builders/recorded-state.js';
import { helmReleaseNotReady } from '../../../../../src/analysis/explain/diagnoses/controllers/helm-release-not-ready.js';
import { KedgeError } from '../../../../../src/base/errors.js';
import { OptionalReads } from '../../../../../src/platform/kube/optional-reads.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';

/** `others` are further objects that the cluster has. An error among them answers every read. */
async function diagnose([incident, edits, others = []]) {
  const objects = [...others, ...buildState(incident, edits)];
  const get = async ({ kind, name }) => {
    if (others[0] instanceof KedgeError) throw others[0];
    return objects.find((object) => object.kind === kind && object.metadata.name === name);
  };
  const seen = await observeState(incident, edits);
  const observer = { reader: { get, cluster: { get } }, optional: new OptionalReads(), scope: { single: false } };
  return helmReleaseNotReady.diagnose(seen, await helmReleaseNotReady.observe(seen, observer));
}

const values = (data) => ({ kind: 'Secret', metadata: { name: 'web-values' }, data });
const [waiting] = buildState('flux-dependency').filter(
  ({ kind, metadata }) => kind === 'HelmRelease' && metadata.name === 'web',
);
const dependent = (name, on) => ({
  ...waiting,
  metadata: { ...waiting.metadata, name },
  spec: { dependsOn: [{ name: on }] },
});

itReports(diagnose, {
  'a source that does not exist': [
    ['flux-source-failed', { GitRepository: null }],
    { cause: 'Its source, flux-system/GitRepository/web, does not exist.' },
  ],
  'a missing key of valuesFrom': [
    ['flux-values-missing', {}, [values({ 'values.yml': '' })]],
    { cause: says('has no key values.yaml'), remedies: [] },
  ],
  'values that exist by now, with a retry': [
    ['flux-values-missing', {}, [values({ 'values.yaml': '' })]],
    { cause: says('When Flux last tried'), remedies: ['reconcile'] },
  ],
  "Flux's own words, where the values may not be read": [
    ['flux-values-missing', {}, [new KedgeError('forbidden', 'No.')]],
    { cause: 'Flux could not read the values.', evidence: says('secrets "web-values" not found'), remedies: [] },
  ],
  'the end of a chain of dependencies': [
    ['flux-dependency', {}, [dependent('db', 'storage')]],
    { cause: says('HelmRelease/db, which depends on flux-system/HelmRelease/storage, which does not exist') },
  ],
  'dependencies that wait for each other': [
    ['flux-dependency', {}, [dependent('db', 'web')]],
    { cause: says('These HelmReleases wait for each other') },
  ],
  'a failure while Flux is trying again': [
    ['flux-render-failed', { HelmRelease: { 'status.conditions[type=Ready].status': 'Unknown' } }],
    { cause: says('Set a hostname') },
  ],
  'no promise of a retry while it is suspended': [
    ['flux-render-failed', { HelmRelease: { 'spec.suspend': true } }],
    { evidence: omits('keeps trying') },
  ],
  "an error without the HelmRelease's own secret values": [
    [
      'flux-render-failed',
      {
        HelmRelease: {
          'spec.values': { password: 'Hunter2-Hunter2' },
          'status.conditions[type=Released].message': 'bad value Hunter2-Hunter2',
        },
      },
    ],
    { cause: 'bad value (masked).' },
  ],
  'a HelmRelease that no controller has touched': [
    ['flux-values-missing', { HelmRelease: { status: undefined } }],
    { cause: 'Flux has reported neither success nor failure for it.' },
  ],
  'retries that are used up, as the consequence of a known cause': [
    ['flux-upgrade-failed'],
    { follows: expect.arrayContaining([{ code: 'immutable-field' }]) },
  ],
});

itIsQuietAbout(diagnose, {
  'a HelmRelease that is Ready': ['flux-hotfix'],
  'one of many that was created a moment ago': [
    'flux-values-missing',
    { HelmRelease: { status: undefined, 'metadata.creationTimestamp': '2026-03-02T07:59:30Z' } },
  ],
  'an Application': ['argocd-sync-failed'],
});
