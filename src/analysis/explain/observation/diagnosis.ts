import { attempt, type ErrorCode, KedgeError } from '../../../base/errors.js';
import { yieldToEventLoop } from '../../../base/event-loop.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import type { ReleaseState } from '../../../sources/helm/release-state.js';
import type { Observation, ScopeObservation } from './observation.js';
import type { Observer } from './observer.js';

/** A conclusion and what it is about: a release, or else only a namespace. */
export interface PlacedConclusion extends Conclusion {
  about: Observation | { namespace: string | null };
}

/** What could not be read about one release. Any other error leaves the whole scope in doubt. */
export class ReleaseError extends KedgeError {
  readonly release: string;

  constructor({ label }: ReleaseState, code: ErrorCode, message: string, hint: string | undefined) {
    super(code, `${label}: ${message}`, { hint });
    this.release = label;
  }
}

/** An error is something that could not be read, and is reported as unchecked. */
export type DiagnosisResult = PlacedConclusion | KedgeError;

export interface Diagnosis {
  /** What each finding code means, for the reference. */
  codes: Record<string, string>;
  run(observer: Observer): Promise<DiagnosisResult[]>;
}

export interface ReleaseDiagnosis<Extra> {
  codes: Diagnosis['codes'];
  /** Reads what the common observation lacks, with get and list alone. */
  observe?(seen: Observation, observer: Observer): Promise<Extra>;
  /** Pure. */
  diagnose(seen: Observation, extra: Extra): Conclusion[];
}

export interface ScopeDiagnosis<Extra> {
  codes: Diagnosis['codes'];
  /** Reads what the common observation lacks, with get and list alone. */
  observe(observer: Observer): Promise<Extra>;
  /** Pure. */
  diagnose(scope: ScopeObservation, extra: Extra): DiagnosisResult[];
}

/** Starting on a whole fleet at once would hold up the event loop. */
const RELEASES_AT_ONCE = 50;

/** A diagnosis of each release by itself. */
export function perRelease<Extra = undefined>(
  definition: ReleaseDiagnosis<Extra>,
): Diagnosis & ReleaseDiagnosis<Extra> {
  const { observe, diagnose } = definition;
  const one = async (about: Observation, observer: Observer): Promise<DiagnosisResult[]> => {
    const extra = observe && (await attempt(observe(about, observer)));
    if (extra instanceof KedgeError)
      return [new ReleaseError(about.release, extra.code, about.masker.text(extra.message), extra.hint)];
    await yieldToEventLoop();
    return diagnose(about, extra as Extra).map((conclusion) => ({ ...conclusion, about }));
  };
  return {
    ...definition,
    async run(observer) {
      const { observations } = observer.scope;
      const results: DiagnosisResult[][] = [];
      for (let start = 0; start < observations.length; start += RELEASES_AT_ONCE) {
        await yieldToEventLoop();
        const batch = observations.slice(start, start + RELEASES_AT_ONCE);
        results.push(...(await Promise.all(batch.map((about) => one(about, observer)))));
      }
      return results.flat();
    },
  };
}

/** A diagnosis that compares releases, or needs none. */
export function perScope<Extra>(definition: ScopeDiagnosis<Extra>): Diagnosis & ScopeDiagnosis<Extra> {
  return {
    ...definition,
    async run(observer) {
      const extra = await attempt(definition.observe(observer));
      return extra instanceof KedgeError ? [extra] : definition.diagnose(observer.scope, extra);
    },
  };
}
