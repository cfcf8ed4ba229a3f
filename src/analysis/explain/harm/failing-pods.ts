import type { Conclusion } from '../../../model/finding/finding.js';
import { same } from '../../../model/manifest/json.js';
import { formatObject } from '../../../model/manifest/object-ref.js';
import type { Problem, ProblemReason } from '../../health/health.js';
import { readHealth } from '../../health/read-health.js';
import { judgeStatus } from '../../health/status.js';
import { isWorkload, podTemplateOf } from '../../health/workload.js';
import type { Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';
import { counterpart, type Upgrade } from './upgrade.js';

/** The worst problem of each workload, by `Kind/name`. */
export type Problems = ReadonlyMap<string, Problem>;

/** How a pod fails that starts with a wrong password or without its data. */
const AFTER_START: readonly ProblemReason[] = [
  'crash',
  'startup-probe',
  'liveness-probe',
  'readiness-probe',
  'not-ready',
  'job-failed',
];

/** Of the workloads whose failure these conclusions might explain, and whose status calls for a look. */
export async function readProblems(
  conclusions: readonly Conclusion[],
  { objects, release, masker, now }: Observation,
  { cluster, optional }: Observer,
): Promise<Problems> {
  const named = conclusions.flatMap(({ explains = [] }) => explains.filter(isAboutPods).map(({ subject }) => subject));
  const problems = new Map<string, Problem>();
  for (const { ref, live } of named.length > 0 ? objects : []) {
    const name = formatObject(ref, release.namespace);
    if (!live || !isWorkload(ref) || !named.includes(name) || judgeStatus(live, now).verdict !== 'needs-look') continue;
    const [worst] = (await readHealth(cluster, live, { masker, optional, now })).problems;
    if (worst) problems.set(name, worst);
  }
  return problems;
}

/** A workload that fails for a reason of its own, such as a tag that does not exist, keeps its own finding. */
export function withOwnFailures(conclusion: Conclusion, upgrade: Upgrade, problems: Problems): Conclusion {
  const follows = (name: string = ''): boolean => {
    const problem = problems.get(name);
    if (!problem) return false;
    if (conclusion.code === 'object-deleted') return problem.culprit === conclusion.subject;
    if (!keepsTemplate(name, upgrade)) return false;
    return conclusion.code.startsWith('values-')
      ? problem.reason !== 'image-pull'
      : AFTER_START.includes(problem.reason);
  };
  return {
    ...conclusion,
    explains: conclusion.explains?.filter((each) => !isAboutPods(each) || follows(each.subject)),
  };
}

function isAboutPods({ code }: Pick<Conclusion, 'code'>): boolean {
  return code === 'workload-failing';
}

/** Whether no later revision, deployed or failed, has given the workload other pods. */
function keepsTemplate(name: string, upgrade: Upgrade): boolean {
  const { objects, seen } = upgrade;
  const own = objects.find(({ ref }) => formatObject(ref, seen.release.namespace) === name);
  const newest = own && counterpart(upgrade, seen.history.at(-1)!.objects, own.ref);
  return !!newest && same(podTemplateOf(own.body), podTemplateOf(newest.body));
}
