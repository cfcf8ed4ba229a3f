import type { V1Container, V1KeyToPath, V1Pod } from '@kubernetes/client-node';
import type { NodeApi } from './api.js';

interface Reference {
  kind: 'Secret' | 'ConfigMap';
  name?: string;
  keys: string[];
}

/** Why the pod's volumes cannot be mounted, in the kubelet's words. */
export async function mountError(api: NodeApi, { metadata, spec }: V1Pod): Promise<string | undefined> {
  const mounts = [...(spec!.initContainers ?? []), ...spec!.containers].flatMap((each) => each.volumeMounts ?? []);
  for (const { name, secret, configMap, projected } of spec!.volumes ?? []) {
    // The controller manager may publish a new namespace's root certificate after its first pod.
    if (name.startsWith('kube-api-access-') || !mounts.some((mount) => mount.name === name)) continue;
    const sources = projected?.sources ?? [{ configMap, secret: secret && { ...secret, name: secret.secretName } }];
    const references = sources.flatMap((each) => [
      ...required('Secret', each.secret),
      ...required('ConfigMap', each.configMap),
    ]);
    const error = await firstError(api, metadata!.namespace!, references, ({ kind }, key) =>
      kind === 'Secret'
        ? `references non-existent secret key: ${key}`
        : `configmap references non-existent config key: ${key}`,
    );
    if (error) return `MountVolume.SetUp failed for volume "${name}" : ${error}`;
  }
  return undefined;
}

/** Why the container's variables cannot be filled in, in the kubelet's words. */
export function envError(api: NodeApi, namespace: string, container: V1Container): Promise<string | undefined> {
  const references = [
    ...(container.envFrom ?? []).flatMap(({ secretRef, configMapRef }) => [
      ...required('Secret', secretRef),
      ...required('ConfigMap', configMapRef),
    ]),
    ...(container.env ?? []).flatMap(({ valueFrom }) => [
      ...required('Secret', valueFrom?.secretKeyRef),
      ...required('ConfigMap', valueFrom?.configMapKeyRef),
    ]),
  ];
  const missingKey = ({ kind, name }: Reference, key: string): string =>
    `couldn't find key ${key} in ${kind} ${namespace}/${name}`;
  return firstError(api, namespace, references, missingKey);
}

function required(
  kind: Reference['kind'],
  source?: { name?: string; optional?: boolean; key?: string; items?: V1KeyToPath[] },
): Reference[] {
  if (!source || source.optional) return [];
  return [{ kind, name: source.name, keys: source.key ? [source.key] : (source.items ?? []).map(({ key }) => key) }];
}

async function firstError(
  api: NodeApi,
  namespace: string,
  references: Reference[],
  missingKey: (reference: Reference, key: string) => string,
): Promise<string | undefined> {
  for (const reference of references) {
    const kind = reference.kind.toLowerCase();
    const path = `/api/v1/namespaces/${namespace}/${kind}s/${reference.name}`;
    const found = await api.send<{ data?: object; binaryData?: object }>('GET', path);
    if (!found) return `${kind} "${reference.name}" not found`;
    const key = reference.keys.find((each) => !(each in { ...found.data, ...found.binaryData }));
    if (key) return missingKey(reference, key);
  }
  return undefined;
}
