import { fieldsOf } from '../../model/manifest/field-diff.js';
import { type Path, prefixesOf, startsWith } from '../../model/manifest/field-path.js';
import { covers, getField } from '../../model/manifest/fields.js';
import { isBlank, type JsonObject, same } from '../../model/manifest/json.js';
import { identityOf } from '../../model/manifest/object-ref.js';
import { EARLIER_BASIS, type Goal, type Solution } from './goals.js';
import { likelyEdit } from './likely-edit.js';
import { likelyInputs } from './likely-inputs.js';
import { endsAlike } from './names.js';
import type { FoundValues, Rendering } from './rendering.js';
import { effectiveValues, isVisibleTo, restoreInputs, scalarsIn, supply, upToList } from './supplied.js';
import { decoded, isDistinctive, occurrencesOf } from './texts.js';

/** Values that meet a goal by all appearances. `values` has the changes for other goals already. */
export function likelySolution(
  source: Rendering,
  values: JsonObject,
  goal: Goal,
  precedent: Rendering | undefined,
): Solution | undefined {
  const current = { ...source, values };
  const [lost, rival] = precedent ? likelyInputs(source, precedent, goal) : [];
  if (precedent && lost && !rival && isEnough(lost.path, source, precedent, goal)) {
    const paths = [...switchesOver(lost.path, source, precedent), lost.path];
    return { values: restoreInputs(precedent, current, paths), paths, basis: EARLIER_BASIS, confidence: 'likely' };
  }
  const likely = likelyEdit(source, goal, goal.object.body);
  if (!likely) return undefined;
  const { edit, basis } = likely;
  const [original, held] = [source, current].map((inputs) => getField(effectiveValues(inputs), edit.path));
  // Another goal needs something else of the same value.
  if (!same(held, original) && !same(held, edit.value)) return undefined;
  // Changing a part of an object's name deletes that object.
  if (typeof original === 'string' && source.objects.some(({ ref }) => occurrencesOf(original, ref.name).length > 0))
    return undefined;
  return { values: supply(current, edit), paths: [upToList(edit.path)], basis, confidence: 'likely' };
}

/** Whether going back to this value alone would give the field, as far as that can be told. */
function isEnough(path: Path, source: Rendering, precedent: Rendering, goal: Goal): boolean {
  const isSameChart = source.revision?.chart.version === precedent.revision?.chart.version;
  if (!isSameChart && getField(precedent.values, path) === undefined) return false;
  const inputs = [source, precedent].map((side) => getField(effectiveValues(side), path));
  const [now, then, before, after] = [...inputs, decoded(goal, goal.before), decoded(goal, goal.after)];
  const areTexts = [now, then, before, after].every((each) => typeof each === 'string' && each !== '');
  return !areTexts || String(before).split(String(now)).join(String(then)) === after;
}

/** The switches around a value that were on then, and are off now. */
function switchesOver(path: Path, source: Rendering, precedent: Rendering): Path[] {
  const [now, then] = [effectiveValues(source), effectiveValues(precedent)];
  return prefixesOf(upToList(path).slice(0, -1))
    .flatMap((parent) => ['enabled', 'create'].map((key) => [...parent, key]))
    .filter((each) => !startsWith(each, path) && getField(then, each) === true && !getField(now, each));
}

/** The other fields that show what one of these values was, and so probably follow it. */
export function likelySideEffects(
  source: Rendering,
  paths: readonly Path[],
  goals: readonly Goal[],
): FoundValues['alsoSets'] {
  const effective = effectiveValues(source);
  return paths.flatMap((input) => {
    const old = getField(effective, input);
    if (typeof old === 'object' || isBlank(old)) return [];
    return source.objects
      .filter((object) => isVisibleTo(object, input))
      .flatMap((object) => fieldsOf(object.body).map((path) => ({ object, path })))
      .filter((field) => {
        const texts = scalarsIn(decoded(field, getField(field.object.body, field.path)));
        const isGoal = goals.some(
          (goal) =>
            identityOf(goal.object.ref) === identityOf(field.object.ref) &&
            covers(goal.path, field.path, field.object.body),
        );
        const isTelling = isDistinctive(String(old)) || endsAlike(input, field.path);
        return !isGoal && isTelling && texts.some((text) => occurrencesOf(String(old), text).length > 0);
      })
      .map(({ object, path }) => ({ ref: object.ref, path }));
  });
}
