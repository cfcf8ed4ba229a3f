import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { admits, isConstraint, isExact, isFloating, withoutEquals } from '../../model/release/versions.js';
import { isOfKind, SOURCE_GROUP } from './links.js';
import { type Artifact, artifactOf } from './status.js';

export type RefKey = 'commit' | 'digest' | 'name' | 'semver' | 'tag' | 'branch';

/** One field of a source's `spec.ref`. */
export interface Ref {
  key: RefKey;
  value: string;
  /** Set on what Flux follows when `spec.ref` names nothing. */
  implied?: boolean;
}

/** Strongest first, as Flux documents them. */
const REFS: Record<string, { keys: RefKey[]; fallback: Ref }> = {
  GitRepository: {
    keys: ['commit', 'name', 'semver', 'tag', 'branch'],
    fallback: { key: 'branch', value: 'master', implied: true },
  },
  OCIRepository: { keys: ['digest', 'semver', 'tag'], fallback: { key: 'tag', value: 'latest', implied: true } },
};

export type Verdict =
  /** The artifact is what the spec pins. */
  | { state: 'pinned' }
  /** Nothing shows whether the pin holds. */
  | { state: 'unfetched' }
  | { state: 'moving'; ref: Ref }
  /** The artifact is not what the strongest field asks for. */
  | { state: 'astray'; ref: Ref; artifact: Artifact }
  | { state: 'overridden'; pin: Ref; by: Ref };

export function hasRef(source: JsonObject): boolean {
  return Object.keys(REFS).some((kind) => isOfKind(source, { group: SOURCE_GROUP, kind }));
}

/** The ref fields of a Git or OCI source, strongest first. */
export function refsOf(source: JsonObject): [Ref, ...Ref[]] {
  const { keys, fallback } = REFS[textAt(source, 'kind')!]!;
  const [first = fallback, ...rest] = keys
    .map((key) => ({ key, value: textAt(source, 'spec', 'ref', key) ?? '' }))
    .filter(({ value }) => value !== '');
  return [first, ...rest];
}

export function describeRef({ key, value }: Ref): string {
  return `${key === 'name' ? 'ref' : key} ${value}`;
}

/** The one tag that a field names. With `semver`, the repository may spell it with or without a `v`. */
export function tagOf({ key, value }: Ref): string | undefined {
  if (key === 'semver') return isExact(value) ? withoutEquals(value) : undefined;
  if (key !== 'name' && key !== 'tag') return undefined;
  const tag = key === 'name' ? /^refs\/tags\/([^^]+)/.exec(value)?.[1] : value;
  return tag && !isFloating(tag) ? tag : undefined;
}

export function isPin(ref: Ref): boolean {
  return ref.key === 'commit' || ref.key === 'digest' || tagOf(ref) !== undefined;
}

const shortName = (ref: string): string => ref.replace(/^refs\/(heads|tags)\//, '');

/** Whether the artifact is one that this field could have fetched. */
export function serves({ key, value }: Ref, { ref, hash, revision }: Artifact): boolean {
  if (key === 'commit' || key === 'digest') return hash.startsWith(value.toLowerCase().replace(/^.*:/, ''));
  // The first OCI sources reported a bare hash, whatever was asked for.
  if (ref === undefined) return revision === hash;
  if (key === 'semver') return !isConstraint(value) || admits(value, shortName(ref));
  if (key === 'name') return [value, value.split('/').slice(2).join('/')].includes(ref);
  return [value, `refs/${key === 'tag' ? 'tags' : 'heads'}/${value}`].includes(ref);
}

/** `chartVersion` is what runs from this source, if that is known. */
export function judgeSource(source: JsonObject, chartVersion?: string): Verdict {
  const [strongest, ...weaker] = refsOf(source);
  const agrees = (pin: Ref): boolean => {
    const [tag, winner] = [tagOf(pin)!, tagOf(strongest)];
    // A tag beside a digest is the usual way to say what the digest is, and an OCI chart's tag is its version.
    if (strongest.key === 'digest') return chartVersion === undefined || !isExact(tag) || admits(tag, chartVersion);
    return winner !== undefined && admits(winner, tag);
  };
  const pin = weaker.find((ref) => isPin(ref) && !agrees(ref));
  if (pin) return { state: 'overridden', pin, by: strongest };
  const artifact = artifactOf(source);
  if (artifact && !serves(strongest, artifact)) return { state: 'astray', ref: strongest, artifact };
  if (!isPin(strongest)) return { state: 'moving', ref: strongest };
  return { state: artifact ? 'pinned' : 'unfetched' };
}
