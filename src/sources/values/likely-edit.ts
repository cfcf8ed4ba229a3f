import { lastKey, type Path } from '../../model/manifest/field-path.js';
import { type FieldEdit, getField } from '../../model/manifest/fields.js';
import {
  child,
  dig,
  isBlank,
  isObject,
  type Json,
  type JsonObject,
  same,
  textAt,
  type Value,
} from '../../model/manifest/json.js';
import { editWithin } from './copied-block.js';
import { bestOf, endsAlike, nameFit, nameWords, placeWords, topicOf } from './names.js';
import type { ObjectField, Rendering } from './rendering.js';
import {
  defaultsOf,
  effectiveValues,
  isVisibleTo,
  nodesIn,
  scalarsIn,
  subchartOf,
  type ValueNode,
} from './supplied.js';
import { changedLines, decoded, isDistinctive, isTooLargeToSearch, replacementFor, typedLike } from './texts.js';

const ADDITIVE = /^(extra|additional)|(labels|annotations|env)$/i;

interface LikelyEdit {
  edit: FieldEdit;
  basis: string;
}

/** A value's place among the others, and the field that it may set. */
interface Pairing {
  node: ValueNode;
  field: ObjectField;
  /** The object as it was rendered. */
  body: JsonObject;
  lines: { lost: string[]; gained: string[] };
  defaults: JsonObject;
  /** How many objects of the same chart or subchart have pods. */
  workloads: number;
}

/** The edit of the one value that looks like the source of a field, for when no stored template shows it. */
export function likelyEdit(source: Rendering, field: ObjectField, body: JsonObject): LikelyEdit | undefined {
  const siblings = source.objects.filter((object) => same(subchartOf(object), subchartOf(field.object)));
  const workloads = siblings.filter((object) => dig(object.body, 'spec', 'template')).length;
  const defaults = defaultsOf(source);
  const depth = subchartOf(field.object).length;
  const nodes = nodesIn(effectiveValues(source)).filter(
    ({ path }) => path.length > depth && isVisibleTo(field.object, path),
  );
  if (isTooLargeToSearch(nodes.length, field)) return undefined;
  const lines = changedLines(field);
  for (const rule of [wholeValue, partOfText, imageTag, copiedBlock, namedItems, emptyValue]) {
    const candidates = nodes.flatMap((node) => rule({ node, field, body, lines, defaults, workloads }) ?? []);
    const [best, rival] = bestOf(candidates, ({ edit }) => fitOf(edit.path, field));
    if (best) return rival ? undefined : best;
  }
  return undefined;
}

function fitOf(input: Path, field: ObjectField): number {
  return nameFit(topicOf(input, field.object), placeWords(field));
}

function fitsWholly(input: Path, field: ObjectField): boolean {
  return fitOf(input, field) === topicOf(input, field.object).length;
}

function wholeValue({ node: { path, value }, field, defaults }: Pairing): LikelyEdit | undefined {
  const [before, after] = [decoded(field, field.before), decoded(field, field.after)];
  if (!isScalar(value) || !isScalar(before) || String(value) !== String(before)) return undefined;
  // Without a default, the field probably goes when the value does.
  const goes = after === undefined && isBlank(getField(defaults, path));
  if (!goes && !isScalar(after)) return undefined;
  const isNamed =
    endsAlike(path, field.path) && (isDistinctive(String(value)) ? fitOf(path, field) > 0 : fitsWholly(path, field));
  // A port, or a word such as Always, is shared by values that have nothing to do with each other.
  const isRare = isDistinctive(String(value)) && !/^(\d+|[A-Za-z]+)$/.test(String(value));
  if (!isNamed && !(isRare && !goes && fitOf(path, field) >= -1)) return undefined;
  return {
    edit: { path, value: goes ? getField(defaults, path) : typedLike(value, String(after)) },
    basis: 'it equals the field',
  };
}

function partOfText({ node: { path, value }, field, lines: { lost, gained } }: Pairing): LikelyEdit | undefined {
  if (!isScalar(value) || !isDistinctive(String(value)) || lost.length !== 1 || gained.length !== 1) return undefined;
  const [old, line] = [String(value), lost[0]!];
  const text = line === old ? undefined : replacementFor(old, line, gained[0]!);
  if (text === undefined) return undefined;
  const fit = nameFit(topicOf(path, field.object), placeWords({ ...field, path: [...field.path, line] }));
  // What is added beside a value, such as a tag after a repository, may be no part of it.
  const isRider =
    lastKey(field.path) === 'image' ? /[:@]/.test(text) !== /[:@]/.test(old) : text.includes(old) && fit <= 0;
  if (isRider || fit === -topicOf(path, field.object).length) return undefined;
  return { edit: { path, value: typedLike(value, text) }, basis: 'it is the part of the text that changes' };
}

