import { groupBy, unique } from '../../base/collections.js';
import { describeError, KedgeError } from '../../base/errors.js';
import { consolidate, type Consolidated } from '../../model/finding/consolidate.js';
import { type Finding, worstFirst } from '../../model/finding/finding.js';
import { Masker } from '../../model/masking/masker.js';
import { placeOfRelease } from '../../model/release/outline.js';
import { describeDeployer } from '../../sources/helm/deployer.js';
import type { Scope, Unchecked } from '../../sources/releases/scope.js';
import { diagnoses } from './diagnoses/index.js';
import { failedReads, type Gap, gapsOfDiagnosis, gapsOfRelease } from './gaps.js';
import { type Diagnosis, type PlacedConclusion, runDiagnosis } from './observation/diagnosis.js';
import { allObservations, type ExplainRequest, type ScopeObservation } from './observation/observation.js';
import { observeScope } from './observation/observer.js';
import { isUnconfirmed, type WorkloadCoverage, workloadCoverage } from './observation/workloads.js';

export interface Explanation {
  findings: Finding[];
  /** What could not be checked, in words. */
  unchecked: Unchecked[];
  /** The same as data, so that a report can tell a resolved finding from one that it could not see. */
  gaps: Gap[];
  /** What a further permission would add. It changes no exit status. */
  notes: string[];
  /** The `text` of each pasted error that a finding accounts for. */
  answered: string[];
  workloads: WorkloadCoverage[];
  scope: ScopeObservation;
}

export async function explainScope(
  scope: Scope,
  request: ExplainRequest,
  using: readonly Diagnosis[] = diagnoses,
): Promise<Explanation> {
  const observer = await observeScope(scope, request);
  const cluster = observer.scope.clusterName;
  const observations = allObservations(observer.scope);
  const byDiagnosis = await Promise.all(using.map((diagnosis) => runDiagnosis(diagnosis, observer)));
  const results = byDiagnosis.flat();
  const unread = observations.flatMap((seen) =>
    failedReads(seen).map((problem) => `${seen.release.label}: ${seen.masker.text(describeError(problem))}`),
  );
  const failed = results.filter((result) => result instanceof KedgeError).map(describeError);
  const conclusions = results.filter((result): result is PlacedConclusion => !(result instanceof KedgeError));
  const byPlace = groupBy(conclusions, ({ about }) => ('release' in about ? about : about.namespace));
  const consolidated = [...byPlace.values()].flatMap((group) => consolidate(group));
  const order = new Map(
    using.flatMap(({ codes }, index) => Object.keys(codes).map((code) => [code, index] as const)).reverse(),
  );
  const workloads = workloadCoverage(observations, conclusions);
  return {
    findings: worstFirst(
      consolidated
        .toSorted((a, b) => order.get(a.code)! - order.get(b.code)!)
        .map((conclusion) => toFinding(conclusion, cluster)),
    ),
    notes: observer.optional.notes(),
    answered: conclusions.flatMap(({ answers }) => answers ?? []),
    unchecked: unique([...unread, ...failed]).map((reason) => ({ cluster, reason })),
    gaps: [
      ...using.flatMap((diagnosis, index) => gapsOfDiagnosis(diagnosis, byDiagnosis[index]!)),
      ...observations.flatMap(gapsOfRelease),
      ...workloads.filter(isUnconfirmed).map(({ release }) => ({ release, codes: ['workload-failing'] })),
    ],
    workloads,
    scope: observer.scope,
  };
}

export function toFinding(conclusion: Consolidated<PlacedConclusion>, cluster: string): Finding {
  const {
    about,
    code,
    severity,
    subject,
    summary,
    cause,
    evidence,
    remedies = [],
    advice,
    outage,
    partOf,
  } = conclusion;
  const observed = 'release' in about ? about : undefined;
  const { namespace, targetNamespace } =
    'release' in about ? placeOfRelease(about.release) : { ...about, targetNamespace: undefined };
  const masker = observed?.masker ?? new Masker();
  return {
    code,
    cluster,
    namespace,
    ...(targetNamespace && { targetNamespace }),
    release: observed?.release.name ?? null,
    severity,
    subject,
    summary: masker.sentence(summary),
    cause: masker.sentence(cause),
    evidence: evidence.map((line) => masker.sentence(line)),
    driver: observed ? describeDeployer(observed.deployer) : null,
    remedy: remedies[0] ?? null,
    alternatives: remedies.slice(1),
    advice: advice ? masker.sentence(advice) : null,
    ...(outage && { outage }),
    ...(partOf && { partOf }),
  };
}
