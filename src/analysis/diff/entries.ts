import { hookEvents } from '../../model/manifest/documents.js';
import type { ChangeKind, FieldChange } from '../../model/manifest/field-diff.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { isBlank, type Json, type Value } from '../../model/manifest/json.js';
import type { ObjectChange } from '../../model/manifest/object-diff.js';
import { formatObject, type ObjectRef } from '../../model/manifest/object-ref.js';
import { alignSecretData } from '../../model/manifest/secret-data.js';
import { formatValue } from '../../model/manifest/show.js';
import { unifiedDiff } from '../../model/manifest/unified-diff.js';
import type { Masker } from '../../model/masking/masker.js';
import { harmOfDropping } from './load-bearing.js';

/** One field's change as it leaves Kedge: masked, and plain data. An absent side is null. */
export interface FieldEntry {
  path: string;
  change: ChangeKind;
  before: Json;
  after: Json;
  /** What follows, when the field is gone and that hurts. */
  impact?: string;
}

export interface ObjectEntry {
  /** As commands take it. */
  object: string;
  apiVersion: string;
  kind: string;
  name: string;
  /** As the manifest has it. */
  namespace: string | null;
  change: ObjectChange['change'];
  renamedFrom?: string;
  template: string | null;
  /** The events of a hook. */
  hook?: string[];
  suppressed?: true;
  /** Empty when the object is added, removed or suppressed. */
  fields: FieldEntry[];
  /** Unified hunks of its YAML, with sorted keys. */
  diff: string;
}

export interface Presentation {
  masker: Masker;
  /** The release's namespace. */
  home: string;
  /** The objects of both sides by name, to tell namesakes apart. */
  refs: ReadonlyMap<string, readonly ObjectRef[]>;
  context: number;
  suppress: readonly string[];
}

/** `ref` is undefined for a release's values. `root` is either side of what holds the field. */
export function toFieldEntry(field: FieldChange, masker: Masker, root: Value, ref?: ObjectRef): FieldEntry {
  const [before = null, after = null] = masker.pair(ref?.kind ?? '', field.path, field.before, field.after, root);
  const harm = ref && isBlank(field.after) ? harmOfDropping(ref, field.path, field.before ?? null) : undefined;
  const path = masker.known(formatPath(field.path));
  return { path, change: field.change, before, after, ...(harm && { impact: harm.impact }) };
}

export function toObjectEntry({ change, before, after, fields }: ObjectChange, shown: Presentation): ObjectEntry {
  const { masker, home, refs, context, suppress } = shown;
  const { ref, body, template = null } = (after ?? before)!;
  const hook = hookEvents(body);
  const entry = {
    object: formatObject(ref, home, refs.get(ref.name)),
    apiVersion: ref.apiVersion,
    kind: ref.kind,
    name: ref.name,
    namespace: ref.namespace ?? null,
    change,
    ...(change === 'renamed' && { renamedFrom: formatObject(before!.ref, home, refs.get(before!.ref.name)) }),
    template,
    ...(hook.length > 0 && { hook }),
  };
  if (suppress.some((kind) => kind.toLowerCase() === ref.kind.toLowerCase()))
    return { ...entry, suppressed: true, fields: [], diff: '' };
  const sides = before && after ? alignSecretData(before.body, after.body) : ([before?.body, after?.body] as const);
  return {
    ...entry,
    fields: fields.map((field) => toFieldEntry(field, masker, (field.after === undefined ? before : after)!.body, ref)),
    diff: unifiedDiff(...masker.pair(ref.kind, [], sides[0], sides[1]), context),
  };
}

/** "removed, was 3", to follow the field's path. */
export function describeFieldChange({ change, before, after }: Omit<FieldEntry, 'path'>): string {
  if (change === 'removed') return `removed, was ${formatValue(before, 80)}`;
  if (change === 'added') return `added as ${formatValue(after, 80)}`;
  const [old, fresh] = [before, after].map((value) => formatValue(value, 80));
  // Two long values can start alike.
  return old === fresh ? 'changed' : `changed from ${old} to ${fresh}`;
}
