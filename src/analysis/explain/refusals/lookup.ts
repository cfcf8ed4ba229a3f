import { remember } from '../../../base/collections.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { groupOf } from '../../../model/manifest/object-ref.js';
import type { Cluster } from '../../../platform/kube/cluster.js';
import type { Resource } from '../../../platform/kube/discovery.js';
import type { OptionalReads } from '../../../platform/kube/optional-reads.js';

const API_VERSIONS = {
  ClusterRole: 'rbac.authorization.k8s.io/v1',
  ClusterRoleBinding: 'rbac.authorization.k8s.io/v1',
  ConfigMap: 'v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  EndpointSlice: 'discovery.k8s.io/v1',
  Ingress: 'networking.k8s.io/v1',
  LimitRange: 'v1',
  MutatingWebhookConfiguration: 'admissionregistration.k8s.io/v1',
  Namespace: 'v1',
  PersistentVolumeClaim: 'v1',
  Pod: 'v1',
  PriorityClass: 'scheduling.k8s.io/v1',
  ResourceQuota: 'v1',
  Role: 'rbac.authorization.k8s.io/v1',
  RoleBinding: 'rbac.authorization.k8s.io/v1',
  RuntimeClass: 'node.k8s.io/v1',
  Secret: 'v1',
  Service: 'v1',
  ServiceAccount: 'v1',
  StorageClass: 'storage.k8s.io/v1',
  ValidatingAdmissionPolicy: 'admissionregistration.k8s.io/v1',
  ValidatingAdmissionPolicyBinding: 'admissionregistration.k8s.io/v1',
  ValidatingWebhookConfiguration: 'admissionregistration.k8s.io/v1',
};

export type LookupKind = keyof typeof API_VERSIONS;

/** Reads what may stand in a write's way. Every read is optional: undefined means that it is forbidden. */
export interface Lookup {
  /** Null when there is no such object. */
  get(kind: LookupKind, name: string, namespace?: string): Promise<JsonObject | null | undefined>;
  list(kind: LookupKind, namespace?: string): Promise<JsonObject[] | undefined>;
  /** The name that the CRD of a served kind has. */
  crdNameOf(kind: { apiVersion: string; kind: string }): Promise<string | undefined>;
  /** False when a list of every namespace leaves some out, and so proves no absence. */
  seesEveryNamespace: boolean;
}

const BENEFIT = 'say why a write was refused';

const lookups = new WeakMap<OptionalReads, Lookup>();

/** One for each command, so that a webhook which stops a hundred releases is read once. */
export function clusterLookup(cluster: Cluster, optional: OptionalReads): Lookup {
  return remember(lookups, optional, () => {
    const objects = new Map<string, ReturnType<Lookup['get']>>();
    const lists = new Map<string, ReturnType<Lookup['list']>>();
    const read = async <T>(
      verb: string,
      kind: LookupKind,
      unserved: T,
      work: (resource: Resource) => Promise<T>,
    ): Promise<T | undefined> => {
      const resource = await cluster.discovery.resource(API_VERSIONS[kind], kind);
      if (!resource) return unserved;
      const what = [resource.plural, groupOf(resource.apiVersion)].filter(Boolean).join('.');
      return optional.read(work(resource), `${verb} ${what}`, BENEFIT);
    };
    return {
      seesEveryNamespace: cluster.access.namespaces?.includes('*') ?? true,
      async crdNameOf({ apiVersion, kind }) {
        const resource = await cluster.discovery.resource(apiVersion, kind);
        return resource && `${resource.plural}.${groupOf(apiVersion)}`;
      },
      get: (kind, name, namespace) =>
        remember(objects, `${kind}/${namespace}/${name}`, () =>
          read('get', kind, null, async (resource) => (await cluster.get({ ...resource, name, namespace })) ?? null),
        ),
      list: (kind, namespace) =>
        remember(lists, `${kind}/${namespace}`, () =>
          read('list', kind, [], (resource) =>
            cluster.list(resource, { namespace, metadataOnly: kind === 'Secret' || kind === 'ConfigMap' }),
          ),
        ),
    };
  });
}

/** Evidence for a read that was forbidden. */
export function couldNotRead(what: string): { evidence: string[] } {
  return { evidence: [`Kedge may not read ${what}, so it cannot tell whether this still blocks the deploy.`] };
}
