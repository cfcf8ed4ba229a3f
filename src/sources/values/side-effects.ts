import { hookEvents } from '../../model/manifest/documents.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { identityOf, refOf } from '../../model/manifest/object-ref.js';
import { changesOfObject, isChecksumChange } from './object-changes.js';
import type { Output } from './renderer.js';
import type { ObjectField } from './rendering.js';
import { countUnknownLines } from './templates/go-yaml.js';

/** How one template's objects differ between two renderings. Undefined if only the second one fails, or it cannot be told. */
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
  // A block that Kedge cannot render came or went, as a preset does when a value replaces it.
  if (old.size === fresh.size && countUnknownLines(before.text) !== countUnknownLines(after.text)) return undefined;
  return [...new Map([...old, ...fresh])].flatMap(([identity, body]) => {
    return changesOfObject(old.get(identity), fresh.get(identity))
      .filter((change) => !isChecksumChange(change))
      .map((change) => ({ ...change, object: { ref: refOf(body), template } }));
  });
}

/** A test's pod is never deployed. */
function byIdentity(output: Output): Map<string, JsonObject> {
  const bodies = output.bodies()!.filter((body) => !hookEvents(body).some((event) => event.startsWith('test')));
  return new Map(bodies.map((body) => [identityOf(refOf(body)), body]));
}
