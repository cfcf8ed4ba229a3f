import { configUses, isReadOnlyAtStart, isRestartedOnChange } from '../../../analysis/health/config-use.js';
import { podCounts, podsHeldBack } from '../../../analysis/health/status.js';
import { podTemplateOf } from '../../../analysis/health/workload.js';
import { listOf } from '../../../base/words.js';
import type { ManifestObject } from '../../../model/manifest/documents.js';
import { setField } from '../../../model/manifest/fields.js';
import { dig, type JsonObject, keysOfEither, same } from '../../../model/manifest/json.js';
import { identityOf, isKind, type ObjectRef } from '../../../model/manifest/object-ref.js';
import type { Update, Write } from '../plan.js';
import { changedPaths, hasPods, isInTemplate } from '../pod-changes.js';
import type { Planner } from './planner.js';

/** A workload whose running pods will not see what a plan writes to these ConfigMaps and Secrets. */
export interface UnloadedConfig {
  workload: ManifestObject;
  configs: ObjectRef[];
}

/** `home` is the release's namespace. */
export function findUnloadedConfig(
  writes: readonly Write[],
  objects: readonly ManifestObject[],
  home: string,
): UnloadedConfig[] {
  const isRolled = ({ ref }: ManifestObject): boolean =>
    writes.some(
      (write) =>
        'ref' in write &&
        identityOf(write.ref, home) === identityOf(ref, home) &&
        (write.verb !== 'update' || changedPaths(write).some(isInTemplate)),
    );
  return objects
    .filter(
      ({ ref, body }) =>
        hasPods(ref) && ref.apiVersion === 'apps/v1' && (ref.kind === 'DaemonSet' || podCounts(body).wanted > 0),
    )
    .filter((workload) => !isRolled(workload))
    .map((workload) => {
      const uses = configUses(podTemplateOf(workload.body)).filter(
        (use) => isReadOnlyAtStart(use) && !isRestartedOnChange(workload.body, use),
      );
      const configs = writes.flatMap((write) => {
        if (!('ref' in write) || write.ref.namespace !== (workload.ref.namespace ?? home)) return [];
        const own = uses.filter(({ kind, name }) => isKind(write.ref, kind) && name === write.ref.name);
        return own.some((use) => changedKeys(write).some((key) => use.readsKey(key))) ? [write.ref] : [];
      });
      return { workload, configs };
    })
    .filter(({ configs }) => configs.length > 0);
}

/** Says which pods keep old settings after the run, and offers to restart them. */
export async function offerRestarts(planner: Planner): Promise<void> {
  const { release } = planner.target;
  if (!release || planner.writes.every((write) => changedKeys(write).length === 0)) return;
  for (const { workload, configs } of findUnloadedConfig(
    planner.writes,
    await planner.recordedObjects(),
    release.namespace,
  )) {
    const object = planner.name(workload.ref);
    const restart = { runbook: 'restart', inputs: { object }, label: `Restart ${object}` };
    planner.next(
      `The pods of ${object} read ${listOf(configs.map((ref) => planner.name(ref)))} only when they start. Until you restart them, they keep the values that they started with.`,
      ...(podsHeldBack(workload.body) === Infinity ? [] : [restart]),
    );
  }
}

function changedKeys(write: Write): string[] {
  if (write.verb !== 'update' && write.verb !== 'recreate') return [];
  if (!isKind(write.ref, 'ConfigMap') && !isKind(write.ref, 'Secret')) return [];
  const [before, after] =
    write.verb === 'recreate' ? [write.previous, write.body] : [sideOf(write, 'before'), sideOf(write, 'after')];
  return ['data', 'binaryData'].flatMap((map) =>
    [...keysOfEither(before[map], after[map])].filter((key) => !same(dig(before, map, key), dig(after, map, key))),
  );
}

function sideOf({ fields }: Update, side: 'before' | 'after'): JsonObject {
  return fields
    .filter(({ path }) => path[0] !== 'metadata')
    .reduce<JsonObject>((body, field) => setField(body, { path: field.path, value: field[side] }), {});
}
