import type { FieldEdit } from '../../model/manifest/fields.js';
import { isBlank, type Json } from '../../model/manifest/json.js';
import { readWord } from '../../model/manifest/yaml-schema.js';
import type { Goal } from './goals.js';
import { endsAlike } from './names.js';
import type { ReadValue } from './probes.js';
import { scalarsIn } from './supplied.js';
import { goKind } from './templates/go-values.js';
import { changedLines, decoded, occurrencesOf, replacementFor, typedLike, withLinesChanged } from './texts.js';

const MOST_LINES = 8;

/** Edits of values that the field shows already, or that are named after it. Each is a guess, to be rendered. */
export function directEdits(nodes: readonly ReadValue[], goal: Goal): FieldEdit[] {
  const { lost, gained } = changedLines(goal);
  const [before, after] = [decoded(goal, goal.before), decoded(goal, goal.after)];
  const gone = [...lost, ...(goal.change === 'removed' ? [JSON.stringify(goal.path)] : [])].join('\n');
  const isGone = (text: string): boolean => occurrencesOf(text, gone).length > 0;

  const replacements = (value: string | number): Json[] => {
    const texts = lost
      .slice(0, MOST_LINES)
      .flatMap((old) =>
        gained.slice(0, MOST_LINES).flatMap((fresh) => replacementFor(String(value), old, fresh) ?? []),
      );
    const isFile = typeof value === 'string' && typeof before === 'string' && typeof after === 'string';
    const file = isFile ? withLinesChanged(value, before, after) : undefined;
    return [
      ...texts.flatMap((text) => [typedLike(value, text), text, readWord(text) ?? text]),
      ...(file ? [file] : []),
    ];
  };

  return nodes.flatMap(({ path, value }) => {
    const values: (Json | undefined)[] = [];
    if (typeof value === 'boolean') values.push(!value);
    else if ((value ?? null) === null) values.push(true, false);
    else if (typeof value !== 'object' && value !== '') values.push(...replacements(value!));
    if (after !== undefined && ((value ?? '') === '' || goKind(value) === goKind(after)) && endsAlike(path, goal.path))
      values.push(after);
    if (!isBlank(value) && (isGone(String(path.at(-1))) || scalarsIn(value).slice(0, MOST_LINES).some(isGone)))
      values.push(undefined, ...(typeof value === 'string' ? [''] : Array.isArray(value) ? [[]] : []));
    return values.map((each) => ({ path, value: each }));
  });
}
