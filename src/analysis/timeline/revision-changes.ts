import { formatPath, lastKey, type Path, startsWith } from '../../model/manifest/field-path.js';
import { diffObjects } from '../../model/manifest/object-diff.js';
import { formatObject } from '../../model/manifest/object-ref.js';
import type { Masker } from '../../model/masking/masker.js';
import type { ParsedRevision } from '../../sources/helm/revision.js';
import { describeFieldChange, type FieldEntry, toFieldEntry } from '../diff/entries.js';
import { diffInputs } from '../diff/release-diff.js';

const POD_SPECS = [
  ['spec', 'template', 'spec'],
  ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
];

/** They only repeat that the chart or a file has changed. */
const ECHO = /^(helm\.sh\/chart|chart|app\.kubernetes\.io\/version|checksum\/.*)$/;

/** One line for each change, the likeliest causes of an incident first. The masker must know both revisions. */
export async function describeRevisionChanges(
  before: ParsedRevision,
  after: ParsedRevision,
  home: string,
  masker: Masker,
): Promise<string[]> {
  const [harms, images, objects, fields, echoes] = [[], [], [], [], []] as [
    string[],
    string[],
    string[],
    string[],
    string[],
  ];
  for (const changed of await diffObjects(before.objects, after.objects, home)) {
    const { ref } = (changed.after ?? changed.before)!;
    const name = formatObject(ref, home);
    if (changed.change !== 'changed') (changed.after ? objects : harms).push(`${name} ${changed.change}`);
    for (const field of changed.fields) {
      const root = (field.after === undefined ? changed.before : changed.after)!.body;
      const entry = toFieldEntry(field, masker, root, ref);
      const key = lastKey(field.path);
      const isEcho = field.path.includes('metadata') && ECHO.test(key);
      const lines = entry.impact ? harms : key === 'image' ? images : isEcho ? echoes : fields;
      lines.push(`${name} ${shortPath(field.path, masker)} ${describeFieldChange(entry)}`);
    }
  }
  const { chart, values } = await diffInputs(before.revision, after.revision, masker);
  const inObjects = [...objects, ...fields];
  return [
    ...harms,
    ...images,
    ...chart.filter(({ path }) => path !== 'appVersion').map((entry) => describeEntry('Chart', entry)),
    ...inObjects,
    ...values.map((entry) => describeEntry('Value', entry)),
    ...(harms.length + images.length + inObjects.length === 0 ? echoes : []),
  ];
}

export function describeEntry(subject: string, entry: FieldEntry): string {
  return `${subject} ${entry.path} ${describeFieldChange(entry)}`;
}

/** A field of a workload's pods goes without the way to them, which alone would fill a line of a phone. */
export function shortPath(path: Path, masker: Masker): string {
  const way = POD_SPECS.find((prefix) => path.length > prefix.length && startsWith(path, prefix));
  return masker.known(formatPath(path.slice(way?.length)));
}
