import { detached } from '../../base/collections.js';
import { describeError, KedgeError } from '../../base/errors.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import { noteLackOfJournals } from '../drift/run-writers.js';
import { type ErrorMatches, matchErrors } from './error-matches.js';
import { failedReads, type Gap, gapsOfRelease } from './gaps.js';
import { maskConclusion } from './mask-conclusion.js';
import { type Diagnosis, type DiagnosisResult, guarded, type PlacedConclusion } from './observation/diagnosis.js';
import {
  allObservations,
  type AnyObservation,
  type AnySummary,
  type Observation,
  type ReleaseSummary,
  type ScopeSummary,
} from './observation/observation.js';
import type { Observer } from './observation/observer.js';
import { summarise } from './observation/summary.js';
import { type WorkloadCoverage, workloadCoverage } from './observation/workloads.js';

/** All that is kept of a batch of releases. */
export interface JudgedBatch extends Pick<ScopeSummary, 'observations' | 'declared' | 'stale'> {
  /** For each diagnosis, and masked. */
  results: DiagnosisResult[][];
  /** What could not be read, in words. */
  unread: string[];
  gaps: Gap[];
  workloads: WorkloadCoverage[];
  matches: ErrorMatches[];
  /** The one release that a pasted error can be about. */
  only: Observation[];
}

export async function judgeBatch(observer: Observer, using: readonly Diagnosis[]): Promise<JudgedBatch> {
  const { scope } = observer;
  const results = await Promise.all(using.map((diagnosis) => guarded(diagnosis, scope, diagnosis.run?.(observer))));
  const conclusions = results.flat().filter((result): result is PlacedConclusion => !(result instanceof KedgeError));
  // Masking a conclusion cannot pause.
  for (const { about } of conclusions) if ('release' in about) await about.masker.settle();

  const summaries = new Map<PlacedConclusion['about'], AnySummary>();
  const summariseAll = async <State extends ReleaseOutline>(
    some: Observation<State>[],
  ): Promise<ReleaseSummary<State>[]> => {
    for (const seen of some) summaries.set(seen, await summarise(seen, scope.reader));
    return some.map((seen) => summaries.get(seen) as ReleaseSummary<State>);
  };
  const observations = allObservations<AnyObservation>(scope);
  if (observations.some(({ lacksJournals }) => lacksJournals)) noteLackOfJournals(observer.optional);
  const quoted = scope.pastedError === undefined ? [] : scope.observations;
  return {
    observations: await summariseAll(scope.observations),
    declared: await summariseAll(scope.declared),
    stale: await summariseAll(scope.stale),
    results: results.map((some) =>
      some.map((result) =>
        result instanceof KedgeError
          ? result
          : { ...maskConclusion(result), about: summaries.get(result.about) ?? result.about },
      ),
    ),
    only: scope.recordedReleases === 1 ? quoted : [],
    ...detached({
      unread: observations.flatMap((seen) =>
        failedReads(seen).map((problem) => `${seen.release.label}: ${seen.masker.text(describeError(problem))}`),
      ),
      gaps: observations.flatMap(gapsOfRelease),
      workloads: workloadCoverage(observations, conclusions),
      matches: quoted.map(matchErrors),
    }),
  };
}
