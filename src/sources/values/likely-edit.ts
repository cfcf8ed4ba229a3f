import { lastKey, type Path } from '../../model/manifest/field-path.js';
import { type FieldEdit, getField } from '../../model/manifest/fields.js';
import { child, isBlank, isObject, type Json, type JsonObject, same, type Value } from '../../model/manifest/json.js';
import { editWithin } from './copied-block.js';
import { bestOf, endsAlike, nameFit, placeWords, topicOf } from './names.js';
import type { ChartInputs, ObjectField } from './rendering.js';
import {
  defaultsOf,
  effectiveValues,
  isVisibleTo,
  nodesIn,
  scalarsIn,
  subchartOf,
  type ValueNode,
} from './supplied.js';
import { decoded, isDistinctive, replacementFor, typedLike } from './texts.js';

export interface LikelyEdit {
  edit: FieldEdit;
  basis: string;
}

/** A value's place among the others, and the field that it may set. */
interface Pairing {
  node: ValueNode;
  field: ObjectField;
  /** The object as it was rendered. */
  body: JsonObject;
  defaults: JsonObject;
}

/** The edit of the one value that looks like the source of a field, for when no stored template shows it. */
export function likelyEdit(inputs: ChartInputs, field: ObjectField, body: JsonObject): LikelyEdit | undefined {
  const depth = subchartOf(field.object).length;
  const nodes = nodesIn(effectiveValues(inputs)).filter(
    ({ path }) => path.length > depth && isVisibleTo(field.object, path),
  );
  for (const rule of [wholeValue, partOfText, imageTag, copiedBlock, emptyValue]) {
    const candidates = nodes.flatMap((node) => rule({ node, field, body, defaults: defaultsOf(inputs) }) ?? []);
    const [best, rival] = bestOf(candidates, ({ edit }) => fitOf(edit.path, field));
    if (best) return rival ? undefined : best;
  }
  return undefined;
}

function fitOf(input: Path, field: ObjectField): number {
  return nameFit(topicOf(input, field.object), placeWords(field));
}

function wholeValue({ node: { path, value }, field, defaults }: Pairing): LikelyEdit | undefined {
  const [before, after] = [decoded(field, field.before), decoded(field, field.after)];
  if (!isScalar(value) || !isScalar(before) || String(value) !== String(before)) return undefined;
  // Without a default, the field probably goes when the value does.
  const goes = after === undefined && isBlank(getField(defaults, path));
  if (!goes && !isScalar(after)) return undefined;
  const isNamed = endsAlike(path, field.path) && fitOf(path, field) > 0;
  // A port, or a word such as Always, is shared by values that have nothing to do with each other.
  const isRare = isDistinctive(String(value)) && !/^(\d+|[A-Za-z]+)$/.test(String(value));
  if (!isNamed && !(isRare && !goes && fitOf(path, field) >= -1)) return undefined;
  return {
    edit: { path, value: goes ? getField(defaults, path) : typedLike(value, String(after)) },
    basis: 'it equals the field',
  };
}

function partOfText({ node: { path, value }, field }: Pairing): LikelyEdit | undefined {
  if (!isScalar(value) || !isDistinctive(String(value))) return undefined;
  const [old, fresh] = [field.before, field.after].map((side) => scalarsIn(decoded(field, side)));
  const [before, ...others] = old!.filter((text) => !fresh!.includes(text));
  const [after] = fresh!.filter((text) => !old!.includes(text));
  if (!before || !after || others.length > 0 || old!.length !== fresh!.length || before === String(value))
    return undefined;
  const text = replacementFor(String(value), before, after);
  if (text === undefined || (text.includes('\n') && !String(value).includes('\n'))) return undefined;
  // What is added beside a value, such as a tag after a repository, is not part of it.
  if (lastKey(field.path) === 'image' && /[:@]/.test(text) !== /[:@]/.test(String(value))) return undefined;
  const line = before.split('\n').find((each) => each.includes(String(value))) ?? '';
  const place = placeWords({ ...field, path: [...field.path, line] });
  if (!topicOf(path, field.object).some((word) => place.has(word))) return undefined;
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
  return edit && (isTelling || fitOf(node.path, field) > 0)
    ? { edit, basis: 'the object holds a copy of it' }
    : undefined;
}

/** Nothing but its name speaks for an empty value, so every word of that must fit. */
function emptyValue({ node, field }: Pairing): LikelyEdit | undefined {
  if (!isBlank(node.value) || field.after === undefined) return undefined;
  const block = blockNamedLike(node, field);
  if (!block) return undefined;
  const topic = topicOf(node.path, field.object);
  // Outside a pod, every object has such fields as annotations, so the name must say which object is meant.
  const least = field.path[1] === 'template' && field.path[2] === 'spec' ? 1 : field.path[1] === 'replicas' ? 1 : 2;
  if (topic.length < least || nameFit(topic, placeWords({ ...field, path: block })) < topic.length) return undefined;
  const isScalarField = block.length === field.path.length && field.change === 'added' && isScalar(field.after);
  const edit =
    typeof node.value === 'object' && node.value !== null
      ? editWithin(node, block, field)
      : isScalarField && { path: node.path, value: field.after };
  return edit ? { edit, basis: 'it is empty, and is named after the field' } : undefined;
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
