import { unique } from '../../base/collections.js';
import type { FieldChange } from '../../model/manifest/field-diff.js';
import { lastKey } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { isBlank, same, type Value } from '../../model/manifest/json.js';
import { bestOf, endsAlike, nameFit, placeWords, topicOf, nameWords } from './names.js';
import type { ChartInputs, ObjectField } from './rendering.js';
import { changedInputs, effectiveValues, isVisibleTo, itemChanges, scalarsIn, subchartOf } from './supplied.js';
import { decoded, isDistinctive, isTooLargeToSearch, occurrencesOf, replacementFor } from './texts.js';

/** A score for a changed value, or none. */
type Resemblance = (input: FieldChange) => number | undefined;

/** Each kind of evidence outranks any fit of names in the next. */
const RANK = { content: 300, namedContent: 200, switch: 100, hint: 0 };
/** The values with which charts let all their objects be renamed or moved. */
const RENAMES = /^(fullname|name|namespace)Override$/;

/**
 * The changed values that resemble the change of a field most, for when no stored template shows its cause.
 * Being the only change is no evidence: a random text or a lookup changes along with anything.
 */
export function likelyInputs(before: ChartInputs, after: ChartInputs, field: ObjectField): FieldChange[] {
  const [old, fresh] = [effectiveValues(before), effectiveValues(after)];
  const inputs = changedInputs(before.values, after.values).filter(({ path }) => isVisibleTo(field.object, path));
  const scalars = inputs.flatMap((input) => [...scalarsIn(input.before), ...scalarsIn(input.after)]);
  if (isTooLargeToSearch(inputs.length + scalars.length, field)) return [];
  const resemblance = field.path.length === 0 ? resemblanceToObject(field) : resemblanceToField(field);
  const scoreOf = ({ path }: FieldChange): number | undefined => {
    const [was, is] = [getField(old, path), getField(fresh, path)];
    return same(was, is) ? undefined : resemblance({ path, change: 'changed', before: was, after: is });
  };
  return bestOf(inputs, scoreOf).map((input) => {
    const [item, rival] = bestOf(itemChanges(input), scoreOf);
    return item && !rival ? item : input;
  });
}

/** An object holds many values, and is not there because of them. Only its switch and its name count. */
function resemblanceToObject(field: ObjectField): Resemblance {
  const { object } = field;
  return (input) => {
    const fit = nameFit(topicOf(input.path, object), placeWords(field));
    const key = lastKey(input.path);
    const name = /namespace/i.test(key) ? object.ref.namespace : object.ref.name;
    if (/name/i.test(key) && name && name === (field.change === 'added' ? input.after : input.before))
      return RANK.content + fit;
    if (isSwitchFor(input, field) && fit > 0) return RANK.switch + fit;
    return input.path.length === subchartOf(object).length + 1 && RENAMES.test(key) ? RANK.hint : undefined;
  };
}

function resemblanceToField(field: ObjectField): Resemblance {
  const [was = '', is = ''] = [field.before, field.after].map((side) => scalarsIn(decoded(field, side)).join('\n'));
  const [place, objectWords] = [placeWords(field), placeWords({ ...field, path: [] })];
  const content = new Set([...changedWords(field), ...nameWords(lastKey(field.path))]);
  const anywhere = new Set([...place, ...content]);
  const areAllIn = (words: readonly string[], set: ReadonlySet<string>): boolean =>
    words.length > 0 && words.every((word) => set.has(word));

  return (input) => {
    const [topic, ownKey] = [topicOf(input.path, field.object), topicOf(input.path.slice(-1), field.object)];
    const isNamed = endsAlike(input.path, field.path) || (ownKey.length > 1 && areAllIn(ownKey, place));
    const fit = nameFit(topic, place) + Number(isNamed);
    const moved = movedScalars(input, was, is);
    if (moved.some(isDistinctive)) return RANK.content + fit;

    const isFlag = typeof (input.after ?? input.before) === 'boolean';
    const isReplaced = (): boolean => !isFlag && replacementFor(String(input.before), was, is) === String(input.after);
    if (moved.length > 0 && (isNamed || areAllIn(topic, anywhere) || isReplaced())) return RANK.namedContent + fit;
    if (!isSwitchFor(input, field)) return undefined;
    if (areAllIn(topic, anywhere) && !areAllIn(topic, objectWords)) return RANK.switch + topic.length;
    // As `faults.delay` adds `--random-delay`.
    return isFlag && areAllIn(ownKey, content) ? RANK.hint + fit : undefined;
  };
}

/** What the value gained or lost, and the field with it. If one text replaced another, both must agree. */
function movedScalars({ before, after }: FieldChange, was: string, is: string): string[] {
  const [old, fresh] = [new Set(scalarsIn(before)), new Set(scalarsIn(after))];
  const growth = (text: string): number => occurrencesOf(text, is).length - occurrencesOf(text, was).length;
  const gained = [...fresh].filter((text) => !old.has(text) && growth(text) > 0);
  const lost = [...old].filter((text) => !fresh.has(text) && growth(text) < 0);
  const isReplacement = [before, after].every((side) => typeof side !== 'object' && !isBlank(side)) && was && is;
  const agrees = occurrencesOf(String(before), was).length > 0 && occurrencesOf(String(after), is).length > 0;
  return isReplacement && !agrees ? [] : [...gained, ...lost];
}

/** A switch adds or removes something. It does not turn one text into another. */
function isSwitchFor(input: FieldChange, { change, before, after }: ObjectField): boolean {
  const isOn = (value: Value): boolean => !isBlank(value) && value !== false;
  const isResized = Array.isArray(before) && Array.isArray(after) && before.length !== after.length;
  return isOn(input.before) !== isOn(input.after) && (change !== 'changed' || isResized);
}

function changedWords({ before, after }: ObjectField): string[] {
  const [old, fresh] = [before, after].map((side) => new Set(nameWords(JSON.stringify(side ?? ''))));
  return unique([...old!, ...fresh!]).filter((word) => old!.has(word) !== fresh!.has(word));
}
