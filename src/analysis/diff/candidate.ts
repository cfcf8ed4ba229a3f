import { KedgeError } from '../../base/errors.js';
import { limits } from '../../base/limits.js';
import { readText, readTextFile } from '../../base/text-file.js';
import { type ManifestObject, parseManifest } from '../../model/manifest/documents.js';
import { manifestIn } from '../../model/manifest/helm-output.js';

/**
 * The rendered manifest that `--against` names, hooks included. What `--include-crds` adds from a
 * chart's `crds` folder is left out: Helm neither records nor upgrades it.
 */
export async function readCandidate(path: string): Promise<ManifestObject[]> {
  const name = candidateName(path);
  const text = await (path === '-'
    ? readText(process.stdin, name, limits.manifestFileBytes)
    : readTextFile(path, limits.manifestFileBytes));
  const manifest = manifestIn(text, name);
  const objects = parseManifest(manifest, name);
  if (objects.length === 0) {
    // A failed `helm template` in a pipe prints nothing, which must not read as "delete everything".
    throw new KedgeError('invalid-file', `${name} holds no Kubernetes objects.`, {
      hint: 'Check that helm template succeeded.',
    });
  }
  // Helm prints such a file whole under one `# Source` line, however many documents it has.
  const sources = [...manifest.matchAll(/^# Source: (.+)/gm)];
  return objects.filter(({ template, document }) => {
    const folders = (template ?? sources.findLast(({ index }) => index < document.offset)?.[1] ?? '').split('/');
    return !folders.includes('crds') || folders.includes('templates');
  });
}

export function candidateName(path: string): string {
  return path === '-' ? 'standard input' : path;
}
