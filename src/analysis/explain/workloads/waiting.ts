import { errorOf, isWaitTimeout } from '../../../sources/helm/recorded-error.js';
import type { Attempt } from '../failures/attempt.js';
import type { ObservedWorkload } from '../observation/workloads.js';

/** How Helm 4, --wait-for-jobs and Flux stop waiting early, and how kubectl gives up on a rollout. */
const GAVE_UP =
  /\bresource \S* ?not ready|\bjob \S+ failed|timeout waiting for: \[|failed early due to stalled resources|exceeded its progress deadline/;
const TIMED_OUT = /timed out waiting for the condition|context deadline exceeded/;
/** Helm 4 and Flux say which objects were not ready. */
const NAMES_OBJECTS = /\w+\/\S*\/\S+ (not ready|status:)|not ready, name: /;
/** These time out in the same words. */
const SOMETHING_ELSE = /hook|(pre|post)-(install|upgrade|rollback|delete)|unreachable|https?:\/\/|uninstall/i;

/** Whether an error says no more than that the workloads did not become ready. */
function isAboutWaiting(error: string): boolean {
  // --atomic wraps the error in words about what it then did.
  const own = error.replace(/^.*(has been (uninstalled|rolled back) due to [\w-]+ being set): /, '');
  return (
    (isWaitTimeout(own) || GAVE_UP.test(own) || TIMED_OUT.test(own)) &&
    !SOMETHING_ELSE.test(own.replace(/\S*\/\S*|name: \S+/g, (word) => (word.includes('://') ? word : '')))
  );
}

/** Whether an error says that Helm waited in vain, and that may have been for this workload. */
export function isWaitFor({ ref: { kind, namespace, name } }: ObservedWorkload, error: string): boolean {
  const isNamed = [`${kind}/${namespace}/${name} `, `name: ${name}, kind: ${kind}`].some((text) =>
    error.includes(text),
  );
  return kind !== 'CronJob' && isAboutWaiting(error) && (isNamed || !NAMES_OBJECTS.test(error));
}

/** Whether the newest revision failed that way. */
export function waitedFor(workload: ObservedWorkload, attempt: Attempt | undefined): boolean {
  return attempt?.revision.status === 'failed' && !attempt.undoneBy && isWaitFor(workload, errorOf(attempt.revision));
}
