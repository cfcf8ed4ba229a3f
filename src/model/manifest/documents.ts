import { KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import type { Path } from './field-path.js';
import { isObject, type Json, type JsonObject, textAt } from './json.js';
import { type ObjectRef, refOf } from './object-ref.js';
import { LARGE_DOCUMENT, parseSharingSpec } from './shared-spec.js';
import { parseYaml } from './yaml.js';

/** One YAML document of a manifest, without its separator line. */
export interface ManifestDocument {
  text: string;
  offset: number;
}

export interface ManifestObject {
  ref: ObjectRef;
  body: JsonObject;
  /** The template that rendered it, from Helm's `# Source:` comment. */
  template: string | undefined;
  document: ManifestDocument;
  /** Where it sits in its document: empty, unless that is a `List`. */
  within: Path;
}

const SEPARATOR = /(?<=^|\n)---(?:[ \t]*(?:#[^\n]*)?\r?(?:\n|$)|[ \t]+)/y;

export function splitDocuments(manifest: string): ManifestDocument[] {
  const documents: ManifestDocument[] = [];
  let offset = 0;
  // A pattern alone would try every character of a large manifest.
  for (let at = manifest.indexOf('---'); at >= 0; at = manifest.indexOf('---', Math.max(at + 3, offset))) {
    SEPARATOR.lastIndex = at;
    if (!SEPARATOR.test(manifest)) continue;
    documents.push({ text: manifest.slice(offset, at), offset });
    offset = SEPARATOR.lastIndex;
  }
  documents.push({ text: manifest.slice(offset), offset });
  return documents.filter(({ text }) => text.trim() !== '');
}

export function parseManifest(manifest: string, name: string): ManifestObject[] {
  return splitDocuments(manifest).flatMap((document) => parseDocument(document, manifest, name));
}

/**
 * As `parseManifest`, without holding up the event loop on a large one. Documents, and large
 * specs, that are the same to the letter as those of the `known` objects are not parsed again.
 */
export async function parseManifestAsync(
  manifest: string,
  name: string,
  known: readonly ManifestObject[] = [],
): Promise<ManifestObject[]> {
  const parsed = new Map(
    known.filter(({ within }) => within.length === 0).map((object) => [object.document.text, object]),
  );
  const large = known.filter(({ document }) => document.text.length >= LARGE_DOCUMENT).map(({ body }) => body);
  const objects: ManifestObject[][] = [];
  for (const document of splitDocuments(manifest)) {
    const twin = parsed.get(document.text);
    if (!twin) await yieldToEventLoop();
    objects.push(twin ? [{ ...twin, document }] : parseDocument(document, manifest, name, large));
  }
  return objects.flat();
}

/** The hook events that an object runs on; none for an ordinary object. */
export function hookEvents(body: JsonObject): string[] {
  const events = textAt(body, 'metadata', 'annotations', 'helm.sh/hook');
  return events ? events.split(',').map((event) => event.trim()) : [];
}

function parseDocument(
  document: ManifestDocument,
  manifest: string,
  name: string,
  known?: readonly JsonObject[],
): ManifestObject[] {
  const firstLine = (): number => manifest.slice(0, document.offset).split('\n').length;
  const template = /^# Source: (.+?)\r?$/m.exec(document.text)?.[1];
  const collect = (body: Json, within: Path): ManifestObject[] => {
    if (body === null) return [];
    if (isObject(body) && textAt(body, 'kind')?.endsWith('List') && 'items' in body) {
      const items = Array.isArray(body.items) ? body.items : [];
      return items.flatMap((item, index) => collect(item, [...within, 'items', index]));
    }
    const ref = refOf(isObject(body) ? body : {});
    ref.name ||= textAt(body, 'metadata', 'generateName') ?? '';
    const lacking = (['apiVersion', 'kind', 'name'] as const).find((key) => ref[key] === '');
    if (!isObject(body) || lacking) {
      const problem = `this document is not a Kubernetes object: it has no ${lacking === 'name' ? 'metadata.name' : lacking}`;
      throw new KedgeError('invalid-file', `${name}, line ${firstLine()}: ${problem}.`, {
        hint: 'A manifest is what `helm template` prints, and nothing else.',
      });
    }
    return [{ ref, body, template, document, within }];
  };
  // Kubernetes reads line by line, so a last line gains its line break.
  const text = document.text.endsWith('\n') ? document.text : `${document.text}\n`;
  const shared = known && parseSharingSpec(text, known);
  return (shared ? [shared] : parseYaml(text, { name, firstLine })).flatMap((body) => collect(body, []));
}
