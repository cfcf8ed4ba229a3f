import { unique, uniqueBy } from '../../../base/collections.js';
import { formatTime, listOf } from '../../../base/words.js';
import { fieldOwnersOf } from '../../../model/field-ownership/managed-fields.js';
import { helmEntries } from '../../../model/field-ownership/managers.js';
import { formatPath, type Path } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { formatValue } from '../../../model/manifest/show.js';
import { type Clash, findClashes, isCombination } from './clashing-fields.js';
import type { Complaint } from './complaints.js';
import { describeWanted } from './origin.js';
import type { RefusalMeaning, RefusedWrite, Trace } from './refusal.js';

const MERGES = 'Helm merges the chart into the live object, and keeps the fields that the chart never set.';

/** Without the object, a complaint about two fields that exclude each other can only hint at a hand edit. */
export function clashMeaning(complaints: readonly Complaint[]): Partial<RefusalMeaning> {
  if (!complaints.some(isCombination)) return {};
  return {
    advice: `${MERGES} If the chart sets only one of the two fields, remove the other from the live object. Otherwise correct the chart.`,
  };
}

/** Undefined when the fault lies in the manifest alone. `rule` says what the server asks for. */
export function traceClash(complaints: readonly Complaint[], write: RefusedWrite, rule: string): Trace | undefined {
  const { target, source } = write;
  if (!target?.wanted || !target.live) return undefined;
  const found = complaints.map((complaint) => findClashes(complaint, target));
  const clashes = uniqueBy(
    found.flatMap((each) => each ?? []),
    ({ path }) => formatPath(path),
  );
  if (clashes.length === 0) {
    // Any further complaint may follow from the first, as a mount that finds no volume does from a bad volume.
    const isGone = isCombination(complaints[0]!) && found[0] !== undefined;
    if (!isGone) return undefined;
    return {
      code: 'field-clash',
      problem: "a field of the live object clashed with the chart's",
      cause: rule,
      evidence: [`The live object has no such field now, and ${source} alone does not break that rule.`],
      stands: false,
    };
  }
  const writers = unique(clashes.flatMap(({ path }) => writerOf(path, write)?.manager ?? []));
  const fields = listOf(
    clashes.map(({ path }) => withinPod(path)),
    2,
  );
  const byHand = writers.length > 0;
  const repairs = unique(clashes.map(({ repair }) => formatPath(repair)));
  return {
    code: 'field-clash',
    problem: `the live ${fields}${byHand ? `, written by ${listOf(writers)},` : ''} clashes with the chart`,
    cause: `${MERGES} The result is invalid, although the chart alone is not. ${rule}`,
    evidence: unique(clashes.flatMap((clash) => describeClash(clash, write))),
    remedies: repairs.map((field) => ({
      runbook: 'apply-field',
      inputs: { object: target.name, field },
      label: "Switch to the chart's field",
    })),
    advice: `Remove ${fields} from the live object and set the chart's field in the same edit, which apply-field does. Then deploy again.${byHand ? " If the live value is still needed, put it in the chart's values first." : ''}`,
    paths: clashes.flatMap(({ repair, rivals }) => [repair, ...rivals]),
    stands: true,
  };
}

/** The evidence has the whole path. */
function withinPod(path: Path): string {
  return formatPath(path).replace(/^.*\btemplate\.spec\./, '');
}

function writerOf(path: Path, { target, deployedAt }: RefusedWrite): { manager: string; time?: string } | undefined {
  const helm = helmEntries(target!.live!, deployedAt);
  return fieldOwnersOf(target!.live!, path).find(({ entry, exact }) => exact && !helm.includes(entry))?.entry;
}

function describeClash({ path, rivals }: Clash, write: RefusedWrite): string[] {
  const { ref, live } = write.target!;
  const value = formatValue(write.masker.value(ref.kind, path, getField(live, path), live));
  const writer = writerOf(path, write);
  const origin = writer
    ? `It was written by ${writer.manager}, which last changed the object at ${formatTime(writer.time)}`
    : 'It is a default that the server filled in, or is left from an earlier revision';
  return [
    `${formatPath(path)} is ${value} live, and is not in ${write.source}. ${origin}.`,
    ...rivals.map((rival) => describeWanted(rival, write)),
  ];
}
