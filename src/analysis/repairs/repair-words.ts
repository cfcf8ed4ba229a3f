import { firstLines, formatTime, truncate } from '../../base/words.js';
import type { Value } from '../../model/manifest/json.js';
import { formatValue } from '../../model/manifest/show.js';
import { listRepaired, nameRepaired, type ReleaseHistory, type Repair, type RepairedField } from './repair.js';

const FIELDS_SHOWN = 6;

/** "the fix of run ID (Service/web spec.type)". */
export function nameRepair({ run, fields, returnsTo }: Repair, seen: ReleaseHistory): string {
  return returnsTo ? `the rollback of run ${run.id}` : `the fix of run ${run.id} (${listRepaired(fields, seen)})`;
}

export function describeRepairRun({ run, revision }: Repair): string {
  const where = revision === undefined ? 'changed the live objects' : `wrote revision ${revision}`;
  return `Run ${run.id} (${run.runbook}) ${where} at ${formatTime(run.at)}.`;
}

/** One line for each field: what it is with the fix, and what `other` has. */
export function describeRepairedFields(
  { fields, returnsTo }: Pick<Repair, 'fields' | 'returnsTo'>,
  seen: ReleaseHistory,
  other: string,
  valueOf: (field: RepairedField) => Value = ({ before }) => before,
): string[] {
  const fix = returnsTo ? 'after the rollback' : 'with the fix';
  const lines = fields.map((field) => {
    const { object, path, after } = field;
    const name = nameRepaired(field, seen);
    if (path.length === 0)
      return `${name} is ${after ? 'there' : 'gone'} ${fix}, and ${after ? 'not ' : ''}in ${other}.`;
    const body = seen.objects.find(
      ({ recorded }) => recorded.ref.kind === object.kind && recorded.ref.name === object.name,
    )?.live;
    const [fixed, then] = seen.masker.pair(object.kind, path, after, valueOf(field), body);
    return `${name} ${describeValues(fixed, then, fix, other)}.`;
  });
  return firstLines(lines, FIELDS_SHOWN);
}

/** Two files look alike once they are cut short, so this shows the first line in which they differ. */
function describeValues(fixed: Value, then: Value, fix: string, other: string): string {
  const [left, right] = [fixed, then].map((value) => (typeof value === 'string' ? value.split('\n') : []));
  const line = left!.length > 1 && right!.length > 1 ? left!.findIndex((text, index) => text !== right![index]) : -1;
  if (line < 0) return `is ${quoted(fixed)} ${fix}, and ${quoted(then)} in ${other}`;
  return `has ${formatValue(left![line])} in line ${line + 1} ${fix}, and ${formatValue(right![line])} in ${other}`;
}

/** A bare word would read as part of the sentence. */
function quoted(value: Value): string {
  return typeof value === 'string' && /^[a-z]+$/i.test(value) ? `"${truncate(value, 160)}"` : formatValue(value);
}
