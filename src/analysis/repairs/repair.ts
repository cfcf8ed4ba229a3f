import { listOf } from '../../base/words.js';
import type { FindingQuery } from '../../model/finding/finding.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { diffFields } from '../../model/manifest/field-diff.js';
import { formatPath, lastKey, type Path } from '../../model/manifest/field-path.js';
import { covers } from '../../model/manifest/fields.js';
import type { Json, JsonObject } from '../../model/manifest/json.js';
import { identityOf, objectIn, type ObjectRef } from '../../model/manifest/object-ref.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import type { LiveObject } from '../../sources/helm/live-objects.js';
import type { ParsedRevision } from '../../sources/helm/revision.js';
import { nameObject } from '../drift/drift-report.js';
import type { AnyScan } from '../drift/scan.js';

/** One field, as the server stores it, that differs from what the source renders. An empty path is the whole object. */
export interface RepairedField {
  object: ObjectRef;
  path: Path;
  /** What the source renders. */
  before?: Json;
  after?: Json;
}

/** What one run has made differ from the release's source. Not masked. */
export interface Repair {
  run: { id: string; runbook: string; at: number };
  fields: RepairedField[];
  /** The revision that holds it. Without one, it is in the live objects alone. */
  revision?: number;
  /** For a rollback: the deploy whose chart and values it went back to. */
  returnsTo?: ParsedRevision;
}

/** A release with its latest revisions, oldest first. An Application has none. */
export interface ReleaseHistory extends Pick<
  AnyScan,
  'release' | 'deployer' | 'objects' | 'baseline' | 'drift' | 'masker'
> {
  history: readonly ParsedRevision[];
}

export function fieldsBetween(
  before: readonly ManifestObject[],
  after: readonly ManifestObject[],
  home: string,
): RepairedField[] {
  const [olds, news] = [before, after].map(
    (objects) => new Map(objects.map((object) => [identityOf(object.ref, home), object])),
  );
  return [...new Map([...olds!, ...news!])].flatMap(([identity, { ref: object }]): RepairedField[] => {
    const [was, is] = [olds!, news!]
      .map((side) => side.get(identity)?.body)
      .map((body) => body && withStoredData(body));
    if (!was || !is) return [{ object, path: [], before: was, after: is }];
    return diffFields(was, is).map(({ change, ...field }) => ({ object, ...field }));
  });
}

export function bodyIn(objects: readonly ManifestObject[], ref: ObjectRef, home: string): JsonObject | undefined {
  const body = objectIn(objects, ref, home)?.body;
  return body && withStoredData(body);
}

export function overlap(a: Pick<RepairedField, 'object' | 'path'>, b: typeof a, home: string): boolean {
  return (
    identityOf(a.object, home) === identityOf(b.object, home) && (covers(a.path, b.path) || covers(b.path, a.path))
  );
}

/** A restart, a stop or a bypass is meant to end, so it belongs in no source. */
export function isTemporary({ object, path, after }: RepairedField): boolean {
  const key = lastKey(path);
  return (
    key === 'kubectl.kubernetes.io/restartedAt' ||
    (key === 'replicas' && after === 0) ||
    (['paused', 'suspend'].includes(key) && after === true) ||
    (key === 'failurePolicy' && object.kind.endsWith('WebhookConfiguration'))
  );
}

type Names = Pick<AnyScan, 'release' | 'objects'>;

export function liveObjectOf({ object }: RepairedField, { release, objects }: Names): LiveObject | undefined {
  const identity = identityOf(object, release.namespace);
  return objects.find(({ recorded }) => identityOf(recorded.ref, release.namespace) === identity);
}

/** The `field-dropped` findings, of those about `dropped`, that tell of these fields too. */
export function droppedAmong(
  fields: readonly RepairedField[],
  dropped: readonly { object: LiveObject; path: Path }[],
  scan: Names,
): FindingQuery[] {
  return dropped
    .map(({ object, path }) => ({ object: object.recorded.ref, path }))
    .filter((each) => fields.some((field) => overlap(field, each, scan.release.namespace)))
    .map((each) => ({ code: 'field-dropped', subject: nameRepaired(each, scan) }));
}

/** As findings name a field. */
export function nameRepaired({ object, path }: Pick<RepairedField, 'object' | 'path'>, scan: Names): string {
  return `${nameObject(object, scan)} ${formatPath(path)}`.trimEnd();
}

export function listRepaired(fields: readonly Pick<RepairedField, 'object' | 'path'>[], scan: Names): string {
  return listOf(
    fields.map((field) => nameRepaired(field, scan)),
    2,
  );
}
