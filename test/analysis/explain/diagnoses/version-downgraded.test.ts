import { buildObservation } from '../../../../lab/builders/observation.js';
import { versionDowngraded } from '../../../../src/analysis/explain/diagnoses/version-downgraded.js';
import { expectingField, fromGit, gitRepository, helmRelease, ociRepository } from './flux.js';
import { atVersions, byFlux } from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

const diagnose = async ({ expected = [], holder, ...spec }) =>
  versionDowngraded.diagnose(await buildObservation(spec), { expected, holder });

const down = atVersions('2.0.0', '1.0.0');
const downBy = (description) => atVersions('2.0.0', { description });
const heldBy = (holder, config) => ({ ...byFlux(down), holder, config });
const asking = (version) => expectingField('HelmRelease/web', 'spec.chart.spec.version', version);
const pin = 'pin-version prod/shop/HelmRelease.helm.toolkit.fluxcd.io/web version=2.0.0 field=spec.chart.spec.version';

// prettier-ignore
itReports(diagnose, {
  'an upgrade to a lower version': [down, { code: 'version-downgraded', severity: 'warning', subject: 'chart version', summary: says('from 2.0.0 to 1.0.0 in revision 2'), cause: says('not a rollback'), evidence: omits('again'), remedies: [], advice: says('If 1.0.0 is intended', 'Otherwise return to the higher version', '--version 2.0.0') }],
  'no helm upgrade while a revision is pending': [atVersions('2.0.0', { status: 'deployed' }, { status: 'pending-upgrade' }), { advice: says('First resolve revision 3') }],
  'versions compared as numbers': [atVersions('1.10.0', '1.9.0'), { summary: says('from 1.10.0 to 1.9.0') }],
  'no exact revision when the history has a gap': [atVersions('2.0.0', { number: 7 }), { summary: says('at or before revision 7') }],
  'only as information once someone has deployed it again': [atVersions('2.0.0', '1.0.0', '1.0.0'), { severity: 'info', evidence: says('Revision 3 deployed 1.0.0 again') }],
  'a warning still when only Kedge wrote a revision since': [atVersions('2.0.0', '1.0.0', { description: 'Kedge keep-live, run r1, by ann' }), { severity: 'warning' }],
  'a move within an expected range': [{ ...down, expected: ['>=1.0.0'] }, { advice: says('--version 2.0.0') }],
  'no way back up when the config expects a third version': [{ ...heldBy(helmRelease('1.0.0')), expected: ['3.0.0'] }, { remedies: [], advice: 'Go to the version that the config expects.' }],
  'a pin back up on the HelmRelease': [heldBy(helmRelease('1.0.0')), { remedies: [pin], advice: omits('Otherwise') }],
  'that a pin must be made in Git too': [heldBy(helmRelease('1.0.0', fromGit)), { remedies: [pin], advice: says("Kedge's config. Flux applies", 'in Git') }],
  'a move within a range that the config expects of the HelmRelease': [heldBy(helmRelease('>=1.0.0'), asking('>=1.0.0')), { remedies: [pin] }],
  'a HelmRelease that rightly asks for the higher version': [heldBy(helmRelease('2.0.0'), asking('2.0.0')), { remedies: [], advice: says('already asks for 2.0.0') }],
  'no guess at the tag of a Git source': [heldBy(gitRepository({ branch: 'main' })), { remedies: [], advice: says('tag whose chart is 2.0.0') }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'a first install': atVersions('1.0.0'),
  'an upgrade': atVersions('1.9.0', '1.10.0'),
  'a downgrade that was put right': atVersions('2.0.0', '1.0.0', '2.0.0'),
  'a downgrade that failed': atVersions('2.0.0', { status: 'failed' }),
  'staying put after a failed upgrade': atVersions('1.0.0', { chartVersion: '2.0.0', status: 'failed' }, '1.0.0'),
  "Helm's rollback": downBy('Rollback to 1'),
  "Kedge's rollback": downBy('Kedge rollback, run r1, by ann'),
  'a move to another chart': atVersions('2.0.0', { chartName: 'fork' }),
  'a version that the config expects': { ...down, expected: ['1.0.0'] },
  'a version that only all the constraints together ask for': { ...down, expected: ['>=1.0.0', '<2.0.0'] },
  'a version that the config expects of the HelmRelease': heldBy(helmRelease('1.0.0'), asking('1.0.0')),
  'a tag that the config expects of the source': heldBy(ociRepository({ tag: '1.0.0' }), expectingField('OCIRepository/web', 'spec.ref.tag', '1.0.0')),
});
