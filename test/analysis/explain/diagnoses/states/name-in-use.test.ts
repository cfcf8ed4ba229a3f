import { buildObservation } from '../../../../../lab/builders/observation.js';
import { nameInUse } from '../../../../../src/analysis/explain/diagnoses/states/name-in-use.js';
import { byFlux } from '../releases.js';
import { itIsQuietAbout, itReports, says } from '../table.js';
import { NAME_IN_USE } from './releases.js';

const diagnose = async (spec) => nameInUse.diagnose(await buildObservation(spec));

const refused = (...revisions) => ({ revisions, pastedError: NAME_IN_USE });
const failed = { status: 'failed' };

// prettier-ignore
itReports(diagnose, {
  'a failed install that holds the name': [refused(failed), { code: 'name-in-use', summary: says('earlier install failed'), remedies: ['clear-failed-install'], advice: says('upgrade --install', 'upgrade_install') }],
  "Helm 4's words for it": [{ revisions: [failed], pastedError: 'Error: INSTALLATION FAILED: release name check failed: cannot reuse a name that is still in use' }, { remedies: ['clear-failed-install'] }],
  'a deployed release, which is to stay': [refused({}), { summary: says('already exists'), remedies: [], advice: says('Do not uninstall') }],
  'no clearing after a failed upgrade': [refused({}, failed), { remedies: [], explains: [] }],
  'no clearing where older records were pruned': [refused({ ...failed, number: 12 }), { remedies: [] }],
  'no clearing under Flux': [byFlux(refused(failed)), { remedies: [] }],
});

itIsQuietAbout(diagnose, {
  'a failed install that nobody repeated': { revisions: [failed] },
  'a pending install, which has its own finding': refused({ status: 'pending-install' }),
});
