import { groupBy, unique } from '../../base/collections.js';
import { attempt, KedgeError } from '../../base/errors.js';
import type { Finding } from '../../model/finding/finding.js';
import type { Scope, Unchecked } from '../../sources/releases/scope.js';
import { explainScope } from '../explain/explain-scope.js';
import type { Diagnosis, DiagnosisResult } from '../explain/observation/diagnosis.js';
import type { ExplainRequest } from '../explain/observation/observation.js';
import type { Observer } from '../explain/observation/observer.js';
import { describeCoverage, uncheckedIn } from './coverage.js';
import { type Intent, readDeploy } from './deploy.js';
import { blockingStates, type Prediction, predictions } from './predictions.js';
import { type Rehearsal, rehearse } from './rehearsal.js';

export interface DeployPrediction {
  findings: Finding[];
  unchecked: Unchecked[];
  /** What was judged, and what no dry run can judge. */
  notes: string[];
}

/** What the next deploy will fail on or break. `scope` holds the release, or none before its first install. */
export async function predictDeploy(scope: Scope, request: ExplainRequest, intent: Intent): Promise<DeployPrediction> {
  let shared: ReturnType<typeof rehearseOnce> | undefined;
  const notes = predictions.map((): string[] => []);
  // Each is a diagnosis of its own, so that one that fails leaves the others' answers.
  const toDiagnosis = ({ codes, predict }: Prediction, index: number): Diagnosis => ({
    codes,
    async run(observer): Promise<DiagnosisResult[]> {
      const rehearsal = await (shared ??= rehearseOnce(observer, intent));
      if (!rehearsal || rehearsal instanceof KedgeError) return rehearsal ? [rehearsal] : [];
      const predicted = await predict(rehearsal);
      notes[index] = predicted.filter((each) => typeof each === 'string');
      const about = observer.scope.observations[0] ?? { namespace: intent.release.namespace };
      return predicted.filter((each) => typeof each !== 'string').map((each) => ({ ...each, about }));
    },
  });
  const explained = await explainScope(scope, request, [...blockingStates, ...predictions.map(toDiagnosis)]);
  const findings = explained.findings.map((finding) => ({ ...finding, release: intent.release.name }));
  const rehearsal = await shared?.catch(() => undefined);
  if (!rehearsal || rehearsal instanceof KedgeError)
    return { findings, unchecked: explained.unchecked, notes: explained.notes };

  const untried = uncheckedIn(rehearsal).map((reason) => ({ cluster: scope.cluster.name, reason }));
  const said = [...describeCoverage(rehearsal), ...notes.flat(), ...explained.notes];
  return {
    findings,
    unchecked: [...groupBy([...explained.unchecked, ...untried], ({ reason }) => reason).values()].map(
      ([first]) => first,
    ),
    notes: unique(said.map((note) => rehearsal.deploy.masker.sentence(note))),
  };
}

async function rehearseOnce(observer: Observer, intent: Intent): Promise<Rehearsal | KedgeError | undefined> {
  const { observations, candidate } = observer.scope;
  const release = observations[0]?.release;
  // With no manifest to try, the finding about the release's state says all.
  if (!candidate && release && !release.baseline && !release.isUninstalled) return undefined;
  return attempt(readDeploy(observer, intent).then(rehearse));
}
