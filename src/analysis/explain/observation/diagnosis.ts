import { type ErrorCode, KedgeError, messageOf } from '../../../base/errors.js';
import { yieldToEventLoop } from '../../../base/event-loop.js';
import { listOf } from '../../../base/words.js';
import type { Consolidated } from '../../../model/finding/consolidate.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import type { SourceChange } from '../../../model/finding/source-change.js';
import type { ReleaseIdentity } from '../../../model/release/outline.js';
import type { DriftedField, WholeRelease } from '../../drift/drifted-field.js';
import {
  allObservations,
  type AnyObservation,
  type AnySummary,
  type Observation,
  type ScopeObservation,
  type ScopeSummary,
} from './observation.js';
import type { Observer } from './observer.js';

/** What `live-drift` needs to merge a field's conclusion with others, once the release's observation is gone. */
export interface DriftFacts {
  field: Omit<DriftedField, 'remedies'>;
  whole: WholeRelease;
  /** If the edit could be meant to stay: what would keep all such edits of the release, and how many those are. */
  keepingAll: { change: SourceChange | undefined; edits: number } | undefined;
  /** What the release was compared with, as a sentence. */
  compared: string;
  advice: string | undefined;
  /** Another manager owns no chart field of its object but those that have drifted. */
  isWholeConflict: boolean;
}

/** A conclusion and what it is about: a release, or else only a namespace. */
export interface PlacedConclusion extends Conclusion {
  about: AnySummary | { namespace: string | null };
  drift?: DriftFacts;
}

/** What could not be read about one release. Any other error leaves the whole scope in doubt. */
export class ReleaseError extends KedgeError {
  readonly release: string;

  constructor({ label }: ReleaseIdentity, code: ErrorCode, message: string, hint: string | undefined) {
    super(code, `${label}: ${message}`, { hint });
    this.release = label;
  }
}

/** An error is something that could not be read, and is reported as unchecked. */
export type DiagnosisResult = PlacedConclusion | KedgeError;

export interface Diagnosis {
  /** What each finding code means, for the reference. */
  codes: Record<string, string>;
  /** For each batch of releases. */
  run?(observer: Observer): Promise<DiagnosisResult[]>;
  /** Once, after the last batch. */
  runOnSummary?(observer: Observer<ScopeSummary>): Promise<DiagnosisResult[]>;
  /** Joins those of one release's conclusions that no cause has claimed. It gets them all, masked, and returns them all. */
  merge?(conclusions: Consolidated<PlacedConclusion>[]): Consolidated<PlacedConclusion>[];
}

export interface ReleaseDiagnosis<Extra, Seen = Observation> extends Pick<Diagnosis, 'codes' | 'merge'> {
  /** Reads what the common observation lacks, with get and list alone. */
  observe?(seen: Seen, observer: Observer): Promise<Extra>;
  /** Pure. */
  diagnose(seen: Seen, extra: Extra): Conclusion[];
}

export interface ScopeDiagnosis<Extra> {
  codes: Diagnosis['codes'];
  /** Reads what the common observation lacks, with get and list alone. */
  observe(observer: Observer<ScopeSummary>): Promise<Extra>;
  /** Pure. */
  diagnose(scope: ScopeSummary, extra: Extra): DiagnosisResult[];
}

/** Starting on a whole batch at once would hold up the event loop. */
const RELEASES_AT_ONCE = 50;

/** A diagnosis of each Helm release by itself. */
export function perRelease<Extra = undefined>(
  definition: ReleaseDiagnosis<Extra>,
): Diagnosis & ReleaseDiagnosis<Extra> {
  return forEachOf(({ observations }) => observations, definition);
}

/** A diagnosis of each release by itself, that needs no Helm record and so serves Applications too. */
export function perAnyRelease<Extra = undefined>(
  definition: ReleaseDiagnosis<Extra, AnyObservation>,
): Diagnosis & ReleaseDiagnosis<Extra, AnyObservation> {
  return forEachOf(allObservations<AnyObservation>, definition);
}

function forEachOf<Extra, Seen extends AnyObservation>(
  pick: (scope: ScopeObservation) => Seen[],
  definition: ReleaseDiagnosis<Extra, Seen>,
): Diagnosis & ReleaseDiagnosis<Extra, Seen> {
  const { observe, diagnose } = definition;
  const one = async (about: Seen, observer: Observer): Promise<DiagnosisResult[]> => {
    try {
      const extra = await observe?.(about, observer);
      await yieldToEventLoop();
      return diagnose(about, extra as Extra).map((conclusion) => ({ ...conclusion, about }));
    } catch (error) {
      const { code, message, hint } = asUnchecked(error, definition);
      return [new ReleaseError(about.release, code, about.masker.text(message), hint)];
    }
  };
  return {
    ...definition,
    async run(observer) {
      const observations = pick(observer.scope);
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
    async runOnSummary(observer) {
      return definition.diagnose(observer.scope, await definition.observe(observer));
    },
  };
}

/** Never throws, so that one diagnosis cannot take the others' answers with it. */
export async function guarded(
  diagnosis: Diagnosis,
  scope: ScopeSummary,
  running: Promise<DiagnosisResult[]> | undefined,
): Promise<DiagnosisResult[]> {
  try {
    return (await running) ?? [];
  } catch (error) {
    const { code, message, hint } = asUnchecked(error, diagnosis);
    const masked = allObservations<AnySummary>(scope).reduce((text, { masker }) => masker.text(text), message);
    return [error instanceof KedgeError ? error : new KedgeError(code, masked, { hint })];
  }
}

function asUnchecked(error: unknown, { codes }: Pick<Diagnosis, 'codes'>): KedgeError {
  if (error instanceof KedgeError) return error;
  return new KedgeError('internal', `The check for ${listOf(Object.keys(codes))} failed: ${messageOf(error)}.`, {
    hint: 'This is a fault in Kedge. Please report it.',
    cause: error,
  });
}
