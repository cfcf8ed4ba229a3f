import { outstanding, type Transition } from '../../../analysis/drift/transition.js';
import { unique } from '../../../base/collections.js';
import { lastKey, type Path, startsWith } from '../../../model/manifest/field-path.js';
import { type FieldEdit, getField } from '../../../model/manifest/fields.js';
import { type Json, type JsonObject, listAt, same } from '../../../model/manifest/json.js';
import { compareObject, type Difference } from '../../../model/schema/compare.js';
import { editsToMatch } from './drift-edits.js';

/** The edits that take a live object to a revision, in the fields on which the revisions disagree and no others. */
export function transitionEdits(transition: Transition): FieldEdit[] {
  const { wanted, live, shape } = transition;
  const differences = outstanding(transition);
  const isSet = ({ path }: Difference): boolean => shape.at(path).isSet || lastKey(path) === 'finalizers';
  const fields = differences
    .filter((difference) => !isSet(difference))
    .map(({ path, kind }) => ({ path, reordered: kind === 'reordered' }));
  return [
    ...staleDefaults(transition, differences).map((path) => ({ path })),
    ...editsToMatch(wanted, live, fields),
    ...differences.filter(isSet).flatMap(({ path }) => mergeSet(transition, path)),
  ];
}

/** Members that no revision put there, such as a controller's finalizer, stay. */
function mergeSet({ wanted, earlier, live }: Transition, path: Path): FieldEdit[] {
  const members = (body: JsonObject): Json[] => listAt(getField(body, path));
  const dropped = earlier.flatMap(members).filter((member) => !members(wanted).includes(member));
  const merged = unique([...members(live).filter((member) => !dropped.includes(member)), ...members(wanted)]);
  return same(merged, members(live)) ? [] : [{ path, value: merged.length > 0 ? merged : undefined }];
}

/** To Helm an item with a new key is a new item, so a target port that defaulted to the old port follows the new one. */
function staleDefaults({ wanted, live, shape }: Transition, differences: readonly Difference[]): Path[] {
  const rekeyed = differences.filter(({ path }) => shape.isItemKey(path)).map(({ path }) => path.slice(0, -1));
  if (rekeyed.length === 0) return [];
  return compareObject(wanted, live, shape)
    .filter(({ kind, path }) => kind === 'default' && lastKey(path) === 'targetPort')
    .flatMap(({ path }) => (rekeyed.some((item) => startsWith(path, item)) ? [path] : []));
}
