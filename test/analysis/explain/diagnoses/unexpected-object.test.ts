import { buildConfig, buildObservation, buildScope } from '../../../../lab/builders/observation.js';
import { unexpectedObject } from '../../../../src/analysis/explain/diagnoses/unexpected-object.js';
import { objectExpectations } from '../../../../src/platform/config/expectations.js';
import { configMap, secret } from '../../../support/objects.js';
import { expectingField, fromGit, gitLab, gitRepository, helmRelease } from './flux.js';
import { forbidden, PASSWORD } from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

async function diagnose({ live, children = [], release, expects = ['GitLab/web', 'spec.chart.version', '4.9.1'] }) {
  const [expectation] = objectExpectations(buildConfig(expectingField(...expects)), 'prod');
  const observation = release && (await buildObservation(release));
  const read = live === forbidden ? forbidden : { expectation, observation, live, children };
  return unexpectedObject.diagnose(buildScope([]), [read]);
}

const pin = 'pin-version prod/shop/GitLab.apps.gitlab.com/web version=4.9.1 field=spec.chart.version';
const [wrong, right] = [gitLab('4.8.4'), gitLab('4.9.1')];
const labelled = (...charts) => charts.map((chart, index) => ({ name: `Deployment/part-${index}`, chart }));
const range = ['GitLab/web', 'spec.chart.version', '4.9.x'];
const fieldsV1 = { 'f:spec': { 'f:chart': { 'f:version': {} } } };
const managedFields = [{ manager: 'kubectl-edit', operation: 'Update', time: '2026-03-01T15:30:00Z', fieldsV1 }];
const missing = 'Namespace shop has no such object.';

// prettier-ignore
itReports(diagnose, {
  'a resource at another version, with a pin': [{ live: wrong, children: labelled('gitlab-4.8.4') }, { code: 'version-unexpected', severity: 'critical', subject: 'GitLab/web spec.chart.version', about: { namespace: 'shop' }, summary: says('GitLab/web asks for', '4.8.4', '4.9.1 is expected'), cause: omits('set by'), evidence: says('Deployment/part-0 has', 'gitlab-4.8.4'), remedies: [pin] }],
  'who set the version': [{ live: gitLab('4.8.4', { managedFields }) }, { cause: says('set by kubectl-edit', '2026-03-01') }],
  'on the release that the resource drives': [{ live: wrong, release: { revisions: [{}] } }, { about: 'shop/web' }],
  'the most common chart label first': [{ live: wrong, children: labelled('redis-1.0.0', 'gitlab-4.8.4', 'gitlab-4.8.4') }, { evidence: says('have the label', 'gitlab-4.8.4', 'redis-1.0.0') }],
  'a wrong version even if the children cannot be read': [{ live: wrong, children: forbidden }, { evidence: says('could not read the objects'), remedies: [pin] }],
  'that a pin must be made in Git too': [{ live: gitLab('4.8.4', fromGit) }, { remedies: [pin], advice: says('in Git', 'spec.chart.version: 4.9.1') }],
  'no pin to a range': [{ live: wrong, expects: range }, { remedies: [], advice: says('fits 4.9.x') }],
  "a source's tag, with pin-source": [{ live: gitRepository({ tag: '1.1.0' }), expects: ['GitRepository/web', 'spec.ref.tag', '1.2.0'] }, { remedies: ['pin-source prod/shop/GitRepository.source.toolkit.fluxcd.io/web tag=1.2.0'] }],
  'a version field that is not set as a warning': [{ live: gitLab() }, { severity: 'warning', summary: says('names no version'), remedies: [pin] }],
  'no pin to a field that may be misspelt': [{ live: right, expects: ['GitLab/web', 'spec.chart.verison', '4.9.1'] }, { cause: says('misspells'), remedies: [], advice: says('Correct the object or the expect entry') }],
  'an object that does not exist': [{ live: missing }, { severity: 'warning', summary: says('expected at 4.9.1', 'does not exist'), cause: missing, remedies: [], advice: says('Create it') }],
  'children that lag behind the right version': [{ live: right, children: labelled('gitlab-4.9.1', 'gitlab-4.8.4') }, { severity: 'warning', summary: says('still at another version'), evidence: says('4.9.1.\nDeployment/part-1 has', 'gitlab-4.8.4'), remedies: [] }],
  'lagging children by the chart that a HelmRelease names': [{ live: helmRelease('2.0.0'), expects: ['HelmRelease/web', 'spec.chart.spec.version', '2.0.0'], children: labelled('app-1.0.0') }, { summary: says('still at another version') }],
  'unreadable children of the right version as unchecked': [{ live: right, children: forbidden }, { code: 'forbidden', unchecked: says('shop/GitLab/web', forbidden.message) }],
  'an unreadable object as unchecked': [{ live: forbidden }, { unchecked: forbidden.message }],
  "a Secret's values masked, and with no pin that would show one": [{ live: secret({ key: '1.0.0' }), expects: ['Secret/login', 'stringData.key', '2.0.0'] }, { summary: 'Secret/login asks for (masked), but (masked) is expected.', cause: omits('1.0.0'), evidence: omits('2.0.0'), remedies: [], advice: says('Correct the object') }],
  'the expected value of a missing Secret masked': [{ live: missing, expects: ['secret/login', 'data.key', PASSWORD] }, { summary: says('expected at (masked)'), evidence: omits(PASSWORD) }],
  "a release's secret masked where it turns up in another object": [{ live: configMap({ note: PASSWORD }), expects: ['ConfigMap/settings', 'data.note', '1.0.0'], release: { revisions: [{ objects: [secret({ key: PASSWORD })] }] } }, { summary: says('asks for (masked)') }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'the expected version': { live: right, children: labelled('gitlab-4.9.1') },
  'a version within the expected range': { live: right, expects: range },
  'a subchart with a version of its own': { live: right, children: labelled('redis-1.0.0') },
  'children of a resource that asks for a range': { live: gitLab('4.9.x'), expects: range, children: labelled('gitlab-4.8.4') },
  'children when the field is not the chart version': { live: { ...right, spec: { ...right.spec, appVersion: '13.9.1' } }, expects: ['GitLab/web', 'spec.appVersion', '13.9.1'], children: labelled('gitlab-4.9.1') },
});
