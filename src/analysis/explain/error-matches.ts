import { type HelmError, parseHelmErrors } from '../../sources/helm/helm-error.js';
import { hasFailed, isRecordedIn } from '../../sources/helm/recorded-error.js';
import { revisionsOfAttempt } from './failures/attempt.js';
import type { Observation } from './observation/observation.js';

/** What one release's records say of the pasted errors. An error goes by its `text`. */
export interface ErrorMatches {
  /** Where the release stands, in words. */
  state: string;
  /** The findings on the failed revision speak for these. */
  ofLastAttempt: string[];
  /** The latest revision that failed with each. */
  failedIn: Map<string, number | undefined>;
}

export function matchErrors(seen: Observation): ErrorMatches {
  const { label, newest } = seen.release;
  const errors = parseHelmErrors(seen.pastedError ?? '');
  const failedWith = (error: HelmError): number | undefined =>
    seen.history.findLast(({ revision }) => hasFailed(revision) && isRecordedIn(revision, error))?.revision.number;
  return {
    state: `The newest revision of ${label} is ${newest.number}, which is ${newest.status}.`,
    ofLastAttempt: errors.filter((error) => isOfLastAttempt(seen, error)).map(({ text }) => text),
    failedIn: new Map(errors.map((error) => [error.text, failedWith(error)])),
  };
}

/** That includes the failure that a failed rollback followed. */
function isOfLastAttempt(seen: Observation, error: HelmError): boolean {
  const { revision } = revisionsOfAttempt(seen)?.failed ?? {};
  if (revision?.status !== 'failed') return false;
  const before = /occurred while rolling back/.test(error.text) ? seen.history.at(-2)?.revision : undefined;
  return [revision, before].some((each) => each && isRecordedIn(each, error));
}
