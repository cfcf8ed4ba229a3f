import { type JsonObject, objectAt } from '../../../model/manifest/json.js';
import { isKind, refOf } from '../../../model/manifest/object-ref.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import { type ConfigUse, configUses, isReadOnlyAtStart, isRestartedOnChange } from '../../health/config-use.js';
import { podCounts, podsHeldBack } from '../../health/status.js';
import { createdAt, podTemplateOf, statusLags, timeAt } from '../../health/workload.js';
import type { AnyObservation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';
import { editedKeys, type KeyChange, recordedKeyChanges, writtenKeyChanges } from './config-changes.js';

/** A key that a container reads, and that changed while the workload's template did not. */
export interface ChangedInput {
  use: ConfigUse;
  change: KeyChange;
}

export interface ChangedWorkload {
  workload: LiveObject;
  inputs: ChangedInput[];
}

/** The workloads whose pods may hold old values. `outside` are objects that the release reads and does not hold. */
export function changedWorkloads(seen: AnyObservation, outside: readonly JsonObject[]): ChangedWorkload[] {
  return runningWorkloads(seen).flatMap((workload) => {
    const live = workload.live!;
    const template = podTemplateOf(live);
    const restarted =
      timeAt(template, 'metadata', 'annotations', 'kubectl.kubernetes.io/restartedAt') || createdAt(live);
    const inputs = configUses(template).flatMap((use) => {
      if (use.how === 'volume') return [];
      const own = ownConfig(seen, workload, use);
      const config = own?.live ?? outside.find((each) => isUsed(refOf(each), workload, use));
      if (!config || isRestartedOnChange(live, use, config)) return [];
      const edited = own ? editedKeys(seen, own) : [];
      const others = Object.keys(objectAt(config, 'data')).filter((key) => use.readsKey(key) && !edited.includes(key));
      const changes = [
        ...(own && seen.baseline
          ? recordedKeyChanges(seen, workload.ref, own)
          : writtenKeyChanges(config, others, false)),
        ...writtenKeyChanges(config, edited, true),
      ];
      return (
        changes
          .filter(({ key, at }) => use.readsKey(key) && !(restarted >= at))
          // What an init container read may have no lasting effect, so it is said only until the next upgrade.
          .filter(
            ({ revision }) => isReadOnlyAtStart(use) || (revision !== undefined && revision === seen.baseline?.number),
          )
          .map((change) => ({ use, change }))
      );
    });
    return inputs.length > 0 ? [{ workload, inputs }] : [];
  });
}

/** The ConfigMaps and Secrets that the release's pods read at their start, and that something else manages. */
export async function readOutsideConfig(seen: AnyObservation, { reader, optional }: Observer): Promise<JsonObject[]> {
  const reads = runningWorkloads(seen).flatMap((workload) =>
    configUses(podTemplateOf(workload.live!))
      .filter((use) => isReadOnlyAtStart(use) && !ownConfig(seen, workload, use))
      .map(({ kind, name }) =>
        optional.read(
          reader.get({ group: '', kind, name, namespace: workload.ref.namespace ?? seen.release.namespace }),
          `get ${kind.toLowerCase()}s`,
          'tell whether pods have loaded a changed ConfigMap or Secret',
        ),
      ),
  );
  return (await Promise.all(reads)).filter((object) => object !== undefined);
}

/** A rollout that is under way replaces the pods anyway, and after a failed upgrade a restart would load half of it. */
export function runningWorkloads({ release, objects }: AnyObservation): LiveObject[] {
  if (release.newest.status !== 'deployed') return [];
  return objects.filter(({ ref, live }) => {
    if (!live || !['Deployment', 'StatefulSet', 'DaemonSet'].some((kind) => isKind(ref, kind, 'apps'))) return false;
    const { all, updated } = podCounts(live);
    return all > 0 && !statusLags(live) && (updated >= all || podsHeldBack(live) > 0);
  });
}

function ownConfig({ objects }: AnyObservation, workload: LiveObject, use: ConfigUse): LiveObject | undefined {
  return objects.find(({ ref }) => isUsed(ref, workload, use));
}

function isUsed(ref: LiveObject['ref'], workload: LiveObject, { kind, name }: ConfigUse): boolean {
  return ref.name === name && isKind(ref, kind) && ref.namespace === workload.ref.namespace;
}
