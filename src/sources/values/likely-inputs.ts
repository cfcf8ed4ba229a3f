import { unique } from '../../base/collections.js';
import type { FieldChange } from '../../model/manifest/field-diff.js';
import { lastKey } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { isBlank, same, type Value } from '../../model/manifest/json.js';
import { bestOf, endsAlike, nameFit, placeWords, topicOf, nameWords } from './names.js';
import type { ChartInputs, ObjectField } from './rendering.js';
import { changedInputs, effectiveValues, isVisibleTo, itemChanges, scalarsIn, subchartOf } from './supplied.js';
import { decoded, isDistinctive, occurrencesOf } from './texts.js';

/** Each kind of evidence outranks any fit of names in the next. */
const RANK = { content: 300, namedContent: 200, switch: 100, rename: 0 };
/** The values with which charts let all their objects be renamed or moved. */
const RENAMES = /^(fullname|name|namespace)Override$/;

/**
 * The changed values that resemble the change of a field most, for when no stored template shows its cause.
 * Being the only change is no evidence: a random text or a lookup changes along with anything.
 */
export function likelyInputs(before: ChartInputs, after: ChartInputs, field: ObjectField): FieldChange[] {
  const [old, fresh] = [effectiveValues(before), effectiveValues(after)];
  const scoreOf = ({ path }: FieldChange): number | undefined =>
    resemblance({ path, change: 'changed', before: getField(old, path), after: getField(fresh, path) }, field);
  const inputs = changedInputs(before.values, after.values).filter(({ path }) => isVisibleTo(field.object, path));
  return bestOf(inputs, scoreOf).map((input) => {
    const [item, rival] = bestOf(itemChanges(input), scoreOf);
    return item && !rival ? item : input;
  });
}

function resemblance(input: FieldChange, field: ObjectField): number | undefined {
  if (same(input.before, input.after)) return undefined;
  const topic = topicOf(input.path, field.object);
  const place = placeWords(field);
  const fit = nameFit(topic, place);
  // An object holds many values, and none of them is why it exists.
  if (field.path.length === 0) {
    if (isSwitchFor(input, field) && fit > 0) return RANK.switch + fit;
    const isOwn = input.path.length === subchartOf(field.object).length + 1;
    return isOwn && RENAMES.test(lastKey(input.path)) ? RANK.rename : undefined;
  }

  const [was, is] = [field.before, field.after].map((side) => scalarsIn(decoded(field, side)).join('\n')) as [
    string,
    string,
  ];
  const moved = movedScalars(input, was, is);
  const isNamed = endsAlike(input.path, field.path);
  if (moved.some(isDistinctive)) return RANK.content + fit + Number(isNamed);

  const content = new Set([...place, ...changedWords(field)]);
  const isMentioned = topic.length > 0 && nameFit(topic, content) === topic.length;
  const isSameOnBothSides = typeof input.after !== 'boolean' && moved.join() === [is, was].join();
  if (moved.length > 0 && (isNamed || isMentioned || isSameOnBothSides))
    return RANK.namedContent + fit + Number(isNamed);
  const isAboutField = nameFit(topic, placeWords({ ...field, path: [] })) < topic.length;
  return isMentioned && isAboutField && isSwitchFor(input, field) ? RANK.switch + topic.length : undefined;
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
