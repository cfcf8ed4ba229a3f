import { buildObservation } from '../../../../../lab/builders/observation.js';
import { recordStatus } from '../../../../../src/analysis/explain/diagnoses/states/record-status.js';
import { itIsQuietAbout, itReports, says } from '../table.js';
import { NONE_DEPLOYED } from './releases.js';

const diagnose = async (spec) => recordStatus.diagnose(await buildObservation(spec));

const of = (...statuses) => ({ revisions: statuses.map((status) => ({ status })) });

// prettier-ignore
itReports(diagnose, {
  'a status that Helm cannot start from': [of('superseded', 'unknown'), { code: 'no-deployed-revision', severity: 'warning', evidence: says('revision 2 is unknown'), advice: says('helm rollback web 2 -n shop') }],
  'a lost deployed record as information': [of('superseded'), { code: 'no-deployed-revision', severity: 'info' }],
  'an old Helm that refuses a failed install': [{ ...of('failed'), pastedError: NONE_DEPLOYED }, { severity: 'warning', cause: says('before 3.2.1') }],
  'two deployed revisions as information': [of('deployed', 'superseded', 'deployed'), { code: 'several-deployed', severity: 'info', summary: says('1 and 3', 'use revision 3') }],
});

itIsQuietAbout(diagnose, {
  'an ordinary history': of('superseded', 'deployed', 'failed'),
  'a failed install': of('failed'),
  'a pending install': of('pending-install'),
  'an uninstall': of('superseded', 'uninstalling'),
});
