import { buildObservation } from '../../../../lab/builders/observation.js';
import { leftByUninstall } from '../../../../src/analysis/explain/diagnoses/left-by-uninstall.js';
import { secret } from '../../../support/objects.js';
import { before, forbidden, leftBehind, withMetadata } from './releases.js';
import { itIsQuietAbout, itReports, says } from './table.js';

const diagnose = async (spec) => leftByUninstall.diagnose(await buildObservation(spec));

const [kedges] = leftBehind.revisions;
const following = (status) => ({ ...leftBehind, revisions: [{ number: 2, status }, kedges] });
const only = (changes) => ({ ...leftBehind, revisions: [{ ...kedges, ...changes }] });
const kept = withMetadata(secret({}), { annotations: { 'helm.sh/resource-policy': 'keep' } });
const terminating = before.map((object) => withMetadata(object, { deletionTimestamp: '2026-03-01T13:00:00Z' }));

// prettier-ignore
itReports(diagnose, {
  "a revision of Kedge's with no objects and no history": [leftBehind, { code: 'left-by-uninstall', severity: 'critical', subject: 'newest revision', summary: says('revision 3', 'objects are gone'), cause: says('helm uninstall', 'run r1'), evidence: says('Revision 2 is gone'), remedies: [], advice: says('helm uninstall web -n shop') }],
  'an uninstall that kept the history': [following('uninstalled'), { code: 'left-by-uninstall' }],
  'objects that are still being deleted': [{ ...leftBehind, applied: terminating }, { code: 'left-by-uninstall' }],
  'an uninstall that spared what the chart says to keep': [{ ...only({ objects: [...before, kept] }), applied: [kept] }, { code: 'left-by-uninstall' }],
});

itIsQuietAbout(diagnose, {
  'a release that still has an object': { ...leftBehind, applied: [before[0]] },
  'an object that could not be read': { ...leftBehind, reads: { 'Service/web': { problem: forbidden } } },
  'deleted objects when the history is intact': following('superseded'),
  "a revision of Helm's, which prunes history itself": only({ description: 'Upgrade complete' }),
  'a first revision': only({ number: 1 }),
  'a revision that failed': only({ status: 'failed' }),
  'a chart without objects': only({ objects: [] }),
});
