import { buildObservation } from '../../../../lab/builders/observation.js';
import { unexpectedRelease } from '../../../../src/analysis/explain/diagnoses/unexpected-release.js';
import { gitRepository, helmRelease, ociRepository } from './flux.js';
import { atVersions, byFlux, byOperator, byTerraform } from './releases.js';
import { itIsQuietAbout, itReports, says } from './table.js';

const diagnose = async ({ expected = ['2.0.0'], holder, ...spec }) =>
  unexpectedRelease.diagnose(await buildObservation(spec), { expected, holder });

const behind = atVersions('1.0.0');
const heldBy = (holder, rest) => ({ ...byFlux(behind), holder, ...rest });
const failed = (chartVersion) => ({ chartVersion, status: 'failed' });

// prettier-ignore
itReports(diagnose, {
  'another version than the expected one': [behind, { code: 'version-unexpected', severity: 'critical', subject: 'chart version', summary: says('runs chart app 1.0.0', 'expected 2.0.0'), cause: says('No earlier revision'), remedies: [], advice: says('helm upgrade web CHART -n shop --version 2.0.0') }],
  'only the constraints that are not met': [{ ...behind, expected: ['1.x', '1.5.0'] }, { summary: says('not the expected 1.5.0.'), advice: says('--version 1.5.0') }],
  'the upgrade that left the version': [atVersions('2.0.0', '3.0.0', '3.0.0'), { cause: says('from 2.0.0 to 3.0.0 in revision 2', 'an upgrade') }],
  'the rollback that left the version': [atVersions('1.0.0', '2.0.0', { description: 'Rollback to 1' }), { cause: says('in revision 3', 'a rollback') }],
  'a failed attempt at the version, to be settled before any pin': [heldBy(helmRelease('1.0.0'), atVersions('1.0.0', failed('2.0.0'))), { cause: says('Revision 2 tried to deploy 2.0.0', 'failed'), remedies: [], advice: 'First resolve revision 2, which did not finish.' }],
  'no blame for a failed attempt at another version': [atVersions('1.0.0', failed('3.0.0')), { cause: says('No earlier revision') }],
  'a pin on the HelmRelease': [heldBy(helmRelease('1.0.0')), { remedies: ['pin-version prod/shop/HelmRelease.helm.toolkit.fluxcd.io/web version=2.0.0 field=spec.chart.spec.version'] }],
  'no pin when the HelmRelease already asks for the version': [heldBy(helmRelease('2.0.0')), { remedies: [], advice: says('already asks for 2.0.0') }],
  'no pin to a range': [heldBy(helmRelease('1.0.0'), { expected: ['2.x'] }), { remedies: [], advice: says('fits 2.x') }],
  'a pin on an OCI source, spelt as a tag': [heldBy(ociRepository({ tag: '1.0.0' }), { expected: ['2.0.0+b1'] }), { remedies: ['pin-source prod/shop/OCIRepository.source.toolkit.fluxcd.io/web tag=2.0.0_b1'] }],
  'no guess at the tag of a Git source': [heldBy(gitRepository({ tag: 'v1' })), { remedies: [], advice: says('pin-source', 'tag whose chart is 2.0.0') }],
  'where to ask under Flux': [byFlux(behind), { advice: says('HelmRelease or its source') }],
  'where to ask under an operator': [byOperator(behind), { advice: says('shop/Memcached/web') }],
  'where to ask under Terraform': [byTerraform(behind), { advice: says('version = "2.0.0"', 'helm_release') }],
});

itIsQuietAbout(diagnose, {
  'the expected version': atVersions('1.0.0', '2.0.0'),
  'a version within the expected range': { ...behind, expected: ['1.x'] },
  'a release that nothing is expected of': { ...behind, expected: [] },
  'a failed attempt to leave the expected version': atVersions('2.0.0', failed('3.0.0')),
  'a release with nothing deployed yet': atVersions({ status: 'pending-install' }),
});
