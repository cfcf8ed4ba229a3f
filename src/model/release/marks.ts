import { type Path, startsWith } from '../manifest/field-path.js';
import { getField, setField } from '../manifest/fields.js';
import { type JsonObject, textAt } from '../manifest/json.js';

export const RELEASE_NAME: Path = ['metadata', 'annotations', 'meta.helm.sh/release-name'];
const RELEASE_NAMESPACE: Path = ['metadata', 'annotations', 'meta.helm.sh/release-namespace'];
const MANAGED_BY: Path = ['metadata', 'labels', 'app.kubernetes.io/managed-by'];

export interface ReleaseName {
  /** Where its objects go. */
  namespace: string;
  name: string;
  /** Where its records lie, if Flux keeps them apart. */
  storageNamespace?: string;
}

/** The three keys that Helm adds to every object and keeps out of the stored manifest. */
export function ownershipMarks(release: ReleaseName): { path: Path; value: string }[] {
  return [
    { path: RELEASE_NAME, value: release.name },
    { path: RELEASE_NAMESPACE, value: release.namespace },
    { path: MANAGED_BY, value: 'Helm' },
  ];
}

/** What Helm writes at `path`, if that is one of its marks. */
export function markAt(path: Path, release: ReleaseName): string | undefined {
  return ownershipMarks(release).find((mark) => startsWith(path, mark.path))?.value;
}

export function withOwnershipMarks(body: JsonObject, release: ReleaseName): JsonObject {
  return ownershipMarks(release).reduce(setField, body);
}

/** Whether Helm leaves the object where it would delete it. */
export function isKept(body: JsonObject | undefined): boolean {
  return textAt(body, 'metadata', 'annotations', 'helm.sh/resource-policy')?.trim().toLowerCase() === 'keep';
}

/** The release that a live object says it belongs to. */
export function releaseOf(live: JsonObject): ReleaseName | undefined {
  const [name, namespace] = [RELEASE_NAME, RELEASE_NAMESPACE].map((path) => textAt(live, ...(path as string[])));
  return name ? { name, namespace: namespace ?? '' } : undefined;
}

export function isSameRelease(left: ReleaseName, right: ReleaseName): boolean {
  return left.name === right.name && left.namespace === right.namespace;
}

/** Helm takes an existing object into a release only when none is lacking. */
export function lackingMarks(live: JsonObject, release: ReleaseName): ReturnType<typeof ownershipMarks> {
  return ownershipMarks(release).filter(({ path, value }) => getField(live, path) !== value);
}

/** The release that the object's marks name, if that is another one. */
export function otherOwner(live: JsonObject, release: ReleaseName): ReleaseName | undefined {
  const named = releaseOf(live);
  const owner = named && { name: named.name, namespace: named.namespace || release.namespace };
  return owner && !isSameRelease(owner, release) ? owner : undefined;
}
