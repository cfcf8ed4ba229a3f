import { KedgeError } from '../../base/errors.js';
import { syncVerdictOf } from '../../sources/argocd/syncs.js';
import { applicationOf } from '../../sources/releases/reconcilers.js';
import { type Diagnosis, type DiagnosisResult, ReleaseError } from './observation/diagnosis.js';
import { type AnyObservation, hasRecords } from './observation/observation.js';

/** Where a scan could not look. An absent key means any. */
export interface Gap {
  /** `namespace/name`. */
  release?: string;
  codes?: string[];
}

/** A diagnosis that fails leaves a gap for its own codes: in the release that its error is about, or else everywhere. */
export function gapsOfDiagnosis({ codes }: Pick<Diagnosis, 'codes'>, results: readonly DiagnosisResult[]): Gap[] {
  return results
    .filter((result) => result instanceof KedgeError)
    .map((error) => ({
      release: error instanceof ReleaseError ? error.release : undefined,
      codes: Object.keys(codes),
    }));
}

export function gapsOfRelease(seen: AnyObservation): Gap[] {
  const { release, baseline, unreadable } = seen;
  if (failedReads(seen).length > 0) return [{ release: release.label }];
  // An API that is no longer served, like a missing baseline, hides only drift.
  const isCompared = hasRecords(seen) ? baseline : syncVerdictOf(applicationOf(release) ?? {}) !== 'Unknown';
  return !isCompared || unreadable.length > 0
    ? [{ release: release.label, codes: hasRecords(seen) ? ['live-drift'] : ['live-drift', 'out-of-sync'] }]
    : [];
}

/** An API that is no longer served is no failed read: it is a finding of its own. */
export function failedReads({ unreadable, objects }: AnyObservation): KedgeError[] {
  return unreadable
    .filter(({ object }) => !objects.some(({ ref, unserved }) => unserved && ref === object))
    .map(({ problem }) => problem);
}
