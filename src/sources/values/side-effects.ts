import { changeKind, diffFields } from '../../model/manifest/field-diff.js';
import { hookEvents } from '../../model/manifest/documents.js';
import { type JsonObject, type Value } from '../../model/manifest/json.js';
import { identityOf, refOf } from '../../model/manifest/object-ref.js';
import type { Output } from './renderer.js';
import type { ObjectField } from './rendering.js';

/** How one template's objects differ between two renderings. Undefined if only the second one fails. */
export function changesBetween(
  template: string,
  before: Output | undefined,
  after: Output | undefined,
): ObjectField[] | undefined {
  if (!before || before.text === after?.text) return [];
  if (!after) return undefined;
  if (template.endsWith('NOTES.txt') || !before.bodies()) return [];
  if (!after.bodies()) return undefined;
  const [old, fresh] = [byIdentity(before), byIdentity(after)];
  return [...new Map([...old, ...fresh])].flatMap(([identity, body]) => {
    const [was, is] = [old.get(identity), fresh.get(identity)];
    const changes =
      was && is ? diffFields(was, is) : [{ path: [], change: changeKind(was, is), before: was, after: is }];
    return changes
      .filter((change) => !(isChecksum(change.before) && isChecksum(change.after)))
      .map((change) => ({ ...change, object: { ref: refOf(body), template } }));
  });
}

/** A test's pod is never deployed. */
function byIdentity(output: Output): Map<string, JsonObject> {
  const bodies = output.bodies()!.filter((body) => !hookEvents(body).some((event) => event.startsWith('test')));
  return new Map(bodies.map((body) => [identityOf(refOf(body)), body]));
}

function isChecksum(value: Value): boolean {
  return typeof value === 'string' && /^[\da-f]{64}$/.test(value);
}
