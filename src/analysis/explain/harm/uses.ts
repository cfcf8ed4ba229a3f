import type { ManifestObject } from '../../../model/manifest/documents.js';
import { child, isObject, textAt, type Value } from '../../../model/manifest/json.js';
import { groupOf, type ObjectRef } from '../../../model/manifest/object-ref.js';

/** An object's need of another one in its namespace. */
interface Use {
  kind: string;
  name: string;
  /** The key of a Secret or ConfigMap, if it takes only one. */
  key?: string;
}

/** By the key that holds a reference: the kind that it names, and the keys that may hold the name. */
const REFERENCES = new Map<string, [string, ...string[]]>([
  ['secretKeyRef', ['Secret', 'name']],
  ['secretRef', ['Secret', 'name']],
  ['secret', ['Secret', 'secretName', 'name']],
  ['imagePullSecrets', ['Secret', 'name']],
  ['tls', ['Secret', 'secretName']],
  ['configMapKeyRef', ['ConfigMap', 'name']],
  ['configMapRef', ['ConfigMap', 'name']],
  ['configMap', ['ConfigMap', 'name']],
  ['persistentVolumeClaim', ['PersistentVolumeClaim', 'claimName']],
  ['spec', ['ServiceAccount', 'serviceAccountName']],
  ['service', ['Service', 'name']],
  ['backendRefs', ['Service', 'name']],
]);

/** The objects that cannot work without `ref`, or without that `key` of it. */
export function usersOf(
  ref: ObjectRef,
  objects: readonly ManifestObject[],
  home: string,
  key?: string,
): ManifestObject[] {
  if (groupOf(ref.apiVersion) !== '') return [];
  return objects.filter(
    (object) =>
      (object.ref.namespace ?? home) === (ref.namespace ?? home) &&
      object.document.text.includes(ref.name) &&
      usesIn(object.body, '').some(
        (use) => use.kind === ref.kind && use.name === ref.name && (!key || (use.key ?? key) === key),
      ),
  );
}

function usesIn(value: Value, key: string): Use[] {
  if (Array.isArray(value)) return value.flatMap((item) => usesIn(item, key));
  if (!isObject(value) || key === 'openAPIV3Schema') return [];
  const [kind, ...nameKeys] = REFERENCES.get(key) ?? [];
  const name = nameKeys.map((each) => textAt(value, each)).find(Boolean);
  const own = kind && name && child(value, 'optional') !== true ? [{ kind, name, key: textAt(value, 'key') }] : [];
  return [...own, ...Object.entries(value).flatMap(([inner, item]) => usesIn(item, inner))];
}
