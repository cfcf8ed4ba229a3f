import { commandLine } from '../../../base/words.js';
import { formatObject, groupOf, type ObjectRef } from '../../../model/manifest/object-ref.js';
import type { Run } from '../../../model/run/run.js';
import { retryWrite } from '../../../platform/kube/retry-write.js';
import type { Write } from '../plan.js';
import { TargetReader } from '../target-reader.js';
import type { Execution } from './execution.js';
import { revertRecreation } from './recreation.js';
import { type Look, type Reversal, revertCreation, revertDeletion, revertUpdate } from './revert-write.js';

/** Takes back the begun writes, last first. The pending revision goes last, so that no upgrade starts meanwhile. */
export async function revertPlan(execution: Execution): Promise<void> {
  const { journal, transaction } = execution;
  const { writes, revision } = journal.plan;
  while (journal.progress.started > 0) {
    const index = journal.progress.started - 1;
    const write = writes[index]!;
    const { outcome, left, note, missing } = await revertWrite(execution, write, index);
    const leftovers =
      'ref' in write ? left.map((text) => ({ text, command: nextStep(journal.run, write.ref, missing) })) : [];
    if (outcome === 'taken-back' && left.length === 0)
      await execution.report(`Taken back: ${execution.titleOf(index)}`);
    if (outcome === 'kept')
      await execution.report(`Not taken back, because Helm deployed the same change: ${execution.titleOf(index)}`);
    if (note) await execution.report(note);
    await journal.save({
      started: outcome === 'stands' ? 0 : index,
      notes: [...(journal.progress.notes ?? []), ...(note ? [note] : [])],
      leftovers: [...journal.progress.leftovers, ...leftovers],
      keptForHelm: journal.progress.keptForHelm || outcome === 'kept',
    });
  }
  if (!revision) return;
  if (!(await retryWrite(() => transaction!.look())).ours) return;
  await transaction!.settled();
  await transaction!.abort();
  if (journal.progress.opened) await execution.report(`Withdrew revision ${revision.number}`);
}

function nextStep({ target }: Run, ref: ObjectRef, missing: boolean | undefined): string {
  const { apiVersion, kind, name, namespace } = ref;
  if (missing) {
    const object = `object=${formatObject(ref, target.namespace)}`;
    return `${commandLine(['kedge', 'run', 'reapply', `${target.namespace}/${target.name}`, object])}  # creates it again from the record`;
  }
  const resource = [kind.toLowerCase(), groupOf(apiVersion)].filter(Boolean).join('.');
  const get = ['get', `${resource}/${name}`, '-o', 'yaml', '--show-managed-fields', '--ignore-not-found'];
  return commandLine(['kubectl', ...(namespace ? ['-n', namespace] : []), ...get]);
}

export async function revertWrite(
  { journal, transaction, config, deleted }: Execution,
  write: Write,
  index: number,
): Promise<Reversal> {
  journal.assertLocked();
  if (write.verb === 'wait') return { outcome: 'nothing', left: [] };
  if (write.verb === 'request')
    return {
      outcome: 'nothing',
      left: [],
      note: `A request to reconcile ${formatObject(write.ref)} may have been made, and cannot be taken back.`,
    };
  if (write.verb === 'status')
    return { outcome: (await transaction!.revertStatus(write)) ? 'taken-back' : 'nothing', left: [] };
  const { cluster, run, progress } = journal;
  const look: Look = async () => {
    const { release, ours, overtaken } = (await transaction?.settled()) ?? {};
    const uninstalled = release?.history.some(({ status }) => status.startsWith('uninstall'));
    const standing = uninstalled
      ? undefined
      : release?.history.findLast((ref) => ref.status === 'deployed' && ref !== ours);
    const objects = standing ? await (await release!.revision(standing)).objects() : [];
    const subject = await new TargetReader({ cluster, name: run.target, release }, config, async () => objects).read(
      write.ref,
    );
    journal.assertLocked();
    return { ...subject, overtaken: overtaken !== undefined };
  };
  if (write.verb === 'update') return revertUpdate(cluster, write, look);
  if (write.verb === 'recreate') return revertRecreation(cluster, write, look);
  return write.verb === 'create'
    ? revertCreation(cluster, write, progress.createdUids[index], look)
    : revertDeletion(cluster, write, deleted.get(index), look);
}
