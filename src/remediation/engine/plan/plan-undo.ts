import { type KedgeError, refusal } from '../../../base/errors.js';
import { commandLine } from '../../../base/words.js';
import { invertOwnership } from '../../../model/field-ownership/ownership-change.js';
import { parseManifest } from '../../../model/manifest/documents.js';
import { diffFields } from '../../../model/manifest/field-diff.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import { copyField, getField } from '../../../model/manifest/fields.js';
import { dig, type JsonObject, objectAt, same, textAt } from '../../../model/manifest/json.js';
import { diffObjects } from '../../../model/manifest/object-diff.js';
import { objectIn } from '../../../model/manifest/object-ref.js';
import { isApplied } from '../../../model/run/run.js';
import type { EngineSettings } from '../check.js';
import { holds, invertFields, withFields } from '../field-writes.js';
import type { Journal } from '../journal/journal.js';
import { isOwnedKind, readOtherRelease } from '../owners.js';
import { changedSinceCreation, type Creation, type NewRevision, startsJob, type Update } from '../plan.js';
import type { RunTarget } from '../target.js';
import { assertChangesSomething, finishPlan, type Planned } from './finish-plan.js';
import { Planner } from './planner.js';
import type { RunRequest } from './run-request.js';
import { inheritedWarnings, keepPodWaits, keepWaitsAfter } from './undo-precautions.js';

/** Plans the reverse of a run from its journal. It is refused if anything that the run wrote has moved on. */
export async function planUndo(
  journal: Journal,
  target: RunTarget,
  settings: EngineSettings,
  request: RunRequest,
  bringsBack: string,
): Promise<Planned> {
  const { run, plan, progress } = journal;
  if (!isApplied(run))
    throw refusal(`Run ${run.id} is ${run.state}; only a run that succeeded can be undone.`, `See: runs ${run.id}`);
  const deletions = plan.writes.filter((write) => write.verb === 'delete' || write.verb === 'recreate');
  if (deletions.length > 0) {
    throw refusal(
      `Run ${run.id} deleted objects, which cannot be undone.`,
      deletions.every(({ ref }) => ref.kind === 'Pod')
        ? 'Run explain to see how the pods are now.'
        : 'Use the rollback runbook, or deploy again.',
    );
  }
  const started = plan.writes.find(startsJob)?.ref;
  if (started) {
    throw refusal(
      `Run ${run.id} started Job/${started.name}, and what a Job does cannot be undone.`,
      `If it is still running, this stops it: ${commandLine(['kubectl', '-n', started.namespace!, 'delete', 'job', started.name])}`,
    );
  }
  if (plan.writes.some(({ verb }) => verb === 'status')) {
    throw refusal(
      `Undoing run ${run.id} would only lock the release again.`,
      'Deploy again, or run finish-upgrade or rollback.',
    );
  }
  if (plan.writes.some(({ verb }) => verb === 'request')) {
    throw refusal(
      `Run ${run.id} had a controller deploy what Git has, which cannot be undone.`,
      'Revert the change in Git. To stop the controller from deploying, run pause.',
    );
  }
  const planner = await Planner.open(target, settings, request);
  try {
    planner.warn(bringsBack);
    if (plan.revision) await undoRevision(planner, plan.revision, run.id);
    for (const [index, write] of [...plan.writes.entries()].reverse()) {
      if (write.verb === 'update') await undoUpdate(planner, write);
      if (write.verb === 'create') await undoCreation(planner, write, progress.createdUids[index]);
      await keepWaitsAfter(planner, plan, index);
    }
    keepPodWaits(planner, journal);
    assertChangesSomething(planner);
    const planned = await finishPlan(planner, { runbook: plan.runbook, undoes: run.id, inputs: {}, checks: [] });
    const { warnings } = planned.run.plan;
    // The warnings of a run that was planned for a terminal can quote any text.
    if (!planner.masker.hidesFreeText || plan.hidesFreeText) warnings.push(...inheritedWarnings(run, warnings));
    else if (inheritedWarnings(run, warnings).length > 0)
      warnings.push(`That run had warnings that are not shown here. In a terminal, run: kedge runs ${run.id}`);
    return planned;
  } catch (error) {
    throw planner.masker.error(error);
  }
}

