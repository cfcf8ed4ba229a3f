import { isObject, type Value } from '../manifest/json.js';
import type { Shape } from './shape.js';

/** A field, seen from the struct or map that holds it. */
export interface FieldInParent {
  key: string;
  parent: Shape;
}

// OpenAPI does not say which Go fields are pointers. These are the booleans and integers of the
// stable APIs that are not, so the server drops their zero value. Every newer field is a pointer.
const PLAIN_FIELDS = new Set([
  ...[
    'hostNetwork',
    'hostPID',
    'hostIPC',
    'stdin',
    'stdinOnce',
    'tty',
    'hostPort',
    'readOnly',
    'paused',
    'unschedulable',
  ],
  ...['initialDelaySeconds', 'periodSeconds', 'successThreshold', 'failureThreshold', 'Probe.timeoutSeconds'],
  ...['minReadySeconds', 'nodePort', 'healthCheckNodePort', 'publishNotReadyAddresses', 'targetPort', 'number'],
  ...['globalDefault', 'clusterScope', 'chapAuthDiscovery', 'chapAuthSession', 'sslEnabled', 'insecureSkipTLSVerify'],
  ...['AWSElasticBlockStoreVolumeSource.partition', 'GCEPersistentDiskVolumeSource.partition'],
  ...['preserveUnknownFields', 'deprecated', 'CustomResourceColumnDefinition.priority'],
]);

/** Strings for which "" is not the same as absent: it turns a default off. */
const POINTER_STRINGS = new Set(['storageClassName', 'volumeAttributesClassName']);

/** Whether the server treats this value just as it treats the field's absence. */
export function meansAbsent(value: Value, { key, parent }: FieldInParent): boolean {
  if (value === undefined || value === null) return true;
  if (Array.isArray(value)) return value.length === 0;
  if (isObject(value)) {
    const shape = parent.field(key);
    if (mattersWhenEmpty(key, shape, parent)) return false;
    return Object.keys(value).every(
      (inner) => shape.prunes(inner) || meansAbsent(value[inner], { key: inner, parent: shape }),
    );
  }
  if (value || !parent.builtIn || parent.isMap) return false;
  if (value === '') return !POINTER_STRINGS.has(key);
  if (parent.typeName.startsWith('JSONSchemaProps') || !parent.isKnown) return value === false;
  return PLAIN_FIELDS.has(key) || PLAIN_FIELDS.has(`${parent.typeName}.${key}`);
}

/** An empty selector selects everything, an empty `emptyDir` is still a volume, and custom resources use `{}` as a switch. */
function mattersWhenEmpty(key: string, shape: Shape, parent: Shape): boolean {
  if (parent.typeName === 'Volume' || parent.typeName === 'CustomResourceSubresources') return true;
  return shape.builtIn
    ? shape.typeName === 'LabelSelector'
    : !shape.isMap && !/^(metadata|labels|annotations)$/.test(key);
}
