import { buildObservation } from '../../../../../lab/builders/observation.js';
import { releaseUninstalled } from '../../../../../src/analysis/explain/diagnoses/states/release-uninstalled.js';
import { itIsQuietAbout, itReports, says } from '../table.js';
import { NAME_IN_USE, NONE_DEPLOYED } from './releases.js';

const diagnose = async (spec) => releaseUninstalled.diagnose(await buildObservation(spec));

const uninstalled = (pastedError) => ({
  revisions: [{ status: 'superseded' }, { status: 'uninstalled' }],
  pastedError,
});

// prettier-ignore
itReports(diagnose, {
  'a kept history as information': [uninstalled(), { code: 'release-uninstalled', severity: 'info', answers: [] }],
  'why an upgrade was refused': [uninstalled(NONE_DEPLOYED), { severity: 'warning', advice: says('upgrade --install', 'helm rollback web 2 -n shop'), answers: [says('no deployed')] }],
  'why an install was refused': [uninstalled(NAME_IN_USE), { severity: 'warning', advice: says('--replace') }],
  'no blame for another error': [uninstalled('Error: repo x not found'), { severity: 'info' }],
});

itIsQuietAbout(diagnose, { 'a release that was installed again': { revisions: [{ status: 'uninstalled' }, {}] } });
