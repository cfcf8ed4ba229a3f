import { attempt, KedgeError, refusal } from '../../../base/errors.js';
import { listOf } from '../../../base/words.js';
import { formatObject, type ObjectRef } from '../../../model/manifest/object-ref.js';
import type { ShownStep } from '../../../model/run/run.js';
import { objectStepTitle } from '../../../model/run/step-title.js';
import { isRbac } from '../../../platform/kube/access.js';
import { isOwnedKind, readOtherRelease } from '../owners.js';
import { isPodWait, type Write } from '../plan.js';
import { kindOfTarget } from '../target.js';
import type { Journal } from './journal.js';

/**
 * A terminal resumes with its operator's rights, and whoever can write a Secret can forge a journal. So the
 * objects must be those that the operator is shown, and beyond the journal's namespace only with `everywhere`.
 */
export async function assertSafeToResume({ cluster, run, plan }: Journal, everywhere: boolean): Promise<void> {
  const { namespace } = run.target;
  const steps = run.plan.steps.filter(({ verb }) => verb !== 'record');
  const beyond = new Set<string>();
  const foreign: string[] = [];
  // No record lists a pod or a claim, so its name does not tell the operator whose it is.
  const noteOtherRelease = async (ref: ObjectRef): Promise<void> => {
    if (everywhere || !isOwnedKind(ref) || kindOfTarget(run.target) === 'object') return;
    const live = await cluster.get(ref);
    const other = live && (await readOtherRelease(cluster, live, run.target));
    if (other) foreign.push(`${formatObject(ref, namespace)} of release ${other}`);
  };
  for (const [index, write] of plan.writes.entries()) {
    if (!showsWrite(steps[index], write, namespace)) {
      throw new KedgeError('corrupt-record', `The journal of run ${run.id} does not show what it would write.`, {
        hint: `Find out who wrote Secret ${namespace}/kedge.journal.${run.id}, and delete it.`,
      });
    }
    // What a wait reads is written to the journal, so it counts too.
    for (const ref of isPodWait(write) ? write.workloads : [])
      if (ref.namespace !== namespace) beyond.add(formatObject(ref, namespace));
    if (!('ref' in write)) continue;
    const place = await attempt(cluster.place(write.ref, ''));
    if ((place instanceof KedgeError ? undefined : place.namespace) !== namespace || isRbac(write.ref))
      beyond.add(formatObject(write.ref, namespace));
    else if ('uid' in write) await noteOtherRelease(write.ref);
  }
  if (run.target.storageNamespace) beyond.add(`a release whose records are stored in ${run.target.storageNamespace}`);
  if (plan.reconciler && plan.reconciler.namespace !== namespace)
    beyond.add(`what ${formatObject(plan.reconciler, namespace)} deploys`);
  if (beyond.size + foreign.length === 0 || everywhere) return;
  const home = beyond.size > 0 ? namespace : `${namespace}/${run.target.name}`;
  throw refusal(
    `Run ${run.id} writes ${listOf([...beyond, ...foreign], Infinity)}, which reaches beyond the workloads of ${home}. Anyone who can write a Secret there could have made its journal.`,
    'If you know the run, repeat the command with -A in place of -n.',
  );
}

/** The operator reads the title, so that too must be just what the write gives. */
function showsWrite(step: ShownStep | undefined, write: Write, home: string): boolean {
  if (step?.verb !== write.verb) return false;
  if (!('ref' in write)) return true;
  const object = formatObject(write.ref, home);
  return step.object === object && step.title === objectStepTitle(write.verb, object, step.changes);
}
