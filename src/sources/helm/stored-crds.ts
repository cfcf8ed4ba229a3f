import { type ManifestObject, parseManifest } from '../../model/manifest/documents.js';
import { listAt, textAt } from '../../model/manifest/json.js';
import { isKind } from '../../model/manifest/object-ref.js';
import type { Revision } from './revision.js';

export interface StoredCrd extends ManifestObject {
  /** Such as `crds/scraper.yaml`. */
  file: string;
}

/** The CRDs in the `crds/` folder of a revision's chart. A subchart's are not stored. */
export function storedCrds(revision: Revision): StoredCrd[] {
  return listAt(revision.storedChart, 'files').flatMap((entry) => {
    const file = textAt(entry, 'name') ?? '';
    if (!/^crds\/.*\.(ya?ml|json)$/i.test(file)) return [];
    const text = Buffer.from(textAt(entry, 'data') ?? '', 'base64').toString();
    return parseManifest(text, `${file} of revision ${revision.number}`)
      .filter(({ ref }) => isKind(ref, 'CustomResourceDefinition', 'apiextensions.k8s.io'))
      .map((object) => ({ ...object, file }));
  });
}
