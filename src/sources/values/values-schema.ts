import { remember } from '../../base/collections.js';
import { child, dig, isObject, type JsonObject, same, textAt, type Value } from '../../model/manifest/json.js';
import type { Revision } from '../helm/revision.js';

const schemas = new WeakMap<JsonObject, Value>();

/** Whether the chart's values.schema.json allows the types, choices and keys of these values. Its other rules are not read. */
export function fitsSchema({ storedChart }: Revision, values: JsonObject): boolean {
  return allows(
    remember(schemas, storedChart, () => readSchema(storedChart)),
    values,
  );
}

function readSchema(chart: JsonObject): Value {
  try {
    return JSON.parse(Buffer.from(textAt(chart, 'schema') ?? '', 'base64').toString()) as Value;
  } catch {
    return undefined;
  }
}

function allows(schema: Value, value: Value): boolean {
  // A null deletes a default before Helm checks anything.
  if (value === null || value === undefined || !isObject(schema)) return value === null || schema !== false;
  const types = [schema.type ?? []].flat();
  if (types.length > 0 && !typesOf(value).some((type) => types.includes(type))) return false;
  if (Array.isArray(schema.enum) && !schema.enum.some((choice) => same(choice, value))) return false;
  if (Array.isArray(value)) return value.every((item) => allows(schema.items, item));
  const others = schema.patternProperties ? undefined : child(schema, 'additionalProperties');
  return (
    !isObject(value) || Object.keys(value).every((key) => allows(dig(schema, 'properties', key) ?? others, value[key]))
  );
}

function typesOf(value: Value): string[] {
  return Array.isArray(value) ? ['array'] : Number.isInteger(value) ? ['integer', 'number'] : [typeof value];
}
