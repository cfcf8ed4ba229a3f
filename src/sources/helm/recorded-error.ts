import { type HelmError, objectOf, parseHelmErrors } from './helm-error.js';
import type { Revision } from './revision.js';
import { stateErrorOf } from './state-errors.js';

/** Shorter words than these could be part of any error. */
const SHORTEST_GIST = 15;

/** Whether the revision's description holds this error, whatever was put around it or done to its quotes. */
export function isRecordedIn({ description }: Revision, error: HelmError): boolean {
  return parseHelmErrors(description).some((recorded) => isSameError(recorded, error));
}

/** A failed rollback marks the revision before it superseded, even one that failed. */
export function hasFailed({ status, description }: Revision): boolean {
  return (
    status === 'failed' || /^(Upgrade|Release|Rollback) "[^"]+" failed: |^Kedge .*; was pending-\w+$/s.test(description)
  );
}

/** A revision's error in Helm's words, on one line. */
export function errorOf({ description }: Revision): string {
  return description
    .replace(/^\w+ "[^"]+" failed: /, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** Helm's wait for the objects ran out. A timeout of a hook or of a single request is worded otherwise. */
export function isWaitTimeout(error: string): boolean {
  return /^(timed out waiting for the condition|timeout waiting for: \[|context deadline exceeded|client rate limiter Wait returned an error|resource (\S+ )?not ready)/.test(
    error,
  );
}

function isSameError(recorded: HelmError, pasted: HelmError): boolean {
  const [left, right] = [objectOf(recorded), objectOf(pasted)];
  if (left && right) return recorded.type === pasted.type && left.kind === right.kind && left.name === right.name;
  const [stored, given] = [recorded, pasted].map(({ text }) => text.replace(/\W/g, '')) as [string, string];
  if (stored === given) return true;
  // A bare timeout is also the end of many other errors, such as that of a cluster which cannot be reached.
  if (isWaitTimeout(recorded.text)) return stateErrorOf(pasted) === 'timeout' && given.includes(stored);
  return Math.min(stored.length, given.length) >= SHORTEST_GIST && (given.includes(stored) || stored.includes(given));
}
