import type { Path } from './field-path.js';
import { type JsonObject, objectAt } from './json.js';
import { isKind, refOf } from './object-ref.js';

/** A manifest's object as the server stores it: a Secret's `stringData` folded into `data`, and base64 unwrapped. */
export function withStoredData(body: JsonObject): JsonObject {
  const ref = refOf(body);
  if (isKind(ref, 'ConfigMap') && body.binaryData) return { ...body, binaryData: recode(body, 'binaryData', 'base64') };
  if (!isKind(ref, 'Secret') || !(body.data ?? body.stringData)) return body;
  const { stringData, ...rest } = body;
  return { ...rest, data: { ...recode(body, 'data', 'base64'), ...recode(body, 'stringData', 'utf8') } };
}

/** Two versions of an object, made comparable: a key that moved between `stringData` and `data` is still one key. */
export function alignSecretData(before: JsonObject, after: JsonObject): [JsonObject, JsonObject] {
  const moved = (from: JsonObject, to: JsonObject): boolean =>
    Object.keys(objectAt(from, 'stringData')).some((key) => Object.hasOwn(objectAt(to, 'data'), key));
  return moved(before, after) || moved(after, before)
    ? [withStoredData(before), withStoredData(after)]
    : [before, after];
}

/** A Secret's `stringData` is `data` once the server has it. */
export function storedPath(kind: string, path: Path): Path {
  return kind === 'Secret' && path[0] === 'stringData' ? ['data', ...path.slice(1)] : path;
}

function recode(body: JsonObject, section: string, encoding: BufferEncoding): JsonObject {
  const entries = Object.entries(objectAt(body, section));
  return Object.fromEntries(
    entries.map(([key, value]) => [key, Buffer.from(String(value ?? ''), encoding).toString('base64')]),
  );
}
