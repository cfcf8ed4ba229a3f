import { matchesGlob } from '../../base/collections.js';
import { type Json, listAt, textAt } from '../../model/manifest/json.js';
import { pointerCovers } from '../../model/manifest/json-pointer.js';
import { groupOf } from '../../model/manifest/object-ref.js';
import type { EditedField } from '../../model/release/reconciler.js';
import { jqPathCovers } from './jq-path.js';

/** Why Argo CD overlooks this field, if one of these `ignoreDifferences` says so. */
export function argoCdIgnoreReason(rules: readonly Json[], field: EditedField): string | undefined {
  const { object, path, manager, bodies } = field;
  const entries = (rule: Json, key: string): string[] => listAt(rule, key).map(String);
  const [matched] = rules
    .filter(
      (rule) =>
        matchesGlob(textAt(rule, 'group') ?? '', groupOf(object.apiVersion)) &&
        matchesGlob(textAt(rule, 'kind') ?? '', object.kind) &&
        (['name', 'namespace'] as const).every((key) => (textAt(rule, key) || object[key]) === object[key]),
    )
    .flatMap((rule) => [
      ...entries(rule, 'jsonPointers').filter((pointer) => pointerCovers(pointer, path, bodies)),
      ...entries(rule, 'jqPathExpressions').filter((expression) => jqPathCovers(expression, path, bodies)),
      ...entries(rule, 'managedFieldsManagers').flatMap((name) => (name === manager ? `what ${name} writes` : [])),
    ]);
  return matched && `ignoreDifferences names ${matched}`;
}
