import { KedgeError, refusal } from '../../base/errors.js';
import { count } from '../../base/words.js';
import { formatPath, type Path } from '../manifest/field-path.js';
import { getField, locate } from '../manifest/fields.js';
import { dig, type Json, textAt } from '../manifest/json.js';
import type { Steps } from './layout.js';

export interface ValuesFile {
  name: string;
  text: string;
  /** Where the values stand in it. Default: they are the whole file. */
  path?: Path;
  /** It picks among documents that all have `path`. */
  release?: { name: string; namespace: string };
}

export interface ValuesPlace {
  /** Among the documents that hold something. */
  index: number;
  path: Steps;
}

/** Where each controller's resource takes values. It may have none yet. */
const USUAL_PATHS: Record<string, string> = {
  HelmRelease: 'spec.values',
  Application: 'spec.source.helm.valuesObject',
};
const CHECK_CONFIG = "Check `file` and `path` under `repositories` in Kedge's config.";

export function locateValues(documents: Json[], { name, path = [], release }: ValuesFile): ValuesPlace {
  if (path.length === 0) return wholeFile(documents, name);
  const holders = documents.filter((document) => getField(document, path) !== undefined || takesValues(document, path));
  if (holders.length === 0)
    throw new KedgeError('not-found', `${name} has no ${formatPath(path)}.`, { hint: CHECK_CONFIG });
  const named =
    holders.length === 1 ? holders : holders.filter((holder) => namesOf(holder).includes(release?.name ?? ''));
  const placed = named.length === 1 ? named : named.filter((holder) => namespaceOf(holder) === release?.namespace);
  if (placed.length !== 1)
    throw new KedgeError(
      'ambiguous',
      `${count(holders.length, 'document')} of ${name} have ${formatPath(path)}, and their names do not tell which is this release's.`,
      { hint: 'Make the change by hand.' },
    );
  return { index: documents.indexOf(placed[0]!), path: locate(placed[0], path) as Steps };
}

function wholeFile(documents: Json[], name: string): ValuesPlace {
  const kind = documents
    .map((document) => textAt(document, 'apiVersion') && textAt(document, 'kind'))
    .find((each) => each && Object.hasOwn(USUAL_PATHS, each));
  if (kind)
    throw refusal(
      `${name} holds a Kubernetes object of kind ${kind}, and not just values.`,
      `Under \`repositories\` in Kedge's config, say where the values stand in it, such as path: ${USUAL_PATHS[kind]}`,
    );
  if (documents.length > 1)
    throw new KedgeError(
      'ambiguous',
      `${name} has ${documents.length} documents, and any of them may hold the values.`,
      {
        hint: CHECK_CONFIG,
      },
    );
  return { index: 0, path: [] };
}

function takesValues(document: Json, path: Path): boolean {
  // Argo CD reads `valuesObject` in place of `values`, so adding it would drop those.
  const hasOthers = dig(document, 'spec', 'sources') ?? dig(document, 'spec', 'source', 'helm', 'values');
  return USUAL_PATHS[textAt(document, 'kind') ?? ''] === formatPath(path) && hasOthers === undefined;
}

function namesOf(document: Json): (string | undefined)[] {
  const name = textAt(document, 'metadata', 'name');
  const target = textAt(document, 'spec', 'targetNamespace');
  const given = textAt(document, 'spec', 'releaseName') ?? textAt(document, 'spec', 'source', 'helm', 'releaseName');
  return [name, given ?? (target && `${target}-${name}`)];
}

function namespaceOf(document: Json): string | undefined {
  return (
    textAt(document, 'spec', 'targetNamespace') ??
    textAt(document, 'spec', 'destination', 'namespace') ??
    textAt(document, 'metadata', 'namespace')
  );
}
