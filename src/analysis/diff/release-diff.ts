import { groupBy } from '../../base/collections.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import { hookEvents, type ManifestObject } from '../../model/manifest/documents.js';
import { diffFields } from '../../model/manifest/field-diff.js';
import { same } from '../../model/manifest/json.js';
import { detectRenames, diffObjects } from '../../model/manifest/object-diff.js';
import { HIDDEN_NOTE } from '../../model/masking/free-texts.js';
import { Masker, type Reader } from '../../model/masking/masker.js';
import { placeOfRelease } from '../../model/release/outline.js';
import type { ReleaseState } from '../../sources/helm/release-state.js';
import { maskerFor, type Revision } from '../../sources/helm/revision.js';
import { type FieldEntry, type ObjectEntry, toFieldEntry, toObjectEntry } from './entries.js';

export interface DiffOptions {
  /** Unchanged lines around each change. */
  context: number;
  /** Kinds whose objects are listed without their contents. */
  suppress: readonly string[];
  hooks: 'none' | 'without-tests' | 'all';
  reader: Reader;
}

export interface RevisionSide {
  revision: number;
  status: string;
  chart: string;
  chartVersion: string;
  appVersion: string;
}

/** Masked, and plain data. */
export interface ReleaseDiff {
  cluster: string;
  namespace: string;
  name: string;
  from: RevisionSide;
  to: RevisionSide | { file: string };
  differs: boolean;
  /** Of the chart's name, version and appVersion. Null against a file, which states none. */
  chart: FieldEntry[] | null;
  /** Of the supplied values. Null against a file. */
  values: FieldEntry[] | null;
  objects: ObjectEntry[];
  /** What the reader might take to be compared, and is not. */
  notes: string[];
}

interface Contents {
  objects: readonly ManifestObject[];
  hooks: readonly ManifestObject[];
}

export async function diffRevisions(
  release: ReleaseState,
  before: Revision,
  after: Revision,
  options: DiffOptions,
): Promise<ReleaseDiff> {
  const masker = await maskerFor([before, after], new Masker(options.reader));
  const [old, fresh] = [await contentsOf(before), await contentsOf(after)];
  const objects = await diffContents(release, old, fresh, masker, options);
  const { chart, values } = await diffInputs(before, after, masker);
  return {
    ...placeOfRelease(release),
    from: sideOf(before),
    to: sideOf(after),
    differs: objects.length > 0 || values.length > 0 || !same(before.chart, after.chart),
    chart,
    values,
    objects,
    notes: masker.hidesFreeText && objects.length + values.length > 0 ? [HIDDEN_NOTE] : [],
  };
}

/** What two revisions were rendered from. */
export async function diffInputs(
  before: Revision,
  after: Revision,
  masker: Masker,
): Promise<Record<'chart' | 'values', FieldEntry[]>> {
  const chart = diffFields(before.chart, after.chart).map((field) => toFieldEntry(field, masker, undefined));
  const values: FieldEntry[] = [];
  for (const field of diffFields(before.values, after.values)) {
    await yieldToEventLoop();
    values.push(toFieldEntry(field, masker, (field.after === undefined ? before : after).values));
  }
  return { chart, values };
}

export async function diffAgainst(
  release: ReleaseState,
  recorded: Revision,
  candidate: { name: string; objects: readonly ManifestObject[] },
  options: DiffOptions,
): Promise<ReleaseDiff> {
  const masker = await maskerFor([recorded], new Masker(options.reader));
  const old = await contentsOf(recorded);
  const isHook = ({ body }: ManifestObject): boolean => hookEvents(body).length > 0;
  const fresh = { objects: candidate.objects.filter((each) => !isHook(each)), hooks: candidate.objects.filter(isHook) };
  const notes: string[] = [];
  const { newest } = release;
  if (newest.number > recorded.number) notes.push(`The newest revision is ${newest.number} (${newest.status}).`);
  // `helm get manifest` and `helm template --no-hooks` print none, and Helm deletes no hook that leaves a chart.
  if (fresh.hooks.length === 0 && comparedHooks(old, options).length > 0) {
    notes.push("The file has no hooks, so the record's hooks are not compared.");
    old.hooks = [];
  }
  const objects = await diffContents(release, old, fresh, masker, options);
  const sides = { from: sideOf(recorded), to: { file: candidate.name } };
  return {
    ...placeOfRelease(release),
    ...sides,
    differs: objects.length > 0,
    chart: null,
    values: null,
    objects,
    notes,
  };
}

async function diffContents(
  { namespace: home }: ReleaseState,
  before: Contents,
  after: Contents,
  masker: Masker,
  options: DiffOptions,
): Promise<ObjectEntry[]> {
  const all = [before, after].flatMap(({ objects, hooks }) => [...objects, ...hooks]);
  await masker.learnObjects(all.map(({ body }) => body)).settle();
  // A hook may share its name with an ordinary object, so each is paired within its own class.
  const changes = [
    ...(await detectRenames(await diffObjects(before.objects, after.objects, home))),
    ...(await detectRenames(await diffObjects(comparedHooks(before, options), comparedHooks(after, options), home))),
  ];
  const refs = groupBy(
    all.map(({ ref }) => ref),
    ({ name }) => name,
  );
  const presentation = { ...options, masker, home, refs };
  const entries: ObjectEntry[] = [];
  for (const change of changes) {
    await yieldToEventLoop();
    entries.push(toObjectEntry(change, presentation));
  }
  return entries;
}

export function comparedHooks({ hooks }: Contents, options: DiffOptions): readonly ManifestObject[] {
  if (options.hooks !== 'without-tests') return options.hooks === 'all' ? hooks : [];
  return hooks.filter(({ body }) => !hookEvents(body).every((event) => /^test(-success|-failure)?$/.test(event)));
}

export async function contentsOf(revision: Revision): Promise<Contents> {
  return { objects: await revision.objects(), hooks: revision.hookObjects() };
}

export function sideOf({ number, status, chart }: Revision): RevisionSide {
  return { revision: number, status, chart: chart.name, chartVersion: chart.version, appVersion: chart.appVersion };
}
