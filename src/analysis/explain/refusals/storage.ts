import { unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import { type Path, startsWith } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { type Json, type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';
import { compareQuantities } from '../../../model/schema/quantity.js';
import { couldNotRead } from './lookup.js';
import { describeWanted, isWritten } from './origin.js';
import { type RefusedWrite, type Trace, whenText } from './refusal.js';

const SIZE = ['spec', 'resources', 'requests', 'storage'];
const COPY = 'or copy the data to a new claim. Do not delete the claim: that can destroy its data.';

const nameOf = (object: Json): string => textAt(object, 'metadata', 'name') ?? '';
const sizeOf = (claim: Json | undefined): string => String(getField(claim, SIZE));

export const claimNotResizable = whenText(/only dynamically provisioned pvc can be resized/, () => ({
  code: 'object-rejected',
  problem: "the claim's StorageClass does not let it grow",
  cause: 'A claim can grow only if its StorageClass has allowVolumeExpansion: true.',
  advice: `If the storage driver can expand volumes, ask a cluster admin to set allowVolumeExpansion. Otherwise keep the old size, ${COPY}`,
  async trace(write) {
    const { live, wanted } = write.target ?? {};
    if (!live) return {};
    const { canGrow, evidence } = await judgeGrowth(live, write);
    const sizes = wanted ? [describeWanted(SIZE, write)] : [];
    return {
      evidence: [...evidence, ...sizes],
      stands: isWritten(write) ? false : canGrow === undefined ? undefined : !canGrow,
    };
  },
}));

/** A claim that was asked to shrink, to grow before it is bound, or to change what is fixed. */
export function traceFixedClaim(paths: readonly Path[], { target }: RefusedWrite, otherwise: string): Trace {
  const { live, wanted } = target!;
  if (!paths.every((path) => startsWith(path, SIZE))) return { advice: otherwise };
  if (compareQuantities(sizeOf(wanted), sizeOf(live)) < 0) {
    return {
      problem: 'a claim cannot shrink',
      cause:
        'The deploy asks for less storage than the claim has. That also happens after someone has grown it by hand.',
      advice: `Set the size to ${sizeOf(live)} in the values, ${COPY}`,
    };
  }
  return {
    problem: 'a claim cannot grow before it is bound',
    cause: 'The claim is still Pending, and the server lets only a bound claim grow.',
    advice: `Keep the size at ${sizeOf(live)} until the claim is bound.`,
  };
}

/** What the existing claims of a StatefulSet mean for re-creating it with other claim templates. */
export async function traceClaimTemplates(write: RefusedWrite): Promise<{ evidence: string[]; hindrance?: string }> {
  const { name, ref, live, wanted } = write.target!;
  const [before, after] = [live, wanted].map((body) => listAt(body, 'spec', 'volumeClaimTemplates')) as [
    Json[],
    Json[],
  ];
  const dropped = before.map(nameOf).filter((template) => !after.map(nameOf).includes(template));
  if (dropped.length > 0) {
    const hindrance = `Re-creating ${name} would start its pods without the data of claim template ${listOf(dropped)}. Keep that template in the chart, or move the data by hand first.`;
    return { evidence: [], hindrance };
  }
  const resized = after.filter((template) =>
    before.some((old) => nameOf(old) === nameOf(template) && compareQuantities(sizeOf(old), sizeOf(template)) !== 0),
  );
  const all = resized.length > 0 ? await write.lookup.list('PersistentVolumeClaim', ref.namespace) : [];
  if (!all)
    return { evidence: ['Kedge may not list the claims, so it cannot tell whether they can take the new size.'] };
  const evidence: string[] = [];
  for (const template of resized) {
    const prefix = `${nameOf(template)}-${ref.name}-`;
    const claims = all.filter(
      (claim) => nameOf(claim).startsWith(prefix) && /^\d+$/.test(nameOf(claim).slice(prefix.length)),
    );
    if (claims.length > 0)
      evidence.push(
        `Its claims: ${listOf(
          claims.map((claim) => `${nameOf(claim)} (${sizeOf(claim)})`),
          4,
        )}.`,
      );
    for (const claim of claims) {
      const order = compareQuantities(sizeOf(template), sizeOf(claim));
      const growth = order > 0 ? await judgeGrowth(claim, write) : undefined;
      evidence.push(...(growth?.evidence ?? []));
      if (order < 0 || growth?.canGrow === false) {
        const hindrance = `${nameOf(claim)} cannot ${order < 0 ? 'shrink' : 'grow'} to ${sizeOf(template)}, so re-creating ${name} would not resize it. Keep the size at ${sizeOf(claim)} in the values, ${COPY}`;
        return { evidence: unique(evidence), hindrance };
      }
    }
  }
  return { evidence: unique(evidence) };
}

async function judgeGrowth(
  claim: JsonObject,
  { lookup }: RefusedWrite,
): Promise<{ canGrow?: boolean; evidence: string[] }> {
  const name = textAt(claim, 'spec', 'storageClassName');
  if (textAt(claim, 'status', 'phase') !== 'Bound')
    return { canGrow: false, evidence: [`${nameOf(claim)} is not bound.`] };
  if (!name) return { canGrow: false, evidence: [`${nameOf(claim)} has no StorageClass.`] };
  const storageClass = await lookup.get('StorageClass', name);
  if (storageClass === undefined) return couldNotRead(`StorageClass/${name}`);
  const canGrow = storageClass?.allowVolumeExpansion === true;
  const state = storageClass ? `${canGrow ? 'allows' : 'does not allow'} volume expansion` : 'does not exist';
  return { canGrow, evidence: [`StorageClass/${name} ${state}.`] };
}
