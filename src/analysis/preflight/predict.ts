import { groupBy } from '../../base/collections.js';
import { attempt, describeError, KedgeError } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import type { Conclusion, Finding } from '../../model/finding/finding.js';
import { judgeAdoption, lackingMarks } from '../../sources/helm/adoption.js';
import { isPending } from '../../sources/helm/record-ref.js';
import type { Scope, Unchecked } from '../../sources/releases/scope.js';
import { describeUnadopted, isNewTo } from '../explain/diagnoses/not-adoptable.js';
import { removedApi } from '../explain/diagnoses/removed-api.js';
import { stuckPending } from '../explain/diagnoses/stuck-pending.js';
import { explainScope } from '../explain/explain-scope.js';
import type { Diagnosis, Placed } from '../explain/observation/diagnosis.js';
import type { Question } from '../explain/observation/observe.js';
import { preflightCodes } from './codes.js';
import { findConflicts } from './conflicts.js';
import { type Deploy, type Intent, readDeploy, type Target } from './deploy.js';
import { findDeletedObjects, findDroppedFields } from './dropped.js';
import { type Rehearsal, rehearse } from './dry-run.js';
import { findForceDamage, findForceWithApply } from './forced.js';
import { findLostHotfixes } from './lost-hotfixes.js';
import { findRefusedWrites } from './refused-writes.js';
import { findUnserved } from './unserved.js';

export interface Prediction {
  findings: Finding[];
  unchecked: Unchecked[];
  /** What was judged, and what no dry run can judge. */
  notes: string[];
}

/** What the next deploy will fail on or break. `scope` holds the release, or none before its first install. */
export async function predictDeploy(scope: Scope, question: Question, intent: Intent): Promise<Prediction> {
  const notes: string[] = [];
  const rehearsed: Diagnosis = {
    codes: preflightCodes,
    async run(survey) {
      const [observed] = survey.observations;
      // A pending install has no record to rehearse, and its own finding says all.
      if (!survey.candidate && observed && !observed.baseline && isPending(observed.release.newest.status)) return [];
      const deploy = await attempt(readDeploy(survey, intent));
      if (deploy instanceof KedgeError) return [deploy];
      const { conclusions, rehearsals } = await examine(deploy);
      notes.push(describeDeploy(deploy), ...describeAwaited(rehearsals));
      const about = observed ?? { namespace: intent.release.namespace };
      return [...conclusions.map((each): Placed => ({ ...each, about })), ...problemsOf(deploy, rehearsals)];
    },
  };
  const { findings, unchecked } = await explainScope(scope, question, [stuckPending, removedApi, rehearsed]);
  return { findings: findings.map((finding) => ({ ...finding, release: intent.release.name })), unchecked, notes };
}

async function examine(deploy: Deploy): Promise<{ conclusions: Conclusion[]; rehearsals: Rehearsal[] }> {
  const { cluster, release, seen, repairable } = deploy;
  const isNew = isNewTo(seen?.objects.map(({ recorded }) => recorded) ?? [], release.namespace);
  const isForeign = ({ live, recorded }: Target): boolean =>
    live !== undefined && isNew(recorded) && lackingMarks(live, release).length > 0;
  const unadopted = deploy.targets.filter(isForeign).map(async ({ ref, live, name }) => {
    const object = { ref, live: live! };
    const verdict = await judgeAdoption(cluster, object, release, false);
    return describeUnadopted({ ...object, verdict }, name, release, repairable);
  });
  const ready = deploy.targets.filter((target) => !target.unserved && !target.problem);
  const [rehearsals, foreign, unserved] = await Promise.all([
    Promise.all(ready.map((target) => rehearse(target, deploy))),
    Promise.all(unadopted),
    findUnserved(deploy),
  ]);
  const conclusions = [
    ...unserved,
    ...foreign,
    ...findForceWithApply(deploy),
    // Adopting an object ends the claims on it.
    ...rehearsals.flatMap((each) => (isForeign(each.target) ? [] : findConflicts(each, deploy))),
    ...[findRefusedWrites, findForceDamage, findDroppedFields, findLostHotfixes].flatMap((find) =>
      rehearsals.flatMap((each) => find(each, deploy)),
    ),
    ...findDeletedObjects(deploy),
  ];
  return { conclusions, rehearsals };
}

function problemsOf({ targets, masker, release }: Deploy, rehearsals: Rehearsal[]): KedgeError[] {
  const label = `${release.namespace}/${release.name}`;
  const unread = targets.flatMap(({ problem, unserved }) =>
    problem && !unserved ? [new KedgeError(problem.code, `${label}: ${masker.text(describeError(problem))}`)] : [],
  );
  const untested = groupBy(
    rehearsals.filter((each) => each.untested),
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

function describeAwaited(rehearsals: Rehearsal[]): string[] {
  const awaiting = groupBy(
    rehearsals.filter(({ awaits }) => awaits),
    ({ awaits }) => awaits,
  );
  return [...awaiting].map(
    ([awaited, group]) =>
      `The server cannot judge ${listOf(group.map(({ target }) => target.name))} until the deploy has written ${awaited}.`,
  );
}
