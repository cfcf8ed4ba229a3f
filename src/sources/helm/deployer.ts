import { type ManagerEntry, managersOf } from '../../model/field-ownership/managed-fields.js';
import { type Json, type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { formatLink, linkTo } from '../../model/manifest/link.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import type { Reconciler } from '../../model/release/reconciler.js';
import { type ApplicationName, ARGOCD_MANAGER, trackedBy } from '../../model/release/tracking.js';
import type { LiveObject } from './live-objects.js';
import { isRecorded, type ReleaseState } from './release-state.js';

/** The custom resource for which an operator keeps a release. */
export interface Owner {
  kind: string;
  group: string;
  name: string;
  namespace: string;
  /** Absent when ownership is stated by annotations. */
  uid?: string;
  apiVersion?: string;
}

/** Who deploys a release. With `tookOver`, it does so without this Helm record, which is therefore stale. */
export type Deployer =
  | { kind: 'helm' }
  | { kind: 'terraform' }
  | { kind: 'flux'; helmRelease: { namespace: string; name: string } | undefined; tookOver?: true }
  | { kind: 'argocd'; application: ApplicationName; tookOver?: true }
  | { kind: 'operator'; owner: Owner };

export const FLUX_MANAGER = 'helm-controller';

export function detectDeployer(release: ReleaseOutline, objects: readonly LiveObject[]): Deployer {
  const declared = release.reconciler && deployerThrough(release.reconciler);
  if (!isRecorded(release)) return declared!;
  const lives = objects.flatMap(({ live }) => (live ? [live] : []));
  return successorOf(release, objects, lives) ?? declared ?? readFromObjects(release, objects, lives);
}

function deployerThrough({ tool, object }: Reconciler): Deployer {
  const { namespace, name } = linkTo(object);
  return tool === 'Flux'
    ? { kind: 'flux', helmRelease: { namespace, name } }
    : { kind: 'argocd', application: { namespace, name } };
}

/** The controller that has written most of the objects since Helm last did. */
function successorOf(release: ReleaseState, objects: readonly LiveObject[], lives: JsonObject[]): Deployer | undefined {
  const mostlyBy = (manager: string, isMarked: (live: JsonObject) => unknown): JsonObject | undefined => {
    const isLater = (entry: ManagerEntry): boolean =>
      entry.manager === manager && Date.parse(entry.time ?? '') >= release.newest.modifiedAt;
    const written = lives.find((live) => managersOf(live).some(isLater) && isMarked(live));
    return written && lives.filter(isMarked).length * 2 > lives.length ? written : undefined;
  };
  const synced = mostlyBy(ARGOCD_MANAGER, trackedBy);
  if (synced) return { kind: 'argocd', application: trackedBy(synced)!, tookOver: true };
  if (release.reconciler || isWrittenByFlux(release, objects)) return undefined;
  // Flux keeps a record of its own in another namespace.
  const installed = mostlyBy(FLUX_MANAGER, helmReleaseIn);
  return installed && { kind: 'flux', helmRelease: helmReleaseIn(installed), tookOver: true };
}

/** helm-controller puts its labels in the manifest. */
export function isWrittenByFlux({ newest }: ReleaseState, objects: readonly Pick<LiveObject, 'recorded'>[]): boolean {
  return newest.managers.includes(FLUX_MANAGER) || objects.some(({ recorded }) => helmReleaseIn(recorded.body));
}

function helmReleaseIn(body: JsonObject, home: string = ''): { namespace: string; name: string } | undefined {
  const label = (key: string): string | undefined =>
    textAt(body, 'metadata', 'labels', `helm.toolkit.fluxcd.io/${key}`);
  const name = label('name');
  return name ? { namespace: label('namespace') ?? home, name } : undefined;
}

function readFromObjects(release: ReleaseState, objects: readonly LiveObject[], lives: JsonObject[]): Deployer {
  // Kedge's own revisions say nothing about who deploys. One that it only superseded still does.
  const record =
    release.history.findLast(({ managers }) => managers.some((each) => each !== 'kedge')) ?? release.newest;

  // A stray label on one live object does not make the release Flux's.
  const marked = lives.filter((live) => helmReleaseIn(live));
  const labelled = [
    ...objects.map(({ recorded }) => recorded.body),
    ...(marked.length * 2 >= lives.length ? marked : []),
  ].find((body) => helmReleaseIn(body));
  if (labelled) return { kind: 'flux', helmRelease: helmReleaseIn(labelled, release.storageNamespace) };
  if (record.managers.includes(FLUX_MANAGER)) return { kind: 'flux', helmRelease: undefined };

  const bodies = objects.map(({ live, recorded }) => live ?? recorded.body);
  const owner = fromReferences(record.ownerReferences, release.namespace)[0] ?? commonOwner(bodies, release.namespace);
  if (owner) return { kind: 'operator', owner };

  // Terraform's Kubernetes provider may write to an object of a release that it does not deploy.
  const isTerraforms =
    record.managers.some((manager) => /^terraform/i.test(manager)) ||
    lives.flatMap(managersOf).some(({ manager }) => /^terraform-provider-helm/i.test(manager));
  return { kind: isTerraforms ? 'terraform' : 'helm' };
}

export function describeDeployer(deployer: Deployer): string {
  switch (deployer.kind) {
    case 'helm':
      return 'Helm, run by a person or a pipeline';
    case 'terraform':
      return 'Terraform';
    case 'flux':
      return deployer.helmRelease
        ? `Flux, through ${deployer.helmRelease.namespace}/HelmRelease/${deployer.helmRelease.name}`
        : 'Flux';
    case 'argocd':
      return `Argo CD, through ${formatLink({ group: '', kind: 'Application', name: deployer.application.name, namespace: deployer.application.namespace ?? '' })}`;
    case 'operator':
      return `an operator, through ${deployer.owner.namespace}/${deployer.owner.kind}/${deployer.owner.name}`;
  }
}

/** A controller deploys over any edit of the record. */
export function ownsRecord({ kind }: Deployer): boolean {
  return kind === 'flux' || kind === 'argocd' || kind === 'operator';
}

export function hasTakenOver(deployer: Deployer): boolean {
  return 'tookOver' in deployer;
}

/** Where a change of the release must be made to last, after "in". */
export function sourceOfTruth({ kind }: Deployer): string {
  if (kind === 'argocd') return 'Git';
  return kind === 'flux' ? 'the HelmRelease or its source, in Git' : 'that resource';
}

/** An operator owns all of a release. One Secret that a controller adopted does not make it so. */
function commonOwner(objects: JsonObject[], home: string): Owner | undefined {
  const owned = objects.map((object) => resourceOwnersOf(object, home));
  const owns = (owner: Owner) => (owners: Owner[]) =>
    owners.some(({ kind, name }) => kind === owner.kind && name === owner.name);
  return owned.flat().find((owner) => owned.filter(owns(owner)).length * 2 > owned.length);
}

/** The custom resources that own an object, by reference or by Operator SDK's annotations. */
export function resourceOwnersOf(live: JsonObject, home: string): Owner[] {
  const annotation = (key: string): string => textAt(live, 'metadata', 'annotations', `operator-sdk/${key}`) ?? '';
  const [name, namespace = home] = annotation('primary-resource').split('/').reverse();
  const [kind = '', ...group] = annotation('primary-resource-type').split('.');
  const referenced = fromReferences(
    listAt(live, 'metadata', 'ownerReferences'),
    textAt(live, 'metadata', 'namespace') ?? home,
  );
  return name && kind ? [...referenced, { kind, group: group.join('.'), name, namespace }] : referenced;
}

function fromReferences(references: Json[], namespace: string): Owner[] {
  return references.flatMap((reference) => {
    const [apiVersion = '', kind = '', name = '', uid] = ['apiVersion', 'kind', 'name', 'uid'].map((key) =>
      textAt(reference, key),
    );
    const group = apiVersion.split('/')[0]!;
    // Built-in groups without a dot, such as apps, are never an operator's.
    return group.includes('.') ? [{ kind, group, name, namespace, uid, apiVersion }] : [];
  });
}
