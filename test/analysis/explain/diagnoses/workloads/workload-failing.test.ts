import { buildAttempt, buildObservation } from '../../../../../lab/builders/observation.js';
import { workloadFailing } from '../../../../../src/analysis/explain/diagnoses/workloads/workload-failing.js';
import { assessWorkload } from '../../../../../src/analysis/health/assess.js';
import { isPodReady, isWorkload } from '../../../../../src/analysis/health/workload.js';
import { deployment } from '../../../../support/objects.js';
import { crashing, now, pod, pullFails, ready, replicaSet, starting } from '../../../health/pods.js';
import { itIsQuietAbout, itReports, says } from '../table.js';

/** `pods` has the statuses of each workload's pods, by the revision whose template made them, or under `live`. */
async function diagnose({ pods, status, ...spec }) {
  const isSettled = !['failed', 'pending-upgrade'].includes(spec.revisions.at(-1).status);
  const { seen, attempt } = isSettled
    ? { seen: await buildObservation(spec) }
    : await buildAttempt({ applied: spec.revisions.at(-1).objects, ...spec });
  const objects = attempt?.objects ?? seen.objects;
  const workloads = objects
    .filter(({ ref, live }) => isWorkload(ref) && live)
    .map(({ ref, shape, live: body }) => {
      const templateOf = (key) =>
        (spec.revisions[key - 1]?.objects.find(({ metadata }) => metadata.name === ref.name) ?? body).spec.template;
      const children = [...new Set([...Object.keys(pods), 'live'])].map((key) => replicaSet(templateOf(key), key));
      const made = Object.entries(pods).flatMap(([key, statuses]) =>
        statuses.map((each, index) => pod(templateOf(key), each, `${ref.name}-${key}-${index}`, key)),
      );
      const counts = { replicas: made.length, readyReplicas: made.filter(isPodReady).length };
      const live = {
        ...body,
        status: { observedGeneration: 1, updatedReplicas: pods.live?.length, ...counts, ...status },
      };
      const health = assessWorkload({ live, pods: made, children, events: [] }, { masker: seen.masker, now });
      return { ref, shape, live, name: `${ref.kind}/${ref.name}`, health };
    });
  return workloadFailing.diagnose(seen, { workloads, attempt, unserved: new Set() });
}

const tagged = (tag, more) => ({ objects: [deployment({}, { image: `web:${tag}` })], values: { tag }, ...more });
const upgrade = (pods) => ({ revisions: [tagged('1.0'), tagged('2.0')], pods });

// prettier-ignore
itReports(diagnose, {
  'a stuck rollout, with the value that began it': [upgrade({ 1: [ready()], live: [crashing()] }), { code: 'workload-failing', severity: 'warning', subject: 'Deployment/web', summary: says('is stuck', 'Old pods still serve'), cause: says('exit code 1', 'CrashLoopBackOff', 'Revision 2', 'from web:1.0 to web:2.0', 'supplied value tag'), remedies: ['rollback to=1'] }],
  'an outage': [upgrade({ live: [pullFails] }), { severity: 'critical', outage: true, summary: 'Outage: Deployment/web has no ready pod.' }],
});

itIsQuietAbout(diagnose, {
  'ready pods': upgrade({ live: [ready()] }),
  'a rollout under way': upgrade({ 1: [ready()], live: [starting] }),
});
