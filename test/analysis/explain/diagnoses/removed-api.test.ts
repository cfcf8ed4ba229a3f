import { buildObservation } from '../../../../lab/builders/observation.js';
import { removedApi } from '../../../../src/analysis/explain/diagnoses/removed-api.js';
import { byFlux, byOperator, byTerraform } from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

/** The deployed revision holds `types`, none of which the cluster serves at that version. */
async function diagnose({ revisions = [{}], types = [], pasted = [] }) {
  const objects = types.map(({ apiVersion, kind }) => ({ apiVersion, kind, metadata: { name: 'web' } }));
  const seen = await buildObservation({ revisions: revisions.map((each) => ({ objects, ...each })), applied: [] });
  const recorded = types.map(({ successor, obstacle }, index) => ({
    ...seen.objects[index],
    unserved: { successor: successor && { apiVersion: successor } },
    obstacle,
  }));
  return removedApi.diagnose(seen, { recorded, pasted });
}

const cronJob = { apiVersion: 'batch/v1beta1', kind: 'CronJob', successor: 'batch/v1' };
const policy = { apiVersion: 'policy/v1beta1', kind: 'PodSecurityPolicy' };
const monitor = { apiVersion: 'monitoring.coreos.com/v1', kind: 'ServiceMonitor' };
const ingress = {
  apiVersion: 'extensions/v1beta1',
  kind: 'Ingress',
  successor: 'networking.k8s.io/v1',
  obstacle: 'the new version has no spec.backend',
};
const holding = (...types) => ({ revisions: [{}], types });

// prettier-ignore
itReports(diagnose, {
  'a stored kind that has moved to a new version': [holding(cronJob), { code: 'removed-api', severity: 'critical', subject: 'record', summary: says('Every upgrade fails', 'revision 1 contains CronJob at batch/v1beta1'), cause: says('corrected chart is not enough'), evidence: 'CronJob/web is stored as batch/v1beta1; the cluster serves batch/v1.', remedies: ['migrate-api'], advice: says('Correct the chart too', 'Do not roll back to revision 1') }],
  'a built-in kind that is gone, to be dropped': [holding(cronJob, policy), { evidence: says('CronJob/web', 'no version of PodSecurityPolicy'), remedies: ['migrate-api dropUnserved=true'], advice: says('Remove the kinds') }],
  'a custom kind that is gone, with its CRD as the first fix': [holding(monitor), { remedies: ['migrate-api dropUnserved=true'], advice: says('Install the CRD of ServiceMonitor again', 'remove the kinds') }],
  'no CRD to install for a custom kind that only moved': [holding({ ...monitor, successor: 'monitoring.coreos.com/v2' }), { remedies: ['migrate-api'], advice: omits('CRD') }],
  'no migration when one object does not carry over': [holding(cronJob, ingress), { evidence: says('cannot convert it', 'spec.backend'), remedies: [], advice: says('mapkubeapis') }],
  'no migration of a revision that never deployed': [{ ...holding(monitor), revisions: [{ status: 'failed' }] }, { remedies: [], advice: says('Install the CRD', 'mapkubeapis') }],
  'a migration of the deployed revision after a failed one': [{ ...holding(cronJob), revisions: [{}, { status: 'failed' }] }, { summary: says('revision 1'), remedies: ['migrate-api'] }],
  'no write while a revision is pending': [{ ...holding(cronJob), revisions: [{}, { status: 'pending-rollback' }] }, { remedies: [], advice: says('First wait for the pending revision') }],
  'no repair of a record that Flux owns': [byFlux(holding(cronJob)), { remedies: [], advice: says('Pause Flux') }],
  'no repair of a record that an operator owns': [byOperator(holding(monitor)), { remedies: [], advice: says('Install the CRD', 'Pause an operator') }],
  'a repair under Terraform, which does not watch the record': [byTerraform(holding(cronJob)), { remedies: ['migrate-api'] }],
  'a chart that renders an old version': [{ pasted: [cronJob] }, { code: 'removed-api', severity: 'critical', subject: 'batch/v1beta1/CronJob', summary: says('the chart renders CronJob at batch/v1beta1'), cause: says('serves CronJob at batch/v1.'), remedies: [], advice: says('Change the chart to batch/v1,') }],
  'a chart that renders a built-in kind that is gone': [{ pasted: [policy] }, { cause: says('no version'), advice: says('Take the PodSecurityPolicy out') }],
  'the record first, then a chart that lacks a CRD': [{ ...holding(cronJob), pasted: [monitor] }, { subject: 'record' }, { advice: says('Install its CRD first') }],
});

itIsQuietAbout(diagnose, { 'a release whose versions are all served': {} });
