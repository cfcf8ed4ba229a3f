import {
  child,
  dig,
  isObject,
  type Json,
  type JsonObject,
  keysOfEither,
  same,
  type Value,
} from '../../model/manifest/json.js';

export interface PatchOperation {
  op: 'add' | 'remove' | 'replace';
  path: string;
  value?: Json;
}

/** A JSON patch from `live` to `wanted` that fails with a conflict if the object has changed since it was read. */
export function guardedPatch(live: JsonObject, wanted: JsonObject): PatchOperation[] {
  const guards = ['uid', 'resourceVersion'].map((key): PatchOperation => ({
    op: 'replace',
    path: `/metadata/${key}`,
    value: dig(live, 'metadata', key),
  }));
  return [...operations(live, wanted, ''), ...guards];
}

/** Only what differs is sent, so that nothing else passes through JavaScript's numbers. */
function operations(before: Value, after: Value, path: string): PatchOperation[] {
  if (same(before, after)) return [];
  if (after === undefined) return [{ op: 'remove', path }];
  if (before === undefined) return [{ op: 'add', path, value: after }];
  if (isObject(before) && isObject(after)) {
    return keysOfEither(before, after).flatMap((key) =>
      operations(child(before, key), child(after, key), `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`),
    );
  }
  if (!Array.isArray(before) || !Array.isArray(after)) return [{ op: 'replace', path, value: after }];
  if (before.length === after.length)
    return before.flatMap((item, index) => operations(item, after[index], `${path}/${index}`));

  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && same(before[head], after[head])) head++;
  while (head + tail < shortest && same(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  return [
    ...before.slice(head, before.length - tail).map((): PatchOperation => ({ op: 'remove', path: `${path}/${head}` })),
    ...after
      .slice(head, after.length - tail)
      .map((value, index): PatchOperation => ({ op: 'add', path: `${path}/${head + index}`, value })),
  ];
}
