import { unique } from '../../base/collections.js';
import { describeError, KedgeError } from '../../base/errors.js';
import { type Finding, worstFirst } from '../../model/finding/finding.js';
import { Masker } from '../../model/masking/masker.js';
import { describeDeployer } from '../../sources/helm/deployer.js';
import type { Scope, Unchecked } from '../../sources/releases/scope.js';
import { diagnoses } from './diagnoses/index.js';
import type { Diagnosis, PlacedConclusion } from './observation/diagnosis.js';
import { type ExplainRequest, type Survey, surveyScope } from './observation/observe.js';

export interface Explanation {
  findings: Finding[];
  unchecked: Unchecked[];
  survey: Survey;
}

export async function explainScope(
  scope: Scope,
  request: ExplainRequest,
  using: readonly Diagnosis[] = diagnoses,
): Promise<Explanation> {
  const survey = await surveyScope(scope, request);
  const results = (await Promise.all(using.map((diagnosis) => diagnosis.run(survey)))).flat();
  const cluster = scope.cluster.name;
  const unread = survey.observations.flatMap(({ release, unreadable, objects, masker }) =>
    unreadable
      // An API that is no longer served is a finding of its own.
      .filter(({ object }) => !objects.some(({ ref, unserved }) => unserved && ref === object))
      .map(({ problem }) => `${release.label}: ${masker.text(describeError(problem))}`),
  );
  const failed = results.filter((result) => result instanceof KedgeError).map(describeError);
  return {
    findings: worstFirst(
      results.flatMap((result) => (result instanceof KedgeError ? [] : [toFinding(result, cluster)])),
    ),
    unchecked: unique([...unread, ...failed]).map((reason) => ({ cluster, reason })),
    survey,
  };
}

export function toFinding(
  { about, code, severity, subject, summary, cause, evidence, remedies = [], advice }: PlacedConclusion,
  cluster: string,
): Finding {
  const observed = 'release' in about ? about : undefined;
  const masker = observed?.masker ?? new Masker();
  return {
    code,
    cluster,
    namespace: 'release' in about ? about.release.namespace : about.namespace,
    release: observed?.release.name ?? null,
    severity,
    subject,
    summary: masker.text(summary),
    cause: masker.text(cause),
    evidence: evidence.map((line) => masker.text(line)),
    driver: observed ? describeDeployer(observed.deployer) : null,
    remedy: remedies[0] ?? null,
    alternatives: remedies.slice(1),
    advice: advice ? masker.text(advice) : null,
  };
}
