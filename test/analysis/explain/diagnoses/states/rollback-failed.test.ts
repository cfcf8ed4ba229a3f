import { rollbackFailed } from '../../../../../src/analysis/explain/diagnoses/states/rollback-failed.js';
import { before, observeFailed } from '../releases.js';
import { itIsQuietAbout, itReports, says } from '../table.js';

const diagnose = async (spec) => rollbackFailed.diagnose(...(await observeFailed(spec)));

const UNLISTED = 'no ConfigMap with the name "settings" found';
const rollback = (first, second, error = UNLISTED) => ({
  revisions: [
    { objects: before, status: first },
    { objects: before.slice(1), status: 'superseded', description: second },
    { objects: before, status: 'failed', description: `Rollback "web" failed: ${error}` },
  ],
  applied: before,
});
const FAILED = 'Upgrade "web" failed: pre-upgrade hooks failed';

// prettier-ignore
itReports(diagnose, {
  'the failed upgrade that never deleted the object': [rollback('deployed', FAILED), { code: 'rollback-failed', summary: says('ConfigMap/settings', 'although it is there'), cause: says('revision 2 does not list', 'failed before it deleted'), remedies: ['rollback to=1'], advice: says('works a second time') }],
  "Helm 4's words for it": [rollback('deployed', FAILED, 'original object ConfigMap with the name "settings" not found'), { subject: 'ConfigMap/settings' }],
  'a kept object, and no return to what was left': [rollback('superseded', 'Upgrade complete'), { cause: says('resource policy'), remedies: ['finish-upgrade'] }],
});

itIsQuietAbout(diagnose, { 'a rollback that failed otherwise': rollback('deployed', FAILED, 'no room') });
