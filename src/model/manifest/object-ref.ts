import { choices, KedgeError, suggest } from '../../base/errors.js';
import { type JsonObject, textAt } from './json.js';
import { ofKind } from './kind-names.js';

export interface ObjectRef {
  apiVersion: string;
  kind: string;
  name: string;
  /** Absent on a cluster-scoped object, and on a manifest's object that leaves it to Helm. */
  namespace?: string;
}

/** `[namespace/]Kind[.group]/name`, as a person types it. */
export interface ObjectQuery {
  namespace?: string;
  kind: string;
  group?: string;
  name: string;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

export function refOf(object: JsonObject): ObjectRef {
  return {
    apiVersion: textAt(object, 'apiVersion') ?? '',
    kind: textAt(object, 'kind') ?? '',
    name: textAt(object, 'metadata', 'name') ?? '',
    namespace: textAt(object, 'metadata', 'namespace') || undefined,
  };
}

export function isKind(ref: Pick<ObjectRef, 'apiVersion' | 'kind'>, kind: string, group: string = ''): boolean {
  return ref.kind === kind && groupOf(ref.apiVersion) === group;
}

/** Equal for one object under any version of its API. `home` is the release's namespace. */
export function identityOf(ref: ObjectRef, home: string = ''): string {
  return `${ref.namespace ?? home}/${ref.kind}.${groupOf(ref.apiVersion)}/${ref.name}`;
}

/** A manifest's object of this identity. When a chart renders one twice, the later is applied last. */
export function objectIn<Item extends { ref: ObjectRef }>(
  objects: readonly Item[],
  ref: ObjectRef,
  home: string,
): Item | undefined {
  const identity = identityOf(ref, home);
  return objects.findLast((object) => identityOf(object.ref, home) === identity);
}

/** The shortest spelling that tells `ref` from the `others` in a release whose namespace is `home`. */
export function formatObject(ref: ObjectRef, home?: string, others: readonly ObjectRef[] = []): string {
  const group = groupOf(ref.apiVersion);
  const namesakes = others.filter((other) => other.kind === ref.kind && other.name === ref.name);
  const needsGroup = group !== '' && namesakes.some((other) => groupOf(other.apiVersion) !== group);
  const prefix = ref.namespace && ref.namespace !== home ? `${ref.namespace}/` : '';
  return `${prefix}${ref.kind}${needsGroup ? `.${group}` : ''}/${ref.name}`;
}

export function parseObject(text: string): ObjectQuery {
  const [, namespace, kind, group, name] = /^(?:([^/]+)\/)?([^/.]+)(?:\.([^/]+))?\/([^/]+)$/.exec(text) ?? [];
  if (!kind || !name) {
    throw new KedgeError('usage', `"${text}" does not name an object.`, {
      hint: 'Write [namespace/]Kind[.group]/name, such as Service/web.',
    });
  }
  // Masking goes by this kind, also where no cluster has said what the word means.
  const isSecret = /^secrets?$/i.test(kind);
  return { namespace, kind: isSecret ? 'Secret' : kind, group: group?.toLowerCase(), name };
}

/** The one candidate that `text` names. `place` says where it was sought, for the error. */
export function findObject<Candidate extends { ref: ObjectRef }>(
  text: string,
  candidates: readonly Candidate[],
  home: string,
  place: string,
): Candidate {
  const query = parseObject(text);
  const sameKind = ofKind(query.kind, candidates, ({ ref }) => ref);
  let matches = sameKind.filter(
    ({ ref }) =>
      ref.name === query.name &&
      (query.group === undefined || query.group === groupOf(ref.apiVersion)) &&
      (query.namespace === undefined || query.namespace === (ref.namespace ?? home)),
  );
  // What `formatObject` leaves out is the release's own namespace and the core group.
  for (const isImplied of [
    (ref: ObjectRef) => (ref.namespace ?? home) === home,
    (ref: ObjectRef) => groupOf(ref.apiVersion) === '',
  ]) {
    if (matches.some(({ ref }) => isImplied(ref))) matches = matches.filter(({ ref }) => isImplied(ref));
  }
  const refs = candidates.map(({ ref }) => ref);
  const spell = (list: readonly Candidate[]): string[] => list.map(({ ref }) => formatObject(ref, home, refs));
  if (new Set(matches.map(({ ref }) => identityOf(ref, home))).size > 1) {
    throw new KedgeError('ambiguous', `${text} names several objects in ${place}.`, {
      hint: choices(spell(matches)),
    });
  }
  const match = matches.at(-1);
  if (match) return match;
  // `deploy/wbe` is near to `Deployment/web` only once its kind is spelled out.
  const spelled = sameKind[0] ? formatObject({ ...sameKind[0].ref, ...query, kind: sameKind[0].ref.kind }, home) : text;
  throw new KedgeError('not-found', `${place} has no ${text}.`, { hint: suggest(spelled, spell(candidates)) });
}
