import { gzipSync } from 'node:zlib';
import { formatBytes, limits } from '../../../base/limits.js';
import { listOf } from '../../../base/words.js';
import { dig, type JsonObject, listAt, textAt, type Value } from '../../../model/manifest/json.js';
import type { Revision } from '../../../sources/helm/revision.js';

const PARTS_SHOWN = 4;
const PARTS_MEASURED = 12;

export const RECORD_TOO_LARGE = {
  summary: "The deploy failed before it changed anything, because Helm's record of it would be over 1 MiB.",
  cause:
    'Helm stores the whole chart, with every file in its folder, together with the values and the rendered manifest in one Secret. Kubernetes limits that to 1 MiB.',
  advice:
    'List what the chart does not need in .helmignore, such as archives, .git and test data. Move large CRDs or dashboards to a release of their own. Deleting old revisions does not help.',
};

/** How much of a Secret the record takes. Helm stores it in base64. */
export function storedSize({ bytes }: Revision): number {
  return Math.ceil(bytes.length / 3) * 4;
}

export function describeSize(revision: Revision): string {
  const size = storedSize(revision);
  return `The record of revision ${revision.number} takes ${formatBytes(Math.max(size, 1024))}, which is ${Math.round((100 * size) / limits.secretBytes)}% of the limit.`;
}

/** The largest parts, each compressed as Helm would. */
export function describeLargestParts(revision: Revision): string {
  const record = JSON.parse(revision.json()) as JsonObject;
  const files = (key: string, noun: string): [string, Value][] =>
    listAt(record, 'chart', key).map((file) => [`the chart's ${noun} ${textAt(file, 'name')}`, dig(file, 'data')]);
  const parts: [string, Value][] = [
    ...files('files', 'file'),
    ...files('templates', 'template'),
    ['the rendered manifest', record.manifest],
    ['the hooks', record.hooks],
    ['the supplied values', record.config],
    ["the chart's default values", dig(record, 'chart', 'values')],
    ['the values schema', dig(record, 'chart', 'schema')],
  ];
  const largest = parts
    .map(([name, value]) => ({ name, text: JSON.stringify(value ?? '') }))
    .toSorted((a, b) => b.text.length - a.text.length)
    .slice(0, PARTS_MEASURED)
    .map(({ name, text }) => ({ name, size: (gzipSync(text, { level: 1 }).length * 4) / 3 }))
    .toSorted((a, b) => b.size - a.size)
    .filter(({ size }, index) => index === 0 || size > storedSize(revision) / 50)
    .slice(0, PARTS_SHOWN);
  return `Most of it is ${listOf(largest.map(({ name, size }) => `${name} (about ${formatBytes(size)})`))}.`;
}
