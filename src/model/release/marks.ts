import { type ManagerEntry, managersOf, fieldOwnersOf } from '../field-ownership/managed-fields.js';
import { type Path, startsWith } from '../manifest/field-path.js';
import { setField } from '../manifest/fields.js';
import { type JsonObject, textAt } from '../manifest/json.js';

export const RELEASE_NAME: Path = ['metadata', 'annotations', 'meta.helm.sh/release-name'];
export const RELEASE_NAMESPACE: Path = ['metadata', 'annotations', 'meta.helm.sh/release-namespace'];
export const MANAGED_BY: Path = ['metadata', 'labels', 'app.kubernetes.io/managed-by'];

export interface ReleaseName {
  namespace: string;
  name: string;
}

const HELM_PROGRAM = /^(helm[-_v.\d]*(\.exe)?|helm-controller|helm-operator|terraform-provider-helm.*)$/i;
const INTERACTIVE_TOOL =
  /^(kubectl.*|oc|k9s|dashboard|kubernetes-dashboard|headlamp.*|(open|free)?lens|mozilla|node-fetch|curl|python-.*|openapi-generator|swagger-codegen|ansible.*|kedge|velero.*|before-first-apply)$/i;

export function isInteractiveTool(manager: string): boolean {
  return INTERACTIVE_TOOL.test(manager);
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

/**
 * Helm's entries in an object's managedFields. Helm's manager name is its program's, so a program
 * that embeds it is known by having written Helm's annotation, unless it made the object anew
 * after the release's last deploy at `deployedAt`.
 */
export function helmEntries(live: JsonObject, deployedAt: number): ManagerEntry[] {
  const entries = managersOf(live);
  const known = entries.filter(({ manager }) => HELM_PROGRAM.test(manager));
  if (known.length > 0 || Date.parse(textAt(live, 'metadata', 'creationTimestamp') ?? '') > deployedAt) return known;
  const markers = fieldOwnersOf(live, RELEASE_NAME).map(({ entry }) => entry.manager);
  return entries.filter(({ manager }) => markers.includes(manager) && !isInteractiveTool(manager));
}
