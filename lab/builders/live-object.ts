import { groupBy } from '../../src/base/collections.js';
import { managerEntry } from '../../src/model/field-ownership/new-manager.js';
import { managedFieldsAfter } from '../../src/model/field-ownership/ownership-change.js';
import type { ManifestObject } from '../../src/model/manifest/documents.js';
import { parsePath, type Path } from '../../src/model/manifest/field-path.js';
import { covers, setField } from '../../src/model/manifest/fields.js';
import { child, isObject, type Json, type JsonObject, objectAt, type Value } from '../../src/model/manifest/json.js';
import { refOf } from '../../src/model/manifest/object-ref.js';
import { withStoredData } from '../../src/model/manifest/secret-data.js';
import { type ReleaseName, withOwnershipMarks } from '../../src/model/release/marks.js';
import type { Shape } from '../../src/model/schema/shape.js';
import type { LiveObject } from '../../src/sources/helm/live-objects.js';
import { shapeOf } from './shapes.js';

/** A change to a live object that someone made after Helm had written it. */
export interface Edit {
  /** `Kind/name`. */
  object: string;
  field: string;
  /** Left out, the field is removed. */
  value?: Json;
  /** The field manager. Default: kubectl-edit. */
  by?: string;
}

export const WRITTEN_AT = new Date('2026-03-01T12:00:00Z');
const EDITED_AT = new Date('2026-03-01T15:30:00Z');

/** The object as Helm would have written it and `edits` then changed it, with the managedFields that result. */
export function buildLive(
  body: JsonObject,
  release: ReleaseName,
  applyMethod: 'ssa' | 'csa',
  edits: readonly Edit[] = [],
): JsonObject {
  const ref = refOf(body);
  const written = withOwnershipMarks(withStoredData(body), release);
  const own = edits
    .filter(({ object }) => object === `${ref.kind}/${ref.name}`)
    .map(({ field, ...edit }) => ({ ...edit, path: parsePath(field) }));
  const live = own.reduce(setField, written);

  const { apiVersion, kind, ...content } = setField(live, { path: ['metadata', 'name'] });
  const owners = groupBy(leavesOf(content, shapeOf(ref)), ({ path }) => {
    const edit = own.findLast((each) => covers(each.path, path, live));
    return edit ? (edit.by ?? 'kubectl-edit') : 'helm';
  });
  const after = [...owners].map(([manager, leaves]) => ({
    entry:
      manager === 'helm'
        ? managerEntry(manager, applyMethod === 'ssa' ? 'Apply' : 'Update', ref, WRITTEN_AT)
        : managerEntry(manager, 'Update', ref, EDITED_AT),
    members: leaves.map(({ keys }) => JSON.stringify(keys)),
  }));
  const metadata = {
    ...objectAt(live, 'metadata'),
    namespace: ref.namespace ?? release.namespace,
    uid: `uid-${ref.name}`,
    creationTimestamp: WRITTEN_AT.toISOString(),
    managedFields: managedFieldsAfter({}, { before: after, after }),
  };
  return { ...live, metadata };
}

/** A recorded object beside its live one, as a read of the cluster gives them. */
export function toLiveObject(recorded: ManifestObject, live: JsonObject | undefined, home: string): LiveObject {
  const ref = { ...recorded.ref, namespace: recorded.ref.namespace ?? home };
  return { recorded, ref, shape: shapeOf(ref), live };
}

/** The fields that have an owner, each by its path and by its keys in `fieldsV1`. */
function leavesOf(value: Value, shape: Shape, path: Path = [], keys: string[] = []): { path: Path; keys: string[] }[] {
  const [listKey] = shape.listKeys ?? [];
  if (Array.isArray(value) && listKey) {
    return value.flatMap((item) => {
      const id = child(item, listKey);
      const [itemPath, itemKeys] = [
        [...path, { [listKey]: String(id) }],
        [...keys, `k:${JSON.stringify({ [listKey]: id })}`],
      ];
      return [{ path: itemPath, keys: itemKeys }, ...leavesOf(item, shape.item, itemPath, itemKeys)];
    });
  }
  if (!isObject(value) || shape.isAtomicMap) return value === undefined ? [] : [{ path, keys }];
  return Object.entries(value).flatMap(([key, inner]) =>
    leavesOf(inner, shape.field(key), [...path, key], [...keys, `f:${key}`]),
  );
}
