import { yieldToEventLoop } from '../../base/event-loop.js';
import type { ManifestObject } from './documents.js';
import { diffFields, type FieldChange } from './field-diff.js';
import { isObject, type JsonObject, type Value } from './json.js';
import { identityOf } from './object-ref.js';
import { alignSecretData } from './secret-data.js';

export interface ObjectChange {
  change: 'changed' | 'added' | 'removed' | 'renamed';
  before?: ManifestObject;
  after?: ManifestObject;
  /** Empty when the object is added or removed. Not masked. */
  fields: FieldChange[];
}

const RENAME_SIMILARITY = 0.6;
const MOST_RENAME_COMPARISONS = 40_000;

/** The objects that differ between two manifests of a release whose namespace is `home`. */
export async function diffObjects(
  before: readonly ManifestObject[],
  after: readonly ManifestObject[],
  home: string,
): Promise<ObjectChange[]> {
  const olds = new Map(before.map((object) => [identityOf(object.ref, home), object]));
  const news = new Map(after.map((object) => [identityOf(object.ref, home), object]));
  const changes: ObjectChange[] = [];
  for (const [identity, object] of news) {
    await yieldToEventLoop();
    const old = olds.get(identity);
    olds.delete(identity);
    const fields = old ? diffBodies(old, object) : [];
    if (!old || fields.length > 0)
      changes.push({ change: old ? 'changed' : 'added', before: old, after: object, fields });
  }
  return [
    ...changes,
    ...[...olds.values()].map((old): ObjectChange => ({ change: 'removed', before: old, fields: [] })),
  ];
}

/** Joins each removed object with an added one of its kind that is mostly the same. */
export async function detectRenames(changes: readonly ObjectChange[]): Promise<ObjectChange[]> {
  const added = changes.filter(({ change }) => change === 'added');
  const removed = changes.filter(({ change }) => change === 'removed');
  if (added.length * removed.length > MOST_RENAME_COMPARISONS) return [...changes];
  const contents = new Map(
    [...added, ...removed].map((change) => [change, contentOf((change.after ?? change.before)!)]),
  );
  const candidates: { old: ObjectChange; fresh: ObjectChange; score: number }[] = [];
  for (const old of removed) {
    await yieldToEventLoop();
    for (const fresh of added.filter(({ after }) => after!.ref.kind === old.before!.ref.kind)) {
      candidates.push({ old, fresh, score: similarity(contents.get(old)!, contents.get(fresh)!) });
    }
  }
  const joined = new Map<ObjectChange, ObjectChange[]>();
  for (const { old, fresh, score } of candidates.sort((a, b) => b.score - a.score)) {
    if (score < RENAME_SIMILARITY || joined.has(old) || joined.has(fresh)) continue;
    const fields = diffFields(...alignSecretData(old.before!.body, fresh.after!.body));
    joined.set(old, []).set(fresh, [{ change: 'renamed', before: old.before, after: fresh.after, fields }]);
  }
  return changes.flatMap((change) => joined.get(change) ?? [change]);
}

function diffBodies(before: ManifestObject, after: ManifestObject): FieldChange[] {
  if (before.document.text === after.document.text && before.within.length === 0) return [];
  // Naming the release's own namespace, or leaving it out, is the same object.
  const fields = diffFields(...alignSecretData(before.body, after.body));
  return fields.filter(({ path }) => path[0] !== 'metadata' || path[1] !== 'namespace');
}

function contentOf({ body, ref }: ManifestObject): Set<string> {
  const { apiVersion, kind, metadata, ...content }: JsonObject = body;
  const leaves = (value: Value, at: string): string[] =>
    isObject(value) || Array.isArray(value)
      ? Object.entries(value).flatMap(([key, item]) => leaves(item, `${at}.${key}`))
      : [`${at}=${value === ref.name ? '(own name)' : String(value)}`];
  return new Set(leaves(content, ''));
}

function similarity(left: Set<string>, right: Set<string>): number {
  // A ServiceAccount is often nothing but its name.
  if (left.size + right.size === 0) return RENAME_SIMILARITY;
  return [...left].filter((leaf) => right.has(leaf)).length / Math.max(left.size, right.size);
}
