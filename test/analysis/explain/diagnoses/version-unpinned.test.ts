import { versionUnpinned } from '../../../../src/analysis/explain/diagnoses/version-unpinned.js';
import { buildFlux, expectingField, fromGit, helmRelease, resource } from './flux.js';
import { expecting } from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

const diagnose = async (spec) => versionUnpinned.diagnose(...(await buildFlux(spec)));

const asking = (version, rest, metadata) => ({ deliveries: [{ applier: helmRelease(version, metadata) }], ...rest });
const pin = (version) =>
  `pin-version prod/shop/HelmRelease.helm.toolkit.fluxcd.io/web version=${version} field=spec.chart.spec.version`;
const remote = helmRelease('1.x');
remote.spec.kubeConfig = { secretRef: { name: 'edge' } };
const sourceRef = { kind: 'HelmRepository', name: 'charts' };
const chart = resource('source.toolkit.fluxcd.io/v1', 'HelmChart', { version: '1.x', sourceRef });
const byChartRef = resource('helm.toolkit.fluxcd.io/v2', 'HelmRelease', {
  chartRef: { kind: 'HelmChart', name: 'web' },
});

// prettier-ignore
itReports(diagnose, {
  'a range, with a pin to the version that runs': [asking('1.x'), { code: 'version-unpinned', severity: 'warning', subject: 'shop/HelmRelease/web', about: 'shop/web', summary: says('every new chart version within 1.x'), cause: says('the range 1.x'), evidence: says('shop/HelmRepository/charts', 'at 1.2.0 now'), remedies: [pin('1.2.0')], advice: says('If the range is intended') }],
  'a version that is left out': [asking(undefined), { summary: omits('within'), cause: says('is *', 'the default'), remedies: [pin('1.2.0')] }],
  'a pin without the generation that Flux appends': [asking('1.x', { running: '1.2.0+3' }), { remedies: [pin('1.2.0')] }],
  'a pin to the version that the config expects': [asking('1.x', { config: expecting('1.1.0') }), { remedies: [pin('1.1.0')] }],
  'a pin to a running version within the expected range': [asking('*', { config: expecting('1.x') }), { remedies: [pin('1.2.0')] }],
  'no pin to a running version outside the expected range': [asking('*', { config: expecting('2.x') }), { remedies: [], advice: says('Run pin-version') }],
  "the version in the HelmRelease's status when there is no record": [asking('1.x', { running: null }, { status: { history: [{ chartVersion: '1.4.0' }] } }), { about: { namespace: 'shop' }, remedies: [pin('1.4.0')] }],
  'no pin when nothing shows what runs': [asking('1.x', { running: null }), { evidence: omits('now'), remedies: [] }],
  'a HelmRelease for another cluster, whatever is expected of a namesake here': [{ deliveries: [{ applier: remote }], running: null, config: expecting('1.x') }, { code: 'version-unpinned' }],
  'that a pin must be made in Git too': [asking('1.x', {}, fromGit), { advice: says('Kustomization/apps', 'in Git') }],
  'the HelmChart that a chartRef names': [{ deliveries: [{ applier: byChartRef, chart }] }, { subject: 'shop/HelmChart/web', remedies: ['pin-version prod/shop/HelmChart.source.toolkit.fluxcd.io/web version=1.2.0 field=spec.version'] }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'an exact version': asking('1.2.0'),
  'a chart in Git, where Flux ignores the version': asking('*', {}, { from: 'GitRepository' }),
  'a range that the config expects of the release': asking('1.x', { config: expecting('1.x') }),
  'a range that the config expects of the HelmRelease': asking('1.x', { config: expectingField('HelmRelease/web', 'spec.chart.spec.version', '1.x') }),
});
