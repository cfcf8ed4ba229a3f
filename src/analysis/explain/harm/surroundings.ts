import type { ManifestObject } from '../../../model/manifest/documents.js';
import { type JsonObject } from '../../../model/manifest/json.js';
import { groupOf, identityOf, isKind, type ObjectRef } from '../../../model/manifest/object-ref.js';
import { isKept } from '../../../model/release/marks.js';
import { isTerminating } from '../../health/workload.js';
import type { Observer } from '../observation/observer.js';
import type { Upgrade } from './upgrade.js';

/** What the cluster holds outside the deployed revision. Whatever is undefined was not read, or may not be. */
export interface Surroundings {
  /** The objects that left the release, by identity. Null for one that is gone. */
  departed: Map<string, JsonObject | null>;
  claims?: JsonObject[];
  volumes?: JsonObject[];
  ingresses?: JsonObject[];
}

type Readers = Pick<Observer, 'reader' | 'optional'>;

/** Whether an object that leaves the release is kept, or has been created again. */
export function livesOn({ ref, body }: ManifestObject, { seen, step }: Upgrade, { departed }: Surroundings): boolean {
  const live = departed.get(identityOf(ref, seen.release.namespace));
  return step && live ? !isTerminating(live) : isKept(live ?? body);
}

/** Reads what became of `refs`, which left a release in the namespace `home`. */
export async function readSurroundings(
  refs: readonly ObjectRef[],
  home: string,
  { reader, optional }: Readers,
): Promise<Surroundings> {
  const departed: Surroundings['departed'] = new Map();
  const get = async (ref: ObjectRef): Promise<void> => {
    const resource = await reader.resource({ group: groupOf(ref.apiVersion), kind: ref.kind });
    if (!resource) return void departed.set(identityOf(ref, home), null);
    const namespace = resource.namespaced ? (ref.namespace ?? home) : undefined;
    const work = reader.cluster.get({ ...resource, namespace, name: ref.name }).then((live) => live ?? null);
    const live = await optional.read(work, `get ${resource.plural}`, 'check what happened to a deleted object');
    if (live !== undefined) departed.set(identityOf(ref, home), live);
  };
  const [neighbours] = await Promise.all([readNeighbours(refs, home, { reader, optional }), ...refs.map(get)]);
  return { departed, ...neighbours };
}

/** Reads the objects that may hold the data of `refs`, or serve in their place. */
export async function readNeighbours(
  refs: readonly ObjectRef[],
  home: string,
  { reader, optional }: Readers,
): Promise<Omit<Surroundings, 'departed'>> {
  const list = async (group: string, kind: string, benefit: string): Promise<JsonObject[] | undefined> => {
    const resource = await reader.resource({ group, kind });
    return (
      resource &&
      optional.read(reader.listIn(resource, resource.namespaced ? home : ''), `list ${resource.plural}`, benefit)
    );
  };
  const hasClaim = refs.some((ref) => isKind(ref, 'PersistentVolumeClaim'));
  const hasSet = refs.some((ref) => isKind(ref, 'StatefulSet', 'apps'));
  const hasIngress = refs.some(({ kind }) => kind === 'Ingress');
  const [claims, volumes, ingresses] = await Promise.all([
    hasClaim || hasSet ? list('', 'PersistentVolumeClaim', 'say which claims still hold data') : undefined,
    hasClaim ? list('', 'PersistentVolume', "say what happened to a deleted claim's volume") : undefined,
    hasIngress ? list('networking.k8s.io', 'Ingress', 'check whether another Ingress serves a host') : undefined,
  ]);
  return { claims, volumes, ingresses };
}
