import type { ManifestObject } from '../../../model/manifest/documents.js';
import { dig, type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';
import { isKind } from '../../../model/manifest/object-ref.js';
import { podTemplateOf } from '../../health/workload.js';

/** A place where a workload keeps files. */
export interface DataStore {
  workload: ManifestObject;
  volume: string;
  /** The claim's name, `data-db-*` for those of a StatefulSet, or undefined for an emptyDir. */
  claim: string | undefined;
  /** Each mount, as the container's name and the path, and again as its image and the path. */
  mounts: string[];
}

export function storesOf(objects: readonly ManifestObject[]): DataStore[] {
  return objects.flatMap((workload) => {
    const pod = podTemplateOf(workload.body).spec;
    if (!pod || isKind(workload.ref, 'Job', 'batch')) return [];
    const store = (volume: string = '', claim?: string): DataStore => ({
      workload,
      volume,
      claim,
      mounts: listAt(pod, 'containers').flatMap((container) => {
        const owners = [textAt(container, 'name'), textAt(container, 'image')?.replace(/[:@][^/]*$/, '')];
        return listAt(container, 'volumeMounts')
          .filter((mount) => textAt(mount, 'name') === volume)
          .flatMap((mount) => owners.map((owner) => `${owner} ${textAt(mount, 'mountPath')}`));
      }),
    });
    return [
      ...listAt(pod, 'volumes').flatMap((volume) => {
        const claim = textAt(volume, 'persistentVolumeClaim', 'claimName');
        return claim || dig(volume, 'emptyDir') !== undefined ? [store(textAt(volume, 'name'), claim)] : [];
      }),
      ...listAt(workload.body, 'spec', 'volumeClaimTemplates').map((template) => {
        const name = textAt(template, 'metadata', 'name');
        return store(name, `${name}-${workload.ref.name}-*`);
      }),
    ];
  });
}

/** What `stores` have in the place of `old`: the same volume of the same workload, or else the same mount. */
export function successorOf(old: DataStore, stores: readonly DataStore[]): DataStore | undefined {
  const isSameWorkload = ({ workload }: DataStore): boolean => workload.ref.name === old.workload.ref.name;
  const sameMount = stores.filter(({ mounts }) => mounts.some((mount) => old.mounts.includes(mount)));
  return (
    stores.find((each) => isSameWorkload(each) && each.volume === old.volume) ??
    sameMount.find(isSameWorkload) ??
    sameMount[0]
  );
}

/** Whether `name` is the claim, or one of the StatefulSet's claims, that `claim` stands for. */
export function isClaimOf(claim: string, name: string): boolean {
  return claim === name || claim === name.replace(/-\d+$/, '-*');
}

/** Whether a new claim starts with data: from a named volume, a snapshot or another claim. */
export function isPrefilled(claim: JsonObject | undefined): boolean {
  return ['volumeName', 'dataSource', 'dataSourceRef'].some((key) => dig(claim, 'spec', key));
}