function movedOn(what: string): KedgeError {
  return refusal(
    `${what} has changed since that run, so undoing it would overwrite a later change.`,
    'Run diff and drift to see what changed, and make a new fix.',
  );
}

async function undoUpdate(planner: Planner, { ref, uid, fields, claims }: Update): Promise<void> {
  const subject = await planner.read(ref);
  const { live } = subject;
  if (!live || textAt(live, 'metadata', 'uid') !== uid) throw movedOn(planner.name(ref));
  if (isOwnedKind(ref) && !subject.recorded && !planner.target.object) {
    const other = await readOtherRelease(planner.cluster, live, planner.target.name);
    if (other)
      throw refusal(`${planner.name(ref)} now belongs to release ${other}.`, 'Make a new fix through that release.');
  }
  const moved = fields.find(({ path, after }) => !holds(live, path, after));
  if (moved) throw movedOn(`${planner.name(ref)} ${formatPath(moved.path)}`);
  const wanted = withFields(live, invertFields(fields));
  const edits = invertFields(fields)
    .toSorted((a, b) => (a.position ?? -1) - (b.position ?? -1))
    .map(({ path, after, position, lackingFrom }) => {
      const emptied = path.slice(0, lackingFrom);
      return {
        path: after === undefined && getField(wanted, emptied) === undefined ? emptied : path,
        value: after,
        position,
      };
    });
  await planner.update(subject, edits, { ownership: invertOwnership(claims), adopts: true });
}

async function undoCreation(planner: Planner, write: Creation, uid: string | undefined): Promise<void> {
  const subject = await planner.read(write.ref);
  const { live, shape } = subject;
  if (!live || textAt(live, 'metadata', 'uid') !== uid || changedSinceCreation(write, live, shape))
    throw movedOn(planner.name(write.ref));
  await planner.delete(subject);
}

async function undoRevision(
  planner: Planner,
  { number, copies, record, previous }: NewRevision,
  id: string,
): Promise<void> {
  if (previous.status !== 'deployed')
    throw refusal('No revision was deployed before that run, so there is none to return to.', 'Deploy again.');
  const { release } = planner;
  if (release.newest.number === number && (await planner.baseline()).runId === id) {
    if (copies > previous.number)
      planner.warn('The live objects return to how the failed upgrade left them. To return all of them, use rollback.');
    planner.copyRecord(previous.number, previous.record);
    return;
  }
  // Later revisions stay as they are, but for the fields that the run changed.
  if (copies !== previous.number) throw movedOn(release.label);
  const draft = await planner.repairRecord();
  const [old, repaired] = [previous.record, record].map((json) => JSON.parse(json) as JsonObject);
  const [before, after] = [old, repaired].map((side) =>
    parseManifest(textAt(side, 'manifest') ?? '', 'The journalled manifest'),
  );
  for (const change of await diffObjects(before!, after!, release.namespace)) {
    const ref = (change.after ?? change.before)!.ref;
    if (change.change !== 'changed') throw movedOn(release.label);
    for (const { path, after: value } of change.fields) {
      const now = objectIn(await draft.objects(), ref, release.namespace);
      if (!now || !same(getField(now.body, path), value))
        throw movedOn(`The record of ${planner.name(ref)} ${formatPath(path)}`);
      await draft.edit(ref, copyField(change.before!.body, now.body, path), change.before);
    }
  }
  const { values } = await planner.baseline();
  for (const { path, after: value } of diffFields(objectAt(old, 'config'), dig(repaired, 'config') ?? {})) {
    if (!same(getField(values, path), value)) throw movedOn(`The supplied value ${formatPath(path)}`);
    draft.copyValue(previous.record, path);
  }
}
