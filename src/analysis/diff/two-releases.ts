import { groupBy, unique } from '../../base/collections.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { diffFields } from '../../model/manifest/field-diff.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { setField } from '../../model/manifest/fields.js';
import { detectRenames, type ObjectChange } from '../../model/manifest/object-diff.js';
import { formatObject, groupOf } from '../../model/manifest/object-ref.js';
import { alignSecretData } from '../../model/manifest/secret-data.js';
import { HIDDEN_NOTE } from '../../model/masking/free-texts.js';
import { Masker } from '../../model/masking/masker.js';
import { placeOfRelease } from '../../model/release/outline.js';
import type { ReleaseState } from '../../sources/helm/release-state.js';
import { maskerFor, type Revision } from '../../sources/helm/revision.js';
import { alignNames } from './align-names.js';
import { type ObjectEntry, toObjectEntry } from './entries.js';
import { Namesakes } from './namesakes.js';
import {
  comparedHooks,
  contentsOf,
  diffInputs,
  type DiffOptions,
  type ReleaseDiff,
  type RevisionSide,
  sideOf,
} from './release-diff.js';

export interface ReleaseSide {
  release: ReleaseState;
  revision: Revision;
}

/** `from` and `before` are the first release's, `to` and `after` the other's. Masked, and plain data. */
export interface ReleasesDiff extends ReleaseDiff {
  other: ReturnType<typeof placeOfRelease>;
  to: RevisionSide;
  /** `otherObject` is set where the other release names it otherwise. */
  objects: (ObjectEntry & { otherObject?: string })[];
  /** The first release's fields that differ only by a release's name or namespace. They do not count as differences. */
  namesOnly: { object: string; path: string }[];
}

/** An object that both releases have, or one of them. */
type Pair = Pick<ObjectChange, 'before' | 'after'>;

export async function diffReleases(
  first: ReleaseSide,
  second: ReleaseSide,
  options: DiffOptions,
): Promise<ReleasesDiff> {
  const masker = await maskerFor([first.revision, second.revision], new Masker(options.reader));
  const [old, fresh] = [await contentsOf(first.revision), await contentsOf(second.revision)];
  const all = [old, fresh].flatMap(({ objects, hooks }) => [...objects, ...hooks]);
  await masker.learnObjects(all.map(({ body }) => body)).settle();
  const homes = [first.release.namespace, second.release.namespace] as const;
  const [one, other] = [first, second].map(({ release: { name, namespace }, revision }) => ({
    name,
    namespace,
    chart: revision.chart.name,
  }));
  const namesakes = new Namesakes(one!, other!);
  const refs = groupBy(
    all.map(({ ref }) => ref),
    ({ name }) => name,
  );
  const nameOf = ({ ref }: ManifestObject, home: string): string => formatObject(ref, home, refs.get(ref.name));

  const [objects, namesOnly]: [ReleasesDiff['objects'], ReleasesDiff['namesOnly']] = [[], []];
  for (const { before, after } of [
    ...(await pairObjects(old.objects, fresh.objects, homes, namesakes)),
    ...(await pairObjects(comparedHooks(old, options), comparedHooks(fresh, options), homes, namesakes)),
  ]) {
    await yieldToEventLoop();
    const shown = { ...options, masker, refs, home: homes[before ? 0 : 1] };
    if (!before || !after) {
      objects.push(toObjectEntry({ change: before ? 'removed' : 'added', before, after, fields: [] }, shown));
      continue;
    }
    const [object, otherObject] = [nameOf(before, homes[0]), nameOf(after, homes[1])];
    const [own, theirs] = [withoutHome(before, homes[0]), withoutHome(after, homes[1])];
    const { body, paths, originals } = alignNames(own.body, theirs.body, namesakes, masker);
    namesOnly.push(...unique(paths.map(formatPath)).map((path) => ({ object, path: masker.known(path) })));
    const fields = diffFields(...alignSecretData(own.body, body)).map((field) => ({
      ...field,
      after: originals.get(field.after) ?? field.after,
    }));
    if (fields.length === 0) continue;
    const entry = toObjectEntry({ change: 'changed', before: own, after: { ...own, body }, fields }, shown);
    objects.push({
      ...entry,
      ...(otherObject !== object && { otherObject }),
      // Nothing is dropped here: neither release comes after the other.
      fields: entry.fields.map(({ impact, ...field }) => field),
    });
  }
  const { chart, values } = await diffInputs(first.revision, second.revision, masker);
  return {
    ...placeOfRelease(first.release),
    other: placeOfRelease(second.release),
    from: sideOf(first.revision),
    to: sideOf(second.revision),
    differs: objects.length + values.length + chart.length > 0,
    chart,
    values,
    objects,
    namesOnly,
    notes: masker.hidesFreeText && objects.length + values.length > 0 ? [HIDDEN_NOTE] : [],
  };
}

/** Naming the release's own namespace, or leaving it out, is the same. */
function withoutHome(object: ManifestObject, home: string): ManifestObject {
  return object.ref.namespace === home
    ? { ...object, body: setField(object.body, { path: ['metadata', 'namespace'] }) }
    : object;
}

/** By name, then by a name that differs only by the release's, then by content. */
async function pairObjects(
  first: readonly ManifestObject[],
  second: readonly ManifestObject[],
  homes: readonly [string, string],
  namesakes: Namesakes,
): Promise<Pair[]> {
  const placeOf = ({ ref }: ManifestObject, side: 0 | 1): string => `${ref.namespace ?? homes[side]}/${ref.name}`;
  const keyOf = ({ ref }: ManifestObject): string =>
    `${ref.kind}.${groupOf(ref.apiVersion)}/${namesakes.keyOf(ref.name)}`;
  const isNamesake = (a: ManifestObject, b: ManifestObject): boolean => namesakes.match(placeOf(a, 0), placeOf(b, 1));
  const rules: (typeof isNamesake)[] = [
    (a, b) => a.template === b.template && a.ref.name === b.ref.name && isNamesake(a, b),
    (a, b) => a.template === b.template && isNamesake(a, b),
    (a, b) => a.ref.name === b.ref.name && isNamesake(a, b),
    isNamesake,
  ];
  const free: Map<string, ManifestObject[]> = groupBy(second, keyOf);
  const partners = new Map<ManifestObject, ManifestObject>();
  for (const rule of rules) {
    await yieldToEventLoop();
    for (const object of first.filter((each) => !partners.has(each))) {
      const candidates = free.get(keyOf(object)) ?? [];
      const index = candidates.findIndex((candidate) => rule(object, candidate));
      if (index >= 0) partners.set(object, candidates.splice(index, 1)[0]!);
    }
  }
  const rest = await detectRenames([
    ...first
      .filter((each) => !partners.has(each))
      .map((before): ObjectChange => ({ change: 'removed', before, fields: [] })),
    ...[...free.values()].flat().map((after): ObjectChange => ({ change: 'added', after, fields: [] })),
  ]);
  return [
    ...first.flatMap((before) => (partners.has(before) ? [{ before, after: partners.get(before) }] : [])),
    ...rest,
  ];
}
