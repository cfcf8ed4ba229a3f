import { buildObservation } from '../../../../../lab/builders/observation.js';
import { rolledBack as diagnosis } from '../../../../../src/analysis/explain/diagnoses/states/rolled-back.js';
import { undoneFailure } from '../../../../../src/analysis/explain/failures/undone.js';
import { errors } from '../releases.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';
import { rolledBack } from './releases.js';

async function diagnose({ warnings, daysLater = 0, ...spec }) {
  const seen = await buildObservation(spec);
  const undone = undoneFailure(seen);
  const now = new Date(seen.now.getTime() + daysLater * 86_400_000);
  return diagnosis.diagnose({ ...seen, now }, undone && { ...undone, warnings });
}

const then = Date.parse('2026-03-01T12:00:00Z');
const warning = (name, message, last = then) => ({ kind: 'Pod', name, reason: 'Failed', message, first: last, last });
const warnings = [
  warning('web-5d9c7b6f4-x2k8p', 'Failed to pull image "web:2"'),
  warning('web-admin-5d9c7b6f4-x2k8p', 'of a neighbour'),
  warning('web-6f7d8c9b5-q4w2z', 'of an earlier day', then - 86_400_000),
];
const timedOut = rolledBack(errors.timeout, { pasted: true });

// prettier-ignore
itReports(diagnose, {
  'what its events say, and what it changed': [{ ...timedOut, warnings }, { code: 'rolled-back', severity: 'warning', summary: says('revision 2 failed', 'rolled back in revision 3'), evidence: says('Failed to pull image', 'image of Deployment/web from web:1 to web:2') }],
  "no event of a neighbour's pods": [{ ...timedOut, warnings }, { evidence: omits('neighbour') }],
  'no event from before it': [{ ...timedOut, warnings }, { evidence: omits('earlier day') }],
  'that no event is left': [{ ...timedOut, warnings: [] }, { cause: says('no warning event') }],
  'what it changed, without the error too': [rolledBack(errors.timeout), { severity: 'info', evidence: says('image of Deployment/web from web:1 to web:2') }],
  'a fresh one as information': [rolledBack(errors.invalid), { severity: 'info', evidence: says('must be greater') }],
  'no blame for a cluster that timed out': [{ ...timedOut, pastedError: 'Error: Kubernetes cluster unreachable: Get "https://k8s/version": context deadline exceeded' }, { severity: 'info' }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'one of last week': { ...rolledBack(errors.timeout), daysLater: 7 },
  "a rollback of Kedge's": rolledBack(errors.timeout, { rollback: { description: 'Kedge rollback@1.0.0, run r1, asked by ann' } }),
  'a pasted refusal, which has its own finding': rolledBack(errors.selector, { pasted: true }),
});
