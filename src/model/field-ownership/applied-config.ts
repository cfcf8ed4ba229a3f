import { child, isObject, type Json, type JsonObject, objectAt, type Value } from '../manifest/json.js';
import type { Shape } from '../schema/shape.js';
import { standsFor } from './managed-fields.js';

/** The part of `value` that a manager must apply to hold exactly the `fieldsV1` set `fields`, and change nothing. */
export function appliedConfig(value: Value, fields: JsonObject, shape: Shape): Json {
  // The server drops nulls and zero values but keeps their ownership, which a null renews.
  if (value === undefined) return null;
  const keys = Object.keys(fields).filter((key) => key !== '.');
  if (Array.isArray(value)) {
    if (keys.length === 0) return shape.isAtomicList ? value : null;
    return value.flatMap((item) => {
      const key = keys.find((candidate) => standsFor(candidate, item));
      return key === undefined ? [] : [appliedItem(item, objectAt(fields, key), shape.item)];
    });
  }
  if (!isObject(value) || (keys.length === 0 && shape.isAtomicMap)) return value;
  return Object.fromEntries(
    keys.map((key) => {
      const name = key.slice('f:'.length);
      return [name, appliedConfig(child(value, name), objectAt(fields, key), shape.field(name))];
    }),
  );
}

/** An item that is owned with nothing beneath it is one piece, since its key fields would be listed otherwise. */
function appliedItem(item: Json, fields: JsonObject, shape: Shape): Json {
  return Object.keys(fields).length === 0 ? item : appliedConfig(item, fields, shape);
}
