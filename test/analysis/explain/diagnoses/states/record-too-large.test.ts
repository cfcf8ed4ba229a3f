import { randomBytes } from 'node:crypto';
import { buildObservation } from '../../../../../lab/builders/observation.js';
import { recordTooLarge } from '../../../../../src/analysis/explain/diagnoses/states/record-too-large.js';
import { itIsQuietAbout, itReports, says } from '../table.js';

const diagnose = async (spec) => recordTooLarge.diagnose(await buildObservation(spec), spec.hasNamesakes);

const pastedError =
  'Error: UPGRADE FAILED: create: failed to create: Secret "sh.helm.release.v1.web.v2" is invalid: data: Too long: may not be more than 1048576 bytes';
const holding = (bytes) => ({
  revisions: [{ templates: { 'templates/boards.yaml': randomBytes(bytes).toString('latin1') } }],
});

// prettier-ignore
itReports(diagnose, {
  'what fills the record': [{ ...holding(300_000), pastedError }, { code: 'record-too-large', severity: 'warning', evidence: says('51% of the limit', 'template templates/boards.yaml'), advice: says('.helmignore'), answers: [says('Too long')] }],
  'that a small record is not to blame': [{ ...holding(10), pastedError }, { evidence: says('this deploy added nearly all') }],
  'a nearly full record as information': [holding(560_000), { severity: 'info', summary: says('close to') }],
});

itIsQuietAbout(diagnose, {
  'a record with room left': holding(300_000),
  'an error that may be of another release': { ...holding(300_000), pastedError, hasNamesakes: true },
});
