import { objectName } from '../../../analysis/health/workload.js';
import { hasCode, refusal } from '../../../base/errors.js';
import { listOf } from '../../../base/words.js';
import { getField } from '../../../model/manifest/fields.js';
import { dig, type Json, type JsonObject, listAt, same, textAt } from '../../../model/manifest/json.js';
import { refOf } from '../../../model/manifest/object-ref.js';
import { compareQuantities } from '../../../model/schema/quantity.js';
import type { Planner } from '../../engine/plan/planner.js';

export const CLAIM_SIZE = ['spec', 'resources', 'requests', 'storage'];
export const AWAITS_DRIVER =
  'Kedge asks for the larger volumes, but does not wait for the storage driver. Check their capacity with kubectl get pvc. Some drivers finish only when the pod restarts.';
const COPY_THE_DATA = 'Keep the old claim template in the chart, or copy the data to new claims by hand.';

/** Grows a StatefulSet's claims to its new templates, and refuses a change that would part its pods from their data. */
export async function planClaims(planner: Planner, live: JsonObject, wanted: JsonObject): Promise<void> {
  const name = planner.name(refOf(live));
  const [before, after] = [live, wanted].map((body) => listAt(body, 'spec', 'volumeClaimTemplates')) as [
    Json[],
    Json[],
  ];
  const dropped = before.map(objectName).filter((template) => !after.map(objectName).includes(template));
  if (dropped.length > 0) {
    throw refusal(
      `The new ${name} has no claim template ${listOf(dropped)}, so its pods would start without their data.`,
      COPY_THE_DATA,
    );
  }
  const isShrinking = Number(dig(wanted, 'spec', 'replicas') ?? Infinity) < Number(dig(live, 'spec', 'replicas'));
  if (before.length > 0 && isShrinking && retention(wanted, 'whenScaled') === 'Delete') {
    throw refusal(
      `The new ${name} has fewer replicas, and its retention policy would delete the claims of the others.`,
      'Make that change in a deploy of its own.',
    );
  }
  const { namespace } = refOf(live);
  const resource = await planner.cluster.resourceOf({ apiVersion: 'v1', kind: 'PersistentVolumeClaim' });
  const claims = after.length > 0 ? await planner.cluster.list(resource, { namespace }) : [];
  for (const template of after) {
    const prefix = `${objectName(template)}-${objectName(live)}-`;
    const own = claims.filter(
      (claim) => objectName(claim).startsWith(prefix) && /^\d+$/.test(objectName(claim).slice(prefix.length)),
    );
    const earlier = before.find((each) => objectName(each) === objectName(template));
    if (own.length === 0)
      planner.warn(`Each pod gets a new, empty volume from claim template ${objectName(template)}.`);
    else warnOfFixedFields(planner, own, template);
    if (!earlier || compareQuantities(getField(template, CLAIM_SIZE), getField(earlier, CLAIM_SIZE)) !== 0)
      for (const claim of own) await resize(planner, claim, getField(template, CLAIM_SIZE));
  }
}

/** Whether deleting the StatefulSet together with its pods would take its claims too. */
export function ownsItsClaims(live: JsonObject): boolean {
  return retention(live, 'whenDeleted') === 'Delete';
}

function retention(statefulSet: JsonObject, when: string): string | undefined {
  return textAt(statefulSet, 'spec', 'persistentVolumeClaimRetentionPolicy', when);
}

async function resize(planner: Planner, claim: JsonObject, size: Json | undefined): Promise<void> {
  const name = planner.name(refOf(claim));
  const now = String(getField(claim, CLAIM_SIZE));
  const order = compareQuantities(size, now);
  if (order === 0) return;
  if (order < 0) {
    throw refusal(
      `${name} asks for ${now}, and a claim cannot shrink to ${String(size)}.`,
      `Set the size to ${now} in the chart's values, or copy the data to new claims by hand.`,
    );
  }
  const subject = await planner.read(refOf(claim));
  await planner.update(subject, [{ path: CLAIM_SIZE, value: size }], { oneWay: true }).catch((error: unknown) => {
    if (!hasCode(error, 'rejected', 'forbidden') || !/resiz|expan|immutable/i.test(error.message)) throw error;
    throw refusal(
      `${name} cannot grow to ${String(size)}: it must be bound, and its StorageClass must allow expansion.`,
      'Ask for allowVolumeExpansion on the StorageClass, or keep the old size in the values.',
    );
  });
  planner.next(AWAITS_DRIVER);
}

function warnOfFixedFields(planner: Planner, claims: readonly JsonObject[], template: Json): void {
  const kept = ['storageClassName', 'accessModes', 'volumeMode'].filter((key) => {
    const wanted = dig(template, 'spec', key);
    return wanted && claims.some((claim) => !same(dig(claim, 'spec', key), wanted));
  });
  if (kept.length > 0)
    planner.warn(
      `The existing claims of ${objectName(template)} keep their ${listOf(kept)}. Only new ones follow the template.`,
    );
}
