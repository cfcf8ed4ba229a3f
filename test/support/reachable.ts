/** Everything that can be reached from `root`. */
export function reachableFrom(root) {
  const found = new Set([root]);
  for (const value of found) {
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) continue;
    for (const inner of value instanceof Map ? value.values() : Object.values(value)) found.add(inner);
  }
  return [...found];
}
