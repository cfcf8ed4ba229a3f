import { child, dig, type JsonObject, listAt, objectAt, textAt, type Value } from '../../model/manifest/json.js';
import { everyContainer } from './containers.js';

export const neededKinds = {
  ServiceAccount: 'v1',
  Secret: 'v1',
  ConfigMap: 'v1',
  PersistentVolumeClaim: 'v1',
  PriorityClass: 'scheduling.k8s.io/v1',
  RuntimeClass: 'node.k8s.io/v1',
} as const;

/** An object, or one key of it, without which a pod does not start. */
export interface Need {
  kind: keyof typeof neededKinds;
  name: string;
  key?: string;
  /** Where the pod names it. */
  place: string;
}

/** Kubernetes puts these into every namespace. */
const ALWAYS_THERE = ['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt', 'ConfigMap/openshift-service-ca.crt'];

/** `ownVolumes` are those that a StatefulSet's claim templates replace. A pod starts without its imagePullSecrets. */
export function needsOf(pod: JsonObject, ownVolumes: readonly string[] = []): Need[] {
  const containers = everyContainer(pod);
  const setting = (kind: Need['kind'], field: string): Need[] => {
    const name = textAt(pod, 'spec', field);
    return name ? [{ kind, name, place: field }] : [];
  };
  const mounted = containers.flatMap((each) => listAt(each, 'volumeMounts').map((mount) => child(mount, 'name')));
  const volumes = listAt(pod, 'spec', 'volumes').filter((volume) => !ownVolumes.includes(textAt(volume, 'name')!));
  return [
    ...setting('ServiceAccount', textAt(pod, 'spec', 'serviceAccountName') ? 'serviceAccountName' : 'serviceAccount'),
    ...setting('PriorityClass', 'priorityClassName'),
    ...setting('RuntimeClass', 'runtimeClassName'),
    ...containers.flatMap(environmentNeeds),
    ...volumes.flatMap((volume) => {
      const place = `volume ${textAt(volume, 'name')}`;
      const claim = required('PersistentVolumeClaim', child(volume, 'persistentVolumeClaim'), place);
      // The scheduler waits for every claim, but the kubelet sets up only the volumes that are mounted.
      if (!mounted.includes(child(volume, 'name'))) return claim;
      const sources = [volume, ...listAt(volume, 'projected', 'sources')];
      return [
        ...claim,
        ...sources.flatMap((source) => [
          ...required('Secret', child(source, 'secret'), place),
          ...required('ConfigMap', child(source, 'configMap'), place),
        ]),
      ];
    }),
  ].filter(({ kind, name }) => !ALWAYS_THERE.includes(`${kind}/${name}`));
}

export function dataKeysOf(object: JsonObject): string[] {
  return ['data', 'stringData', 'binaryData'].flatMap((part) => Object.keys(objectAt(object, part)));
}

function environmentNeeds(container: JsonObject): Need[] {
  const of = `of container ${textAt(container, 'name')}`;
  return [
    ...listAt(container, 'env').flatMap((variable) => {
      const place = `variable ${textAt(variable, 'name')} ${of}`;
      return [
        ...required('Secret', dig(variable, 'valueFrom', 'secretKeyRef'), place),
        ...required('ConfigMap', dig(variable, 'valueFrom', 'configMapKeyRef'), place),
      ];
    }),
    ...listAt(container, 'envFrom').flatMap((source) => [
      ...required('Secret', child(source, 'secretRef'), `envFrom ${of}`),
      ...required('ConfigMap', child(source, 'configMapRef'), `envFrom ${of}`),
    ]),
  ];
}

function required(kind: Need['kind'], reference: Value, place: string): Need[] {
  const name = textAt(reference, 'name') ?? textAt(reference, 'secretName') ?? textAt(reference, 'claimName');
  if (!name || child(reference, 'optional') === true) return [];
  const keys = [reference, ...listAt(reference, 'items')].flatMap((each) => textAt(each, 'key') ?? []);
  return keys.length > 0 ? keys.map((key) => ({ kind, name, key, place })) : [{ kind, name, place }];
}
