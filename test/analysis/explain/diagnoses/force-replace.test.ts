import { forceReplace } from '../../../../src/analysis/explain/diagnoses/force-replace.js';
import { secret } from '../../../support/objects.js';
import {
  before,
  byFlux,
  byOperator,
  byTerraform,
  claim,
  errors,
  failedUpgrade,
  hook,
  observeFailed,
  PASSWORD,
} from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

const diagnose = async (spec) => forceReplace.diagnose(...(await observeFailed(spec)));

const forced = failedUpgrade(errors.replaced());

// prettier-ignore
itReports(diagnose, {
  'a Service that force could not replace': [forced, { code: 'force-replace', severity: 'warning', subject: 'force', summary: says('revision 2 failed on Service/web'), cause: says('clears', 'spec.clusterIP'), remedies: ['finish-upgrade', 'rollback to=1'], advice: says('drop --force', 'Do not delete a Service') }],
  'several objects in one finding': [failedUpgrade(`${errors.replaced()} && ${errors.replaced('ping')}`), { summary: says('Service/web', 'Service/ping') }],
  'a claim that the chart leaves as it is': [failedUpgrade(errors.replacedClaim, { from: [claim('fast')], to: [claim('fast')] }), { summary: says('PersistentVolumeClaim/logs') }],
  'force on a server-side release, where no object is at fault': [failedUpgrade(errors.forceWithServerSide), { summary: says('revision 2 failed.'), cause: says('server-side apply'), advice: omits('Do not delete') }],
  'only the way back while another error remains': [failedUpgrade(`${errors.replaced()} && quota exceeded`), { remedies: ['rollback to=1'] }],
  'the hook that finishing would skip': [failedUpgrade(errors.replaced(), { failed: hook('post-upgrade') }), { remedies: ['rollback to=1'], advice: says('skipHooks=true', 'Job/migrate') }],
  "Terraform's setting": [byTerraform(forced), { remedies: ['finish-upgrade', 'rollback to=1'], advice: says('force_update = false') }],
  "Flux's setting, and no repair of its record": [byFlux(forced), { remedies: [], advice: says('spec.upgrade.force', 'deployed by Flux') }],
  "an operator's annotation, and no repair of its record": [byOperator(forced), { remedies: [], advice: says('upgrade-force', 'Memcached/web') }],
  "Helm's error with a Secret's value masked": [failedUpgrade(`${errors.replaced()} && refused ${PASSWORD}`, { to: [secret({ key: PASSWORD })] }), { evidence: says('refused (masked)') }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'a healthy release': { revisions: [{ objects: before }] },
  'a failure that force has no part in': failedUpgrade(errors.timeout),
  'a new cluster IP, which fails without force too': failedUpgrade(errors.replaced('web', 'None')),
  "a claim's new class, which fails without force too": failedUpgrade(errors.replacedClaim, { from: [claim('fast')], to: [claim('slow')] }),
});
