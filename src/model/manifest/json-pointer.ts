import type { Path } from './field-path.js';
import { locate } from './fields.js';
import type { Value } from './json.js';

/** Whether the field at `path` is, or lies within, what an RFC 6901 pointer names in one of `roots`. */
export function pointerCovers(pointer: string, path: Path, roots: readonly Value[]): boolean {
  const keys = pointer.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  if (keys.shift() !== '') return false;
  return roots.some((root) => {
    const located = locate(root, path);
    return keys.every((key, depth) => typeof located[depth] !== 'object' && key === String(located[depth]));
  });
}
