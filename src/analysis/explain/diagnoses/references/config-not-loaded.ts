import { groupBy, unique } from '../../../../base/collections.js';
import { count, formatTime, listOf } from '../../../../base/words.js';
import type { Conclusion } from '../../../../model/finding/finding.js';
import { dig, type JsonObject, listAt, textAt } from '../../../../model/manifest/json.js';
import { nameObject } from '../../../drift/drift-report.js';
import { isReadOnlyAtStart } from '../../../health/config-use.js';
import { podsHeldBack } from '../../../health/status.js';
import { objectName, timeAt } from '../../../health/workload.js';
import { perAnyRelease } from '../../observation/diagnosis.js';
import type { AnyObservation } from '../../observation/observation.js';
import {
  type ChangedInput,
  type ChangedWorkload,
  changedWorkloads,
  readOutsideConfig,
} from '../../references/changed-inputs.js';
import { listActivePods } from '../../references/list-pods.js';

export interface CheckedWorkload extends ChangedWorkload {
  pods: JsonObject[];
}

const HOW = {
  env: 'as environment variables, which are set only when it starts',
  subPath: 'through a subPath mount, which Kubernetes never refreshes',
  volume: 'as files',
  init: 'only while the pod starts',
};

export const configNotLoaded = perAnyRelease({
  codes: { 'config-not-loaded': 'A ConfigMap or Secret changed under pods that have not restarted since.' },
  async observe(seen, observer): Promise<CheckedWorkload[]> {
    // Objects outside the release cost a request each, which a fleet cannot afford.
    const outside = observer.scope.single ? await readOutsideConfig(seen, observer) : [];
    return Promise.all(
      changedWorkloads(seen, outside).map(async (changed) => {
        const { ref, live } = changed.workload;
        const benefit = 'tell whether pods have loaded a changed ConfigMap or Secret';
        const pods = await listActivePods(observer, ref.namespace, dig(live, 'spec', 'selector'), benefit);
        return { ...changed, pods: pods ?? [] };
      }),
    );
  },
  diagnose: (seen, workloads) => workloads.flatMap((workload) => conclude(workload, seen) ?? []),
});

function conclude({ workload, inputs, pods }: CheckedWorkload, seen: AnyObservation): Conclusion | undefined {
  const unloaded = inputs.filter((input) => pods.some((pod) => hasOldValue(pod, input)));
  const certain = unloaded.filter(({ use, change }) => isReadOnlyAtStart(use) && !change.unsure);
  const shown = certain.length > 0 ? certain : unloaded;
  if (shown.length === 0) return undefined;

  const name = nameObject(workload.ref, seen);
  const stale = pods.filter((pod) => shown.some((input) => hasOldValue(pod, input)));
  const configOf = ({ use }: ChangedInput): string => `${use.kind}/${use.name}`;
  const configs = listOf(unique(shown.map(configOf)), 3);
  const latest = shown.reduce((a, b) => (b.change.at > a.change.at ? b : a));
  const some =
    stale.length < pods.length
      ? `${stale.length} of its ${pods.length} pods`
      : pods.length > 1
        ? 'its pods'
        : 'its pod';
  const readings = [
    ...groupBy(shown, (input) => `${configOf(input)} ${input.use.container} ${input.use.how}`).values(),
  ].map(
    (group) =>
      `Container ${group[0].use.container} reads ${listOf(unique(group.map(({ change }) => change.key)))} of ${configOf(group[0])} ${HOW[group[0].use.how]}.`,
  );
  const canRoll = podsHeldBack(workload.live!) === 0;
  return {
    code: 'config-not-loaded',
    severity: certain.length > 0 ? 'warning' : 'info',
    subject: name,
    summary:
      certain.length > 0
        ? `${name} still runs with the old ${configs}: ${some} did not restart after the change.`
        : `${name} may still run with the old ${configs}: ${some} did not restart after it was last written.`,
    cause: `${configOf(latest)} ${latest.change.unsure ? 'may have changed' : 'changed'} ${latest.change.describe()}. Kubernetes restarts pods only when their template changes.`,
    evidence: [
      ...readings.slice(0, 4),
      `${count(stale.length, 'pod')} started before ${formatTime(latest.change.at)}: ${listOf(stale.map(objectName), 3)}.`,
    ],
    remedies: canRoll ? [{ runbook: 'restart', inputs: { object: name }, label: 'Restart the pods' }] : [],
    advice: [
      !canRoll &&
        'This workload does not replace all of its pods by itself, so delete them one at a time to restart them.',
      latest.change.revision
        ? "To have later upgrades restart them, put a checksum of the object in the pod template's annotations."
        : 'Restart them only if the new value is meant to be used. Every new pod gets the new value anyway.',
    ]
      .filter(Boolean)
      .join(' '),
  };
}

function hasOldValue(pod: JsonObject, { use, change }: ChangedInput): boolean {
  const status = [
    ...listAt(pod, 'status', 'containerStatuses'),
    ...listAt(pod, 'status', 'initContainerStatuses'),
  ].find((each) => textAt(each, 'name') === use.container);
  const started = timeAt(status, 'state', use.how === 'init' ? 'terminated' : 'running', 'startedAt');
  // The time of a start is cut to the second.
  return change.staleSpans.some(([from, until]) => started + 1000 > from && started + 1000 <= until);
}
