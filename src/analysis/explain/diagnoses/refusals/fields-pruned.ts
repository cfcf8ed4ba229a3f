import { groupBy, unique } from '../../../../base/collections.js';
import { listOf } from '../../../../base/words.js';
import type { Conclusion } from '../../../../model/finding/finding.js';
import type { Path } from '../../../../model/manifest/field-path.js';
import { getField } from '../../../../model/manifest/fields.js';
import { isBlank } from '../../../../model/manifest/json.js';
import { objectIn } from '../../../../model/manifest/object-ref.js';
import type { LiveObject } from '../../../../sources/helm/live-objects.js';
import { nameObject } from '../../../drift/drift-report.js';
import { perRelease } from '../../observation/diagnosis.js';
import type { Observation } from '../../observation/observation.js';
import { droppedFields, traceUnknownToCrd } from '../../refusals/crds.js';
import { clusterLookup, type Lookup } from '../../refusals/lookup.js';
import { refusalCodes, type Trace } from '../../refusals/refusal.js';
import { deployOf, refusedObject } from '../../refusals/refused-writes.js';

/** The objects of one kind that lost fields to its CRD. */
export interface Pruned {
  objects: [LiveObject, ...LiveObject[]];
  trace: Trace;
}

/** Helm 3 lets the server drop what a CRD lacks, and reports success. */
export const fieldsPruned = perRelease({
  codes: { 'crd-outdated': refusalCodes['crd-outdated'] },
  observe: (seen, { cluster, optional }) => findPruned(seen, clusterLookup(cluster, optional)),
  diagnose: (seen, pruned) => pruned.map((each) => conclude(each, seen)),
});

export async function findPruned(seen: Observation, lookup: Lookup): Promise<Pruned[]> {
  const { history, baseline } = seen;
  const at = history.findIndex(({ revision }) => revision.number === baseline?.number);
  if (at < 0 || seen.release.isUninstalled) return [];
  const affected = seen.objects.filter((object) => prunedFields(object).length > 0);
  const traced = [...groupBy(affected, ({ ref }) => `${ref.apiVersion}/${ref.kind}`).values()].map(async (objects) => {
    const target = refusedObject(objects[0].recorded, seen.objects, history[at - 1], seen);
    const write = { ...deployOf(seen, history[at]!, history[at - 1], lookup), target };
    const trace = await traceUnknownToCrd(prunedFields(objects[0])[0]!, write);
    return trace ? [{ objects, trace }] : [];
  });
  return (await Promise.all(traced)).flat();
}

function prunedFields({ recorded: { body }, live, shape }: LiveObject): Path[] {
  if (!live || shape.builtIn) return [];
  return droppedFields(body, shape).filter(
    (path) => !isBlank(getField(body, path)) && getField(live, path) === undefined,
  );
}

function conclude({ objects, trace }: Pruned, seen: Observation): Conclusion {
  const { subject, problem, cause = '', evidence = [], remedies = [], advice } = trace;
  const { baseline, history, release } = seen;
  const names = listOf(unique(objects.map(({ ref }) => nameObject(ref, seen))), 3);
  // Many charts have always sent a field that no CRD has, and work all the same.
  const cameWithUpgrade = objects.some((object) =>
    history.some(({ revision, objects: recorded }) => {
      const earlier = revision.number < baseline!.number && objectIn(recorded, object.recorded.ref, release.namespace);
      return earlier && prunedFields(object).some((path) => getField(earlier.body, path) === undefined);
    }),
  );
  return {
    code: 'crd-outdated',
    severity: remedies.length > 0 || cameWithUpgrade ? 'warning' : 'info',
    subject: subject ?? objects[0].ref.kind,
    summary: `A setting of ${names} has no effect: the API server dropped it, because ${problem}.`,
    cause,
    evidence: [
      ...evidence,
      `Helm reported no error for revision ${baseline!.number}, but the live object lacks the field.`,
    ],
    remedies: release.newest.status === 'deployed' ? remedies : [],
    advice: `Once the CRD has the field, run reapply: another upgrade may not send it again. ${advice}`,
  };
}
