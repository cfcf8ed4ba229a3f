import { listAt, textAt } from '../../../model/manifest/json.js';
import type { ProblemReason } from '../../health/health.js';
import { podTemplateOf } from '../../health/workload.js';
import type { TracedWorkload } from './way-back.js';

/** One crash loop shows several of these in turn. */
const WHILE_RUNNING: readonly ProblemReason[] = [
  'out-of-memory',
  'cannot-start',
  'crash',
  'evicted',
  'terminating',
  'job-failed',
  'deadline',
  'startup-probe',
  'liveness-probe',
  'readiness-probe',
  'not-ready',
];

/** Which workloads fail, with which images, and on what. It names no pod and counts nothing. */
export function failureState(group: readonly TracedWorkload[]): string {
  const states = group.map(({ name, live, problem: { reason, culprit } }) => {
    const images = listAt(podTemplateOf(live), 'spec', 'containers').map((container) => textAt(container, 'image'));
    return [name, ...images, WHILE_RUNNING.includes(reason) ? 'failing' : reason, culprit].filter(Boolean).join(' ');
  });
  return states.sort().join(', ');
}
