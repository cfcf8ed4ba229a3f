import { type KedgeError, refusal } from '../../base/errors.js';
import type { FieldEdit } from '../../model/manifest/fields.js';
import { type JsonObject, objectAt, textAt } from '../../model/manifest/json.js';
import { formatLink, linkTo } from '../../model/manifest/link.js';
import { isDowngrade, isFloating } from '../../model/release/versions.js';
import { sourceOf } from '../flux/links.js';
import { hasRef, type Ref, serves } from '../flux/source-ref.js';
import { artifactOf } from '../flux/status.js';
import { childRefusal } from './child-refusal.js';

export interface Pin extends Ref {
  key: 'tag' | 'commit' | 'digest';
}

/** Why `pin-source` would not write this pin. */
export function pinRefusal(source: JsonObject, { key, value }: Pin): KedgeError | undefined {
  const { kind } = linkTo(source);
  if (!hasRef(source)) return noRefRefusal(source);
  const [isGit, exact] = kind === 'GitRepository' ? [true, 'commit'] : [false, 'digest'];
  const instead = `Give a release's tag, or ${exact}=.`;
  if (key !== 'tag' && key !== exact) return refusal(`${isGit ? 'A' : 'An'} ${kind} has no ${key}.`, instead);
  if (key === 'commit' && !/^([\da-f]{40}|[\da-f]{64})$/.test(value))
    return refusal('Flux needs the whole commit hash, in lower case.', 'Get it with git rev-parse.');
  if (key === 'digest' && !/^sha256:[\da-f]{64}$/.test(value))
    return refusal('That is not a whole digest.', 'Write sha256: and 64 hex digits.');
  if (key === 'tag' && isFloating(value))
    return refusal(`The tag ${value} can move, so it does not pin a version.`, instead);
  const spelling = isGit ? /^(?!refs\/|-)(?!.*(\.\.|\.x$))[^\s~^:?*[\\<>=|,]+$/ : /^(?!.*\.x$)\w[\w.-]{0,127}$/;
  if (key === 'tag' && !spelling.test(value)) {
    const how = isGit ? 'without refs/tags/' : "with _ for a version's +";
    return refusal(`"${value}" is not the name of one tag.`, `Give no range, and write the tag ${how}.`);
  }
  return childRefusal(source);
}

function noRefRefusal(object: JsonObject): KedgeError {
  return refusal(`${formatLink(linkTo(object))} has no ref to pin.`, adviseInPlaceOfPin(object));
}

function adviseInPlaceOfPin(object: JsonObject): string {
  const source = sourceOf(object);
  if ((source ?? linkTo(object)).kind === 'HelmRepository')
    return 'A chart from a Helm repository is pinned by its version: run pin-version on the HelmRelease.';
  if (source) return `Its source is ${formatLink(source)}: pin that.`;
  return "Name one of Flux's GitRepository or OCIRepository objects.";
}

/** The CRDs of Flux's first API versions put `branch` back whenever it is left out. */
export function hasOldApi(source: JsonObject): boolean {
  return /\/v1(alpha|beta)1$/.test(textAt(source, 'apiVersion') ?? '');
}

/** The edits that leave `pin` as the only field of `spec.ref`. */
export function pinEdits(source: JsonObject, pin: Pin, keepsBranch: boolean = hasOldApi(source)): FieldEdit[] {
  const ref = objectAt(source, 'spec', 'ref');
  const others = Object.keys(ref).filter((key) => key !== pin.key && !(keepsBranch && key === 'branch'));
  return [
    ...(ref[pin.key] === pin.value ? [] : [{ path: ['spec', 'ref', pin.key], value: pin.value }]),
    ...others.map((key) => ({ path: ['spec', 'ref', key] })),
  ];
}

/** The pin that keeps the source at what it has fetched: its tag if it came by a range of tags, or else its hash. */
export function pinInPlace(source: JsonObject, followed: Ref): Pin | undefined {
  const artifact = artifactOf(source);
  if (!artifact) return undefined;
  if (followed.key === 'semver' && artifact.ref) return { key: 'tag', value: artifact.ref };
  return linkTo(source).kind === 'GitRepository'
    ? { key: 'commit', value: artifact.hash }
    : { key: 'digest', value: `sha256:${artifact.hash}` };
}

/** What the pin takes away, if it may lie behind what the source serves now. */
export function describeDowngrade(source: JsonObject, pin: Pin): string | undefined {
  const artifact = artifactOf(source);
  if (!artifact || serves(pin, artifact)) return undefined;
  const lower = pin.key === 'tag' ? isDowngrade(artifact.ref ?? '', pin.value) : undefined;
  if (lower === false) return undefined;
  const move = lower
    ? `Going from ${artifact.ref} to ${pin.value} is a downgrade`
    : `Going back to ${pin.key} ${pin.value} is a downgrade, unless it is the same as ${artifact.revision} or newer`;
  return `${move}. Later changes are removed, but data migrations are not undone.`;
}
