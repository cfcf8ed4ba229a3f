import { containersOf, type Container } from '../../analysis/health/containers.js';
import type { Problem } from '../../analysis/health/health.js';
import { endsContainer, type LogTail } from '../../analysis/health/logs.js';
import { objectName } from '../../analysis/health/workload.js';
import { groupBy } from '../../base/collections.js';
import { dig, listAt, textAt } from '../../model/manifest/json.js';
import type { InspectedWorkload } from './workloads.js';

const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';

export interface ChosenLog extends LogTail {
  /** Its container has a problem. */
  isTroubled: boolean;
}

/**
 * The logs that tell most about a workload: one for each container that has a problem, or else that of the main
 * container of one pod. `wanted` allows only the container of that name.
 */
export function chooseLogs(
  { pods = [], health }: Pick<InspectedWorkload, 'pods' | 'health'>,
  wanted?: string,
): ChosenLog[] {
  const containers = pods.flatMap((pod) => containersOf(pod)).filter(({ name }) => (wanted ?? name) === name);
  const problemOf = ({ name, pod }: Container): Problem | undefined =>
    health?.problems.find((problem) => problem.container === name && problem.pods.includes(objectName(pod)));
  const troubled = [...groupBy(containers.filter(problemOf), ({ name }) => name).values()].map(
    (alike) => alike.find(hasRun) ?? alike[0],
  );
  // Where the new pods cannot start, the old ones still have something to say.
  const main = containers.filter((container) => wanted !== undefined || isMain(container));
  const usual = troubled.some(hasRun) ? undefined : (main.find(hasRun) ?? (troubled.length > 0 ? undefined : main[0]));
  return [...troubled, ...(usual ? [usual] : [])].map((container) => {
    const problem = problemOf(container);
    const { state, lastState } = container.status;
    // Between two crashes, the running container has not yet said why it will end.
    const hasCrashed = dig(state, 'waiting') ?? (dig(state, 'running') && problem && endsContainer(problem));
    return { container, previous: !!hasCrashed && !!dig(lastState, 'terminated'), isTroubled: !!problem };
  });
}

export function hasRun({ status }: Container): boolean {
  return !!(
    dig(status, 'state', 'running') ??
    dig(status, 'state', 'terminated') ??
    dig(status, 'lastState', 'terminated')
  );
}

/** The one that `kubectl logs` takes, unless the pod is still held by an init container. */
function isMain({ name, pod }: Container): boolean {
  const held = containersOf(pod).find(
    ({ label, status }) => label.startsWith('init ') && dig(status, 'state', 'running'),
  );
  const names = listAt(pod, 'spec', 'containers').map((spec) => textAt(spec, 'name'));
  const preferred = textAt(pod, 'metadata', 'annotations', DEFAULT_CONTAINER);
  return name === (held?.name ?? (names.includes(preferred) ? preferred : names[0]));
}
