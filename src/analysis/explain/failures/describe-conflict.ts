import { unique } from '../../../base/collections.js';
import { firstLines, listOf } from '../../../base/words.js';
import type { ContestedField } from '../../../model/field-ownership/contested-fields.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { formatPath } from '../../../model/manifest/field-path.js';
import type { JsonObject, Value } from '../../../model/manifest/json.js';
import { formatValue } from '../../../model/manifest/show.js';
import type { Masker } from '../../../model/masking/masker.js';

const LISTED = 8;

export interface Conflict {
  name: string;
  live: JsonObject;
  fields: ContestedField[];
  /** The fields that no stored revision sets, which `reclaim-fields` takes only by name. */
  beyondRecord: ContestedField[];
  masker: Masker;
  /** Where the wanted values are from. */
  source: string;
  repairable: boolean;
}

export function describeConflict(conflict: Conflict): Conclusion {
  const { name, fields, beyondRecord } = conflict;
  const blocking = fields.filter(({ conflicts }) => conflicts);
  const leading = blocking.length > 0 ? blocking : fields;
  const managers = unique(leading.flatMap((field) => field.managers));
  const paths = listOf(
    leading.map(({ path }) => formatPath(path)),
    2,
  );
  const owns = `${listOf(managers)} ${blocking.length > 0 ? '' : 'also '}${managers.length > 1 ? 'own' : 'owns'}`;
  const byHand = fields.filter(({ isRoutine }) => !isRoutine);
  const remedies = [
    ...(byHand.some((field) => !beyondRecord.includes(field)) ? [undefined] : []),
    ...byHand.filter((field) => beyondRecord.includes(field)).map(({ path }) => formatPath(path)),
  ].map((field) => ({
    runbook: 'reclaim-fields',
    inputs: { object: name, ...(field && { field }) },
    label: field ? 'Make Helm own the field' : 'Make Helm own the fields',
  }));
  const evidence = [...blocking, ...fields.filter(({ conflicts }) => !conflicts)].map((field) =>
    describeField(field, conflict),
  );
  return {
    code: 'ownership-conflict',
    severity: 'critical',
    subject: name,
    state: fields.map((field) => stateOf(field, conflict)).join(', '),
    summary:
      blocking.length > 0
        ? `Upgrades fail on ${name}: ${owns} ${paths}, and the chart sets a different value.`
        : `An upgrade that changes ${paths} of ${name} will fail: ${owns} ${leading.length > 1 ? 'them' : 'it'}.`,
    cause:
      'Helm uses server-side apply for this release. The API server does not let Helm change a field that another field manager owns.',
    evidence: firstLines(evidence, LISTED),
    remedies: conflict.repairable ? remedies : [],
    advice: advise(conflict, blocking),
  };
}

/** A controller's own writes, such as an autoscaler's, are no change. */
function stateOf({ path, managers, isRoutine }: ContestedField, { masker, live }: Conflict): string {
  return [formatPath(path), ...managers, ...(isRoutine ? [] : [formatValue(masker.field(live, path))])].join(' ');
}

function describeField(field: ContestedField, { masker, live, source }: Conflict): string {
  const [actual, wanted] = masker.pair(live.kind as string, field.path, field.live, field.wanted, live);
  const chart = describeChartValue(field, wanted, source);
  return `${formatPath(field.path)} is ${formatValue(actual)} live${chart}. Owned by ${listOf(field.managers)}.`;
}

function describeChartValue(field: ContestedField, wanted: Value, source: string): string {
  if (!field.conflicts) return `, as in ${source}`;
  if (field.wanted === undefined) return '';
  return `, and ${formatValue(wanted)} in ${source}`;
}

function advise({ fields, repairable }: Conflict, blocking: ContestedField[]): string {
  const routine = fields.filter(({ isRoutine }) => isRoutine).map(({ path }) => formatPath(path));
  const isHotfix = blocking.some(({ isRoutine }) => !isRoutine);
  return [
    routine.length > 0 &&
      `Take ${listOf(routine, 3)} out of the chart: the controller would take ownership of it again.`,
    isHotfix && "To keep a live value, put it in the chart's values too. Otherwise the next upgrade replaces it.",
    isHotfix &&
      "Changing the values does not end the other ownership, so a later change to the field fails again. Helm's --force-conflicts overwrites the live values without showing them.",
    blocking.length === 0 && 'Upgrades that leave the value as it is still succeed.',
    !repairable && routine.length < fields.length && 'Once the release is deployed or failed, run reclaim-fields.',
  ]
    .filter(Boolean)
    .join(' ');
}
