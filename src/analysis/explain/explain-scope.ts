import { groupBy, unique } from '../../base/collections.js';
import { describeError, KedgeError } from '../../base/errors.js';
import { consolidate, type Consolidated } from '../../model/finding/consolidate.js';
import { type Finding, worstFirst } from '../../model/finding/finding.js';
import { lastingKeys } from '../../model/finding/source-change.js';
import { placeOfRelease } from '../../model/release/outline.js';
import { describeDeployer } from '../../sources/helm/deployer.js';
import type { Scope, Unchecked } from '../../sources/releases/scope.js';
import { shareScan } from '../../sources/releases/shared-scans.js';
import { diagnoses } from './diagnoses/index.js';
import type { ErrorMatches } from './error-matches.js';
import { type Gap, gapsOfDiagnosis } from './gaps.js';
import { judgeBatch, type JudgedBatch } from './judge-batch.js';
import { maskConclusion } from './mask-conclusion.js';
import { type Diagnosis, guarded, type PlacedConclusion } from './observation/diagnosis.js';
import type { ExplainRequest, Observation, ScopeSummary } from './observation/observation.js';
import { newObserver, observeScope } from './observation/observer.js';
import { isUnconfirmed, type WorkloadCoverage } from './observation/workloads.js';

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
  scope: ScopeSummary;
  /** With a pasted error, what each release's records say of it. */
  matches: ErrorMatches[];
  /** With a pasted error, the whole observation of a scope's one Helm release. */
  only: Observation | undefined;
}

export function explainScope(
  scope: Scope,
  request: ExplainRequest,
  using: readonly Diagnosis[] = diagnoses,
): Promise<Explanation> {
  const { config, pastedError, candidate } = request;
  if (candidate || using !== diagnoses) return explain(scope, request, using);
  const asked = Date.now();
  return shareScan(scope, ['explain', config, pastedError], (turn) => {
    // It may have waited for its turn.
    const now = new Date(request.now.getTime() + Date.now() - asked);
    return explain(turn, { ...request, now }, using);
  });
}

async function explain(scope: Scope, request: ExplainRequest, using: readonly Diagnosis[]): Promise<Explanation> {
  const observer = newObserver(scope, request);
  const judged: JudgedBatch[] = [];
  for await (const batch of observeScope(scope, request))
    judged.push(await judgeBatch({ ...observer, scope: { ...observer.scope, ...batch } }, using));
  const all = <Key extends keyof JudgedBatch>(key: Key): JudgedBatch[Key][number][] =>
    judged.flatMap((batch): JudgedBatch[Key][number][] => batch[key]);
  const summary = {
    ...observer.scope,
    observations: all('observations'),
    declared: all('declared'),
    stale: all('stale'),
  };
  const ofScope = { ...observer, scope: summary };
  const byDiagnosis = await Promise.all(
    using.map(async (diagnosis, index) => [
      ...judged.flatMap(({ results }) => results[index]!),
      ...(await guarded(diagnosis, summary, diagnosis.runOnSummary?.(ofScope))).map((result) =>
        result instanceof KedgeError ? result : maskConclusion(result),
      ),
    ]),
  );

  const cluster = summary.clusterName;
  const results = byDiagnosis.flat();
  const failed = results.filter((result) => result instanceof KedgeError).map(describeError);
  const conclusions = results.filter((result): result is PlacedConclusion => !(result instanceof KedgeError));
  const byPlace = groupBy(conclusions, ({ about }) => ('release' in about ? about : about.namespace));
  const consolidated = [...byPlace.values()].flatMap((group) => mergeWithin(consolidate(group), using));
  const order = new Map(
    using.flatMap(({ codes }, index) => Object.keys(codes).map((code) => [code, index] as const)).reverse(),
  );
  const workloads = all('workloads');
  return {
    findings: worstFirst(
      consolidated
        .toSorted((a, b) => order.get(a.code)! - order.get(b.code)!)
        .map((conclusion) => toFinding(conclusion, cluster)),
    ),
    notes: observer.optional.notes(),
    answered: conclusions.flatMap(({ answers }) => answers ?? []),
    unchecked: unique([...all('unread'), ...failed]).map((reason) => ({ cluster, reason })),
    gaps: [
      ...using.flatMap((diagnosis, index) => gapsOfDiagnosis(diagnosis, byDiagnosis[index]!)),
      ...all('gaps'),
      ...workloads.filter(isUnconfirmed).map(({ release }) => ({ release, codes: ['workload-failing'] })),
    ],
    workloads,
    scope: summary,
    matches: all('matches'),
    only: all('only')[0],
  };
}

/** What a diagnosis makes of several conclusions is new text, and is masked like the rest. */
function mergeWithin(
  ofRelease: Consolidated<PlacedConclusion>[],
  using: readonly Diagnosis[],
): Consolidated<PlacedConclusion>[] {
  const masked = new Set(ofRelease);
  return using
    .reduce((merged, { merge }) => merge?.(merged) ?? merged, ofRelease)
    .map((each) => (masked.has(each) || each.partOf ? each : maskConclusion(each)));
}

/** The conclusion must be masked. */
export function toFinding(conclusion: Consolidated<PlacedConclusion>, cluster: string): Finding {
  const {
    about,
    code,
    severity,
    subject,
    state,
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
  return {
    code,
    cluster,
    namespace,
    ...(targetNamespace && { targetNamespace }),
    release: observed?.release.name ?? null,
    severity,
    subject,
    ...(state !== undefined && { state }),
    summary,
    cause,
    evidence,
    driver: observed ? describeDeployer(observed.deployer) : null,
    remedy: remedies[0] ?? null,
    alternatives: remedies.slice(1),
    advice: advice || null,
    ...lastingKeys(conclusion.sourceChange),
    ...(outage && { outage }),
    ...(partOf && { partOf }),
  };
}
