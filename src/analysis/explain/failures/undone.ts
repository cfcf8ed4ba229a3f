import { parseHelmErrors } from '../../../sources/helm/helm-error.js';
import { isRecordedIn } from '../../../sources/helm/recorded-error.js';
import type { ParsedRevision } from '../../../sources/helm/revision.js';
import type { Observation } from '../observation/observation.js';

/** A failed revision, and the `helm rollback` right after it, which is the deployed one. */
export interface UndoneFailure {
  failed: ParsedRevision;
  rollback: ParsedRevision;
  /** The pasted error is the one that it failed with. */
  isAskedAbout: boolean;
}

/** The records of `--atomic` and of a person's rollback look the same. */
export function undoneFailure({ history, release, pastedError }: Observation): UndoneFailure | undefined {
  const [failed, rollback] = [history.at(-2), history.at(-1)];
  if (failed?.revision.status !== 'failed' || release.newest.status !== 'deployed') return undefined;
  const { number, description } = rollback!.revision;
  if (number !== release.newest.number || !description.startsWith('Rollback to ')) return undefined;
  const isAskedAbout = parseHelmErrors(pastedError ?? '').some((error) => isRecordedIn(failed.revision, error));
  return { failed, rollback: rollback!, isAskedAbout };
}
