import { managersOf } from '../../model/field-ownership/managed-fields.js';
import { type Json, type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import type { LiveObject } from './live-objects.js';
import type { ReleaseState } from './release-state.js';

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

/** Who runs Helm for a release. */
export type Deployer =
  | { kind: 'helm' }
  | { kind: 'terraform' }
  | { kind: 'flux'; helmRelease: { namespace: string; name: string } | undefined }
  | { kind: 'operator'; owner: Owner };

export function detectDeployer(release: ReleaseState, objects: readonly LiveObject[]): Deployer {
  // Kedge's own revisions say nothing about who deploys. One that it only superseded still does.
  const record =
    release.history.findLast(({ managers }) => managers.some((each) => each !== 'kedge')) ?? release.newest;
  const lives = objects.flatMap(({ live }) => (live ? [live] : []));

  const fluxLabel = (body: JsonObject, key: string): string | undefined =>
    textAt(body, 'metadata', 'labels', `helm.toolkit.fluxcd.io/${key}`);
  const labelled = [...objects.map(({ recorded }) => recorded.body), ...lives].find((body) => fluxLabel(body, 'name'));
  if (labelled) {
    const namespace = fluxLabel(labelled, 'namespace') ?? release.namespace;
    return { kind: 'flux', helmRelease: { namespace, name: fluxLabel(labelled, 'name')! } };
  }
  if (record.managers.includes('helm-controller')) return { kind: 'flux', helmRelease: undefined };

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
    case 'operator':
      return `an operator, through ${deployer.owner.namespace}/${deployer.owner.kind}/${deployer.owner.name}`;
  }
}

/** Flux and operators treat the record as their own, and deploy over any edit of it. */
export function ownsRecord(deployer: Deployer): boolean {
  return deployer.kind === 'flux' || deployer.kind === 'operator';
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
