import { isSelector, lastKey, prefixesOf } from '../../model/manifest/field-path.js';
import { getField, itemKey } from '../../model/manifest/fields.js';
import { child, type JsonObject, listAt, same, type Value } from '../../model/manifest/json.js';
import { agrees, counterpartIn } from './agreement.js';
import type { Goal } from './goals.js';
import { KEY_MARK, VALUE_MARK } from './probes.js';
import { scalarsIn } from './supplied.js';
import type { TemplateChoices } from './template-choices.js';

/**
 * Whether the template shows that no value sets the field. It must spell out what the field has, or never mention
 * what the field should get. And no switch or probe may change the field, or add to the map or list that holds it.
 */
export function isFixedIn(choices: TemplateChoices, goal: Goal, source: string): boolean {
  const { object, path } = goal;
  const body = counterpartIn(choices.output, object.ref);
  if (path.length === 0 || choices.output?.hasGuessed || !agrees(body, object.body)) return false;
  if (!(goal.change === 'added' ? isUnmentioned(goal, source) : isSpeltOut(goal, source))) return false;

  const states = [choices, ...choices.behindSwitches];
  const outputs = states.flatMap(({ output, probes }) => [output, ...probes.map((probe) => probe.output)]);
  const bodies = outputs.map((output) => counterpartIn(output, object.ref)).filter((other) => other !== undefined);
  return bodies.every((other) => same(getField(other, path), goal.before) && !isOpenedBy(other, goal));
}

function isSpeltOut({ path, before }: Goal, source: string): boolean {
  const key = `${lastKey(path)}:`;
  const lines = source.split('\n').map((line) => line.trim().replace(/^- /, '').replaceAll('"', ''));
  const setting = lines.filter((line) => line.startsWith(key)).map((line) => line.slice(key.length).trim());
  return typeof before !== 'object' && setting.includes(String(before)) && new Set(setting).size === 1;
}

function isUnmentioned({ path, object }: Goal, source: string): boolean {
  const last = path.at(-1)!;
  if (!isSelector(last)) return !source.includes(lastKey(path));
  // An item that takes its name from a value could be renamed into the wanted one.
  const siblings = listAt(getField(object.body, path.slice(0, -1)));
  return Object.entries(last).every(
    ([key, name]) =>
      !source.includes(name) && siblings.every((item) => source.includes(`${key}: ${itemKey(item, key)}\n`)),
  );
}

/** A mark stands in a block around the field, so some value is copied there. */
function isOpenedBy(body: JsonObject, { path, object }: Goal): boolean {
  const isMarked = (value: Value): boolean =>
    scalarsIn(value).some((text) => text.includes(VALUE_MARK) || text.includes(KEY_MARK));
  return [[], ...prefixesOf(path.slice(0, -1))].some((block) => {
    const held = getField(body, block);
    // A new item of a list further out, such as another container, is not the one that holds the field.
    const lacksItem = getField(object.body, path.slice(0, block.length + 1)) === undefined;
    if (Array.isArray(held))
      return lacksItem && held.length > listAt(getField(object.body, block)).length && isMarked(held);
    return held === VALUE_MARK || child(held, KEY_MARK) !== undefined;
  });
}
