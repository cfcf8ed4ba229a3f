import { parse, stringify } from 'lossless-json';
import { type ManifestObject, parseManifestAsync } from '../../model/manifest/documents.js';
import { editManifest } from '../../model/manifest/edit-text.js';
import type { Path } from '../../model/manifest/field-path.js';
import { copyField, type FieldEdit, setField } from '../../model/manifest/fields.js';
import { isObject, type JsonObject, objectAt, textAt } from '../../model/manifest/json.js';
import { findObject, objectIn, type ObjectRef } from '../../model/manifest/object-ref.js';

const LONG_NUMBER = /(?:"\s*:|[,[])\s*-?[\d.]{16}/;

/** Keeps unknown keys, and the digits of integers that JavaScript would round. */
export function parseRecord(json: string): JsonObject {
  // The exact parser builds strings letter by letter, which takes seconds on a record with large CRDs.
  if (!LONG_NUMBER.test(json)) return JSON.parse(json) as JsonObject;
  return parse(json, null, { onDuplicateKey: ({ newValue }) => newValue }) as JsonObject;
}

export function stringifyRecord(record: JsonObject): string {
  return stringify(record)!;
}

/** The content of a revision that is yet to be written: a copy of another, being edited. */
export class RecordDraft {
  private record: JsonObject;
  private parsed: ManifestObject[] = [];

  constructor(
    /** The revision that it copies. */
    readonly copies: number,
    json: string,
    private readonly home: string,
  ) {
    this.record = parseRecord(json);
  }

  get manifest(): string {
    return textAt(this.record, 'manifest') ?? '';
  }

  set manifest(manifest: string) {
    this.record = { ...this.record, manifest };
  }

  async objects(): Promise<ManifestObject[]> {
    return (this.parsed = await parseManifestAsync(
      this.manifest,
      `The manifest of revision ${this.copies}`,
      this.parsed,
    ));
  }

  async find(text: string): Promise<ManifestObject> {
    return findObject(text, await this.objects(), this.home, `Revision ${this.copies}`);
  }

  /** Changes one field's lines and no others. A `model` lends its spelling of them. */
  async edit(ref: ObjectRef, edit: FieldEdit, model?: ManifestObject): Promise<void> {
    const object = objectIn(await this.objects(), ref, this.home)!;
    this.manifest = editManifest(this.manifest, object, edit, model);
  }

  /** Gives the supplied values what another record has at `path`. */
  copyValue(source: string, path: Path): void {
    const values = isObject(this.record.config) ? this.record.config : {};
    this.record = {
      ...this.record,
      config: setField(values, copyField(objectAt(parseRecord(source), 'config'), values, path)),
    };
  }

  /** The record, with these top-level keys set. */
  toJson(keys: JsonObject): string {
    return stringifyRecord({ ...this.record, ...keys });
  }
}
