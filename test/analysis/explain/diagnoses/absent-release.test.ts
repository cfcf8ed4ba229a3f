import { buildConfig, buildScope } from '../../../../lab/builders/observation.js';
import { absentRelease } from '../../../../src/analysis/explain/diagnoses/absent-release.js';
import { forbidden } from './releases.js';
import { itIsQuietAbout, itReports, says } from './table.js';

const diagnose = ({ absences, clusters }) =>
  absentRelease.diagnose(buildScope([], { config: buildConfig({ clusters }) }), absences);

const absent = (release, lastRevision) => ({ expectation: { release, chartVersion: '2.0.0' }, lastRevision });
const two = { prod: {}, staging: {} };

// prettier-ignore
itReports(diagnose, {
  'a release that was never installed': [{ absences: [absent('shop/web')] }, { code: 'version-unexpected', severity: 'warning', subject: 'release web', about: { namespace: 'shop' }, summary: says('expected at 2.0.0', 'not installed'), cause: says('no Helm record', 'namespace shop'), remedies: [], advice: says('Install it') }],
  'a release that was uninstalled with its history kept': [{ absences: [absent('shop/web', 4)] }, { cause: says('uninstalled', 'last revision is 4') }],
  'a release that is expected in no particular namespace': [{ absences: [absent('web')] }, { about: { namespace: null }, cause: says('any namespace') }],
  'only as information a release that may be meant for another cluster': [{ absences: [absent('shop/web')], clusters: two }, { severity: 'info', advice: says('name that cluster') }],
  'a release that names this cluster among several': [{ absences: [absent('prod/shop/web')], clusters: two }, { severity: 'warning' }],
  'a release of the only cluster': [{ absences: [absent('shop/web')], clusters: { prod: {} } }, { severity: 'warning' }],
  'a failed search as unchecked, beside the other results': [{ absences: [forbidden, absent('shop/api')] }, { unchecked: forbidden.message }, { subject: 'release api' }],
});

itIsQuietAbout(diagnose, { 'a scope that has every expected release': { absences: [] } });
