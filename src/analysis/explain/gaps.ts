import { KedgeError } from '../../base/errors.js';
import { type Diagnosis, type DiagnosisResult, ReleaseError } from './observation/diagnosis.js';
import type { Observation } from './observation/observation.js';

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

export function gapsOfRelease(seen: Observation): Gap[] {
  const { release, baseline, unreadable } = seen;
  if (failedReads(seen).length > 0) return [{ release: release.label }];
  // An API that is no longer served, like a missing baseline, hides only drift.
  return !baseline || unreadable.length > 0 ? [{ release: release.label, codes: ['live-drift'] }] : [];
}

/** An API that is no longer served is no failed read: it is a finding of its own. */
export function failedReads({ unreadable, objects }: Observation): KedgeError[] {
  return unreadable
    .filter(({ object }) => !objects.some(({ ref, unserved }) => unserved && ref === object))
    .map(({ problem }) => problem);
}
