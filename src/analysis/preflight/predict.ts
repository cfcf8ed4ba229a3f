import { groupBy } from '../../base/collections.js';
import { attempt, describeError, KedgeError } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import type { Conclusion, Finding } from '../../model/finding/finding.js';
import { lackingMarks } from '../../model/release/marks.js';
import { judgeAdoption } from '../../sources/helm/adoption.js';
import { isPending } from '../../sources/helm/record-ref.js';
import type { Scope, Unchecked } from '../../sources/releases/scope.js';
import { describeUnadopted, isNewTo } from '../explain/diagnoses/not-adoptable.js';
import { removedApi } from '../explain/diagnoses/removed-api.js';
import { stuckPending } from '../explain/diagnoses/stuck-pending.js';
import { explainScope } from '../explain/explain-scope.js';
import type { Diagnosis, PlacedConclusion } from '../explain/observation/diagnosis.js';
import type { ExplainRequest } from '../explain/observation/observation.js';
import { preflightCodes } from './codes.js';
import { findConflicts } from './conflicts.js';
import { type Deploy, type DeployedObject, type Intent, readDeploy } from './deploy.js';
import { predictDroppedFields } from './dropped.js';
import { type DryRun, dryRunObject } from './dry-run.js';
import { findForceDamage, findForceWithApply } from './forced.js';
import { predictHarm } from './harm.js';
import { findLostHotfixes } from './lost-hotfixes.js';
import { findRefusedWrites } from './refused-writes.js';
import { findUnserved } from './unserved.js';

export interface DeployPrediction {
  findings: Finding[];
  unchecked: Unchecked[];
  /** What was judged, and what no dry run can judge. */
  notes: string[];
}

/** What the next deploy will fail on or break. `scope` holds the release, or none before its first install. */
export async function predictDeploy(scope: Scope, request: ExplainRequest, intent: Intent): Promise<DeployPrediction> {
  const notes: string[] = [];
  const dryRunDiagnosis: Diagnosis = {
    codes: preflightCodes,
    async run(observer) {
      const {
        observations: [observed],
        candidate,
      } = observer.scope;
      // A pending install has no record to dry-run, and its own finding says all.
      if (!candidate && observed && !observed.baseline && isPending(observed.release.newest.status)) return [];
      const deploy = await attempt(readDeploy(observer, intent));
      if (deploy instanceof KedgeError) return [deploy];
      const { conclusions, dryRuns } = await examine(deploy);
      notes.push(describeDeploy(deploy), ...describeAwaited(dryRuns));
      const about = observed ?? { namespace: intent.release.namespace };
      return [...conclusions.map((each): PlacedConclusion => ({ ...each, about })), ...problemsOf(deploy, dryRuns)];
    },
  };
  const explained = await explainScope(scope, request, [stuckPending, removedApi, dryRunDiagnosis]);
  const findings = explained.findings.map((finding) => ({ ...finding, release: intent.release.name }));
  return { findings, unchecked: explained.unchecked, notes: [...notes, ...explained.notes] };
}

async function examine(deploy: Deploy): Promise<{ conclusions: Conclusion[]; dryRuns: DryRun[] }> {
  const { cluster, release, seen, repairable } = deploy;
  const isNew = isNewTo(seen?.objects.map(({ recorded }) => recorded) ?? [], release.namespace);
  const isForeign = ({ live, recorded }: DeployedObject): boolean =>
    live !== undefined && isNew(recorded) && lackingMarks(live, release).length > 0;
  const unadopted = deploy.targets.filter(isForeign).map(async ({ ref, live, name }) => {
    const object = { ref, live: live! };
    const verdict = await judgeAdoption(cluster, object, release, false);
    return describeUnadopted({ ...object, verdict }, name, release, repairable);
  });
  const ready = deploy.targets.filter((target) => !target.unserved && !target.problem);
  const [dryRuns, foreign, unserved] = await Promise.all([
    Promise.all(ready.map((target) => dryRunObject(target, deploy))),
    Promise.all(unadopted),
    findUnserved(deploy),
  ]);
  const conclusions = [
    ...unserved,
    ...foreign,
    ...findForceWithApply(deploy),
    // Adopting an object ends other managers' ownership of it.
    ...dryRuns.flatMap((each) => (isForeign(each.target) ? [] : findConflicts(each, deploy))),
    ...[findRefusedWrites, findForceDamage, predictDroppedFields, findLostHotfixes].flatMap((find) =>
      dryRuns.flatMap((each) => find(each, deploy)),
    ),
    ...(await predictHarm(deploy)),
  ];
  return { conclusions, dryRuns };
}

function problemsOf({ targets, masker, release }: Deploy, dryRuns: DryRun[]): KedgeError[] {
  const label = `${release.namespace}/${release.name}`;
  const unread = targets.flatMap(({ problem, unserved }) =>
    problem && !unserved ? [new KedgeError(problem.code, `${label}: ${masker.text(describeError(problem))}`)] : [],
  );
  const untested = groupBy(
    dryRuns.filter((each) => each.untested),
    (each) => masker.text(describeError(each.untested)),
  );
  return [
    ...unread,
    ...[...untested].map(([reason, group]) => {
      const names = listOf(group.map(({ target }) => target.name));
      return new KedgeError(group[0].untested!.code, `No dry run for ${names}, only what reading shows. ${reason}`);
    }),
  ];
}

function describeDeploy({ seen, serverSide, force, release, source }: Deploy): string {
  if (!seen)
    return `${release.namespace}/${release.name} has no deployed revision, so this was judged as a first install, server-side as in Helm 4.`;
  const side = serverSide ? 'server-side' : 'client-side';
  const method = force ? 'forced' : side;
  const to = seen.candidate ? source : 'the same manifest; pass --against to judge a new one';
  return `Judged as a ${method} upgrade from revision ${seen.baseline!.number} to ${to}.`;
}

function describeAwaited(dryRuns: DryRun[]): string[] {
  const awaiting = groupBy(
    dryRuns.filter(({ awaits }) => awaits),
    ({ awaits }) => awaits,
  );
  return [...awaiting].map(
    ([awaited, group]) =>
      `The server cannot judge ${listOf(group.map(({ target }) => target.name))} until the deploy has written ${awaited}.`,
  );
}
