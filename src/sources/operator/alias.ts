import { isBlank, type JsonObject, listAt, objectAt, same, textAt } from '../../model/manifest/json.js';
import { refOf } from '../../model/manifest/object-ref.js';

export const RENAME_WARNING =
  'Do not rename the release or its objects: with fullnameOverride Helm deletes the old ones, volume claims included, and uninstalling an old name can delete what the new one uses.';

/** A chart cuts long names short, and the suffix with them. */
const RECOGNISABLE = 8;

/** What decides how traffic inside the cluster reaches the pods. */
const ROUTING = [
  'selector',
  'publishNotReadyAddresses',
  'sessionAffinity',
  'sessionAffinityConfig',
  'internalTrafficPolicy',
  'trafficDistribution',
  'ipFamilyPolicy',
  'ipFamilies',
];

/** `name` without the generated suffix. Undefined if it does not have it. */
export function withoutSuffix(name: string, suffix: string): string | undefined {
  const stable = name.replace(new RegExp(`-${suffix.slice(0, RECOGNISABLE)}[\\da-z]*`), '');
  return stable === name ? undefined : stable;
}

export function isServiceName(name: string): boolean {
  return /^[a-z]([a-z\d-]{0,61}[a-z\d])?$/.test(name);
}

export function selectsPods(service: JsonObject): boolean {
  return !isBlank(objectAt(service, 'spec', 'selector')) && textAt(service, 'spec', 'type') !== 'ExternalName';
}

export function isHeadless(service: JsonObject): boolean {
  return textAt(service, 'spec', 'clusterIP') === 'None';
}

/** Whether `other` leads to the same pods as `service`, whoever made it. */
export function leadsTo(other: JsonObject, service: JsonObject): boolean {
  const { name, namespace } = refOf(service);
  if (`${textAt(other, 'spec', 'externalName')}.`.startsWith(`${name}.${namespace}.`)) return true;
  const targets = (each: JsonObject): unknown[] =>
    listAt(each, 'spec', 'ports').map((port) => (port as JsonObject).targetPort);
  return (
    selectsPods(other) &&
    same(objectAt(other, 'spec', 'selector'), objectAt(service, 'spec', 'selector')) &&
    (targets(service).length === 0 || targets(service).some((port) => targets(other).includes(port)))
  );
}

/**
 * A second way in to the pods of `service`, from inside the cluster only. It takes none of the
 * labels and annotations, on which Helm, monitors and load balancer controllers would act.
 */
export function aliasOf(service: JsonObject, name: string, owner: JsonObject): JsonObject {
  const spec = objectAt(service, 'spec');
  const { apiVersion, kind, name: ownerName } = refOf(owner);
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: {
      name,
      labels: { 'app.kubernetes.io/managed-by': 'kedge' },
      ownerReferences: [{ apiVersion, kind, name: ownerName, uid: textAt(owner, 'metadata', 'uid') }],
    },
    spec: {
      type: 'ClusterIP',
      ...(isHeadless(service) && { clusterIP: 'None' }),
      ...Object.fromEntries(Object.entries(spec).filter(([key]) => ROUTING.includes(key))),
      ...(spec.ports && { ports: (spec.ports as JsonObject[]).map(({ nodePort, ...port }) => port) }),
    },
  };
}
