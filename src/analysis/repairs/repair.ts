import { listOf } from '../../base/words.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { diffFields } from '../../model/manifest/field-diff.js';
import { formatPath, lastKey, type Path } from '../../model/manifest/field-path.js';
import { covers, getField } from '../../model/manifest/fields.js';
import { isBlank, type Json, type JsonObject, same, type Value } from '../../model/manifest/json.js';
import { identityOf, objectIn, type ObjectRef } from '../../model/manifest/object-ref.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import type { ParsedRevision } from '../../sources/helm/revision.js';
import { nameObject } from '../drift/drift-report.js';
import type { AnyScan } from '../drift/scan.js';

/** One field, as the server stores it, that differs from what the source renders. An empty path is the whole object. */
export interface RepairedField {
  object: ObjectRef;
  path: Path;
  /** What the source renders. */
  before?: Json;
  after?: Json;
}

/** What one run has made differ from the release's source. Not masked. */
export interface Repair {
  run: { id: string; runbook: string; at: number };
  fields: RepairedField[];
  /** The revision that holds it. Without one, it is in the live objects alone. */
  revision?: number;
  /** For a rollback: the deploy whose chart and values it went back to. */
  returnsTo?: ParsedRevision;
}

/** What a later state of a field makes of a fix. `replaced`: the field has neither the old nor the fixed value. */
export type Fate = 'kept' | 'undone' | 'replaced';

export function fieldsBetween(
  before: readonly ManifestObject[],
  after: readonly ManifestObject[],
  home: string,
): RepairedField[] {
  const [olds, news] = [before, after].map(
    (objects) => new Map(objects.map((object) => [identityOf(object.ref, home), object])),
  );
  return [...new Map([...olds!, ...news!])].flatMap(([identity, { ref: object }]): RepairedField[] => {
    const [was, is] = [olds!, news!]
      .map((side) => side.get(identity)?.body)
      .map((body) => body && withStoredData(body));
    if (!was || !is) return [{ object, path: [], before: was, after: is }];
    return diffFields(was, is).map(({ change, ...field }) => ({ object, ...field }));
  });
}

export function bodyIn(objects: readonly ManifestObject[], ref: ObjectRef, home: string): JsonObject | undefined {
  const body = objectIn(objects, ref, home)?.body;
  return body && withStoredData(body);
}

export function overlap(a: Pick<RepairedField, 'object' | 'path'>, b: typeof a, home: string): boolean {
  return (
    identityOf(a.object, home) === identityOf(b.object, home) && (covers(a.path, b.path) || covers(b.path, a.path))
  );
}

/** `body` is the field's object as it is later, or undefined if that is gone. */
export function fateOf({ path, before, after }: RepairedField, body: JsonObject | undefined): Fate {
  if (path.length === 0) return !body === !after ? 'kept' : 'undone';
  if (!body) return 'replaced';
  const now = getField(body, path);
  if (isAlike(now, after)) return 'kept';
  if (isAlike(now, before) || isBlank(now)) return 'undone';
  // The source may change other items of the same list, or other lines of the same file.
  const [old, fixed, later] = [before, after, now].map(partsOf);
  if (!old || !fixed || !later) return 'replaced';
  const among = (parts: Json[]) => (part: Json) => parts.some((each) => same(each, part));
  const [added, removed] = [fixed.filter((part) => !among(old)(part)), old.filter((part) => !among(fixed)(part))];
  if (removed.some(among(later))) return 'undone';
  if (added.length + removed.length > 0 && added.every(among(later))) return 'kept';
  return removed.length === 0 && added.length > 0 ? 'undone' : 'replaced';
}

/** A chart may write a number as a text, and an empty value for an absent one. */
function isAlike(left: Value, right: Value): boolean {
  if (isBlank(left) || isBlank(right)) return isBlank(left) && isBlank(right);
  if (typeof left !== 'object' && typeof right !== 'object') return String(left) === String(right);
  return same(left, right);
}

function partsOf(value: Value): Json[] | undefined {
  if (Array.isArray(value)) return value;
  if (isBlank(value)) return [];
  return typeof value === 'string' && value.includes('\n') ? value.split('\n').map((line) => line.trim()) : undefined;
}

/** A restart, a stop or a bypass is meant to end, so it belongs in no source. */
export function isTemporary({ object, path, after }: RepairedField): boolean {
  const key = lastKey(path);
  return (
    key === 'kubectl.kubernetes.io/restartedAt' ||
    (key === 'replicas' && after === 0) ||
    (['paused', 'suspend'].includes(key) && after === true) ||
    (key === 'failurePolicy' && object.kind.endsWith('WebhookConfiguration'))
  );
}

type Names = Pick<AnyScan, 'release' | 'objects'>;

/** As findings name a field. */
export function nameRepaired({ object, path }: Pick<RepairedField, 'object' | 'path'>, scan: Names): string {
  return `${nameObject(object, scan)} ${formatPath(path)}`.trimEnd();
}

export function listRepaired(fields: readonly Pick<RepairedField, 'object' | 'path'>[], scan: Names): string {
  return listOf(
    fields.map((field) => nameRepaired(field, scan)),
    2,
  );
}
