import { listOf } from '../../../base/words.js';
import { lastKey, type Path } from '../../../model/manifest/field-path.js';
import { dig, listAt } from '../../../model/manifest/json.js';
import { isKept } from '../../../model/release/marks.js';
import { recreationEffect, replacementAdvice } from '../failures/replacement-advice.js';
import type { RefusedObject, RefusedWrite, Trace } from './refusal.js';
import { traceClaimTemplates, traceFixedClaim } from './storage.js';

/** Whether and how the object can be made anew, so that it takes the change to `paths`. */
export async function traceRecreation(paths: readonly Path[], write: RefusedWrite): Promise<Trace> {
  const target = write.target!;
  const { name, ref, shape } = target;
  // A custom resource may share its name with a built-in kind.
  const kind = shape.isKnown && !shape.builtIn ? 'object' : ref.kind;
  const keep = `Make the chart keep the live value. ${replacementAdvice(kind, write.byController)}`;
  if (kind === 'PersistentVolumeClaim') return traceFixedClaim(paths, write, keep);
  const effect = recreationEffect(kind);
  if (!effect) return { advice: keep };

  const touchesClaims = kind === 'StatefulSet' && paths.some((path) => path[1] === 'volumeClaimTemplates');
  const claims = touchesClaims ? await traceClaimTemplates(write) : undefined;
  const evidence = claims?.evidence ?? [];
  const hindrance = claims?.hindrance ?? hindranceIn(target);
  if (hindrance || !write.isRepairable) return { evidence, advice: hindrance ?? keep };

  const grows = claims && paths.some((path) => lastKey(path) === 'storage') ? 'grows the existing claims, then ' : '';
  return {
    evidence,
    remedies: [{ runbook: 'recreate', inputs: { object: name }, label: `Re-create ${name}` }],
    advice: `The recreate runbook ${grows}deletes ${name}, and creates it as ${write.source} has it. ${effect} If the change is not intended, make the chart keep the live value.`,
  };
}

/** What the recreate runbook would refuse. */
function hindranceIn({ name, ref, live }: RefusedObject): string | undefined {
  const byHand = 'Make the chart keep the live value, or if you are sure, delete it by hand and deploy again.';
  const finalizers = listAt(live, 'metadata', 'finalizers').map(String);
  if (isKept(live!)) return `${name} has helm.sh/resource-policy: keep, so Kedge does not delete it. ${byHand}`;
  if (finalizers.length > 0)
    return `${name} has the finalizer ${listOf(finalizers)}, so Kedge does not delete it. ${byHand}`;
  // A Job whose pod cannot start is active too, but has no work to interrupt.
  const isRunning = ref.kind === 'Job' && Number(dig(live, 'status', 'ready') ?? dig(live, 'status', 'active')) > 0;
  return isRunning
    ? `${name} is still running, and deleting it would stop its work halfway. Wait until it has finished. ${replacementAdvice('Job')}`
    : undefined;
}
