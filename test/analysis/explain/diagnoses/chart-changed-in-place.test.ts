import { expect } from 'vitest';
import { buildObservation } from '../../../../lab/builders/observation.js';
import { chartChangedInPlace } from '../../../../src/analysis/explain/diagnoses/chart-changed-in-place.js';
import { configMap } from '../../../support/objects.js';
import { byFlux, byOperator, expecting, PASSWORD } from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

const diagnose = async (spec) => chartChangedInPlace.diagnose(await buildObservation(spec));

const chart = (text, rest) => ({ templates: { 'templates/app.yaml': text }, ...rest });
const history = (...revisions) => ({ revisions });
const edited = history(chart('a'), chart('b'));

// prettier-ignore
itReports(diagnose, {
  'an edited template only as information, when nothing relies on the version': [edited, { code: 'chart-changed-in-place', severity: 'info', subject: 'chart', summary: says('app 1.0.0 has changed since revision 1 deployed'), evidence: says('templates/app.yaml', 'rendered the same manifest'), remedies: [], advice: expect.stringMatching(/^Give each change.*kedge diff shop\/web 1 2$/) }],
  'a warning when the config expects a version': [{ ...edited, config: expecting('1.0.0') }, { severity: 'warning' }],
  'a warning under Flux, with the source to pin': [byFlux(edited), { severity: 'warning', advice: says('Pin its source to a tag') }],
  'a warning under an operator, which has no source': [byOperator(edited), { severity: 'warning', advice: omits('Pin its source') }],
  'the revision that brought the content that runs now': [history(chart('a'), chart('b'), chart('c'), chart('c')), { cause: says('changed in revision 3'), evidence: says('Revisions 1 and 4') }],
  'a change since the first revision of this version': [history(chart('z', { chartVersion: '0.9.0' }), chart('a'), chart('b')), { summary: says('revision 2 deployed') }],
  'an edit that changed the manifest': [history(chart('a'), chart('b', { objects: [configMap({})] })), { evidence: omits('same manifest') }],
  'the names of changed defaults, without their values': [history({ defaults: { db: { password: 'x' } } }, { defaults: { db: { password: PASSWORD } } }), { evidence: says('values.yaml', 'differ: db.password.\n') }],
  'no defaults when only a template changed': [edited, { evidence: omits('Default values') }],
});

itIsQuietAbout(diagnose, {
  'a first install': history(chart('a')),
  'the same chart with other values': history(chart('a'), chart('a', { values: { replicas: 2 } })),
  'a change that came with a new version': history(chart('a'), chart('b', { chartVersion: '1.0.1' })),
  'a change that was taken back': history(chart('a'), chart('b'), chart('a')),
  'a change that failed to deploy': history(chart('a'), chart('b', { status: 'failed' })),
  'a release with nothing deployed yet': history(chart('a', { status: 'pending-install' })),
});