/** An empty tag stands for the chart's appVersion, so it is known by the repository beside it. */
function imageTag({ node: { path, value }, field: { before, after, path: at } }: Pairing): LikelyEdit | undefined {
  const [repository, tag] = [child(value, 'repository'), child(value, 'tag')];
  if (lastKey(at) !== 'image' || typeof repository !== 'string' || tag === undefined || !isBlank(tag)) return undefined;
  const [old, fresh] = [before, after].map((image) => /^([^@]+):([\w.-]+)$/.exec(String(image)));
  if (!old || !fresh || old[1] !== fresh[1] || !repository || !old[1]!.endsWith(repository)) return undefined;
  return { edit: { path: [...path, 'tag'], value: fresh[2] }, basis: "it stands beside the image's repository" };
}

function copiedBlock({ node, field, body }: Pairing): LikelyEdit | undefined {
  if (typeof node.value !== 'object' || isBlank(node.value) || typeof node.path.at(-1) !== 'string') return undefined;
  const block = blockNamedLike(node, field);
  if (!block || !holds(getField(body, block), node.value)) return undefined;
  const isTelling = scalarsIn(node.value).some(isDistinctive);
  const edit = editWithin(node, block, field);
  return edit && (isTelling || fitsWholly(node.path, field))
    ? { edit, basis: 'the object holds a copy of it' }
    : undefined;
}

/** A map such as `env: {HOST: db}`, whose entries are the items of a list. */
function namedItems({ node: { path, value }, field, body }: Pairing): LikelyEdit | undefined {
  const item = field.after ?? field.before;
  const name = textAt(item, 'name');
  const isPair = !!name && same(item, { name, value: textAt(item, 'value') ?? null });
  if (!isPair || !isObject(value) || isBlank(value) || !endsAlike(path, field.path)) return undefined;
  const items = Object.entries(value).map(([key, entry]) => ({ name: key, value: String(entry) }));
  if (!holds(getField(body, field.path.slice(0, -1)), items) || !field.after !== Object.hasOwn(value, name))
    return undefined;
  return { edit: { path: [...path, name], value: child(field.after, 'value') }, basis: 'the list holds its entries' };
}

/** Nothing but its name speaks for an empty value, so that must leave no doubt. */
function emptyValue({ node, field, body, workloads }: Pairing): LikelyEdit | undefined {
  const block = isBlank(node.value) && field.after !== undefined && blockNamedLike(node, field);
  if (!block || !namesPlace(node.path, { ...field, path: block }, body, workloads)) return undefined;
  // Where the chart puts an argument among its own cannot be told, nor whether it is in `command`.
  if (lastKey(block) === 'args') return undefined;
  // Such a value as `affinity` takes the place of what the chart has there.
  if (!isBlank(getField(body, block)) && !ADDITIVE.test(lastKey(node.path))) return undefined;
  const isOwnField =
    block.length === field.path.length && isScalar(field.after) && lastKey(node.path) === lastKey(block);
  const edit =
    typeof node.value === 'object' && node.value !== null
      ? editWithin(node, block, field)
      : isOwnField && { path: node.path, value: field.after };
  return edit ? { edit, basis: 'it is empty, and is named after the field' } : undefined;
}

/** Every word of the value's name fits the place, and they tell it from others: which object, and which container. */
function namesPlace(input: Path, field: ObjectField, body: JsonObject, workloads: number): boolean {
  const { object, path } = field;
  const topic = topicOf(input, object);
  const mentions = (text: string): boolean => nameWords(text).some((word) => topic.includes(word));
  if (nameFit(topic, placeWords(field)) < topic.length) return false;
  if (path[1] !== 'template') return mentions(object.ref.kind) || (path[1] === 'replicas' && workloads === 1);
  if (path[2] === 'metadata' && !mentions('pod')) return false;
  const container = path.length > 5 ? getField(body, path.slice(0, 5)) : undefined;
  const isMain = !container || container === getField(body, [...path.slice(0, 3), 'containers', 0]);
  const objectWords = nameWords(object.ref.name);
  const ownName = nameWords(textAt(container, 'name') ?? '').filter((word) => !objectWords.includes(word));
  return (isMain || mentions(ownName.join(' '))) && (workloads === 1 || mentions(object.ref.name));
}

function blockNamedLike({ path }: ValueNode, field: ObjectField): Path | undefined {
  const prefixes = field.path.map((_, depth) => field.path.slice(0, depth + 1));
  return prefixes.findLast((prefix) => typeof prefix.at(-1) === 'string' && endsAlike(path, prefix));
}

function holds(block: Value, value: Json): boolean {
  if (Array.isArray(value))
    return Array.isArray(block) && value.every((item) => block.some((other) => same(item, other)));
  return isObject(value) && Object.keys(value).every((key) => same(value[key], child(block, key)));
}

function isScalar(value: Value): value is string | number | boolean {
  return typeof value !== 'object' && !isBlank(value);
}
