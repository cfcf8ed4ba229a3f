import { gzipSync } from 'node:zlib';
import { formatBytes, limits } from '../../base/limits.js';
import type { Conclusion } from '../../model/finding/finding.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { RECORD_TOO_LARGE } from '../explain/states/record-size.js';
import type { Deploy } from './deploy.js';

/** Go's gzip and Node's differ by less than this. */
const MARGIN = 1.02;

/** A record holds the manifest, the hooks, the values and the chart. Only the first two of the next are known. */
export function predictRecordSize({ seen, rendered }: Pick<Deploy, 'seen' | 'rendered'>): Conclusion[] {
  if (!rendered) return [];
  const manifest = [...new Set(rendered.map(({ document }) => document))].map(({ text }) => text).join('---\n');
  const alone = storedSize({ manifest });
  const last = seen?.baseline && (JSON.parse(seen.baseline.json()) as JsonObject);
  const whole = last ? storedSize({ ...last, manifest, hooks: [] }) : alone;
  if (whole <= limits.secretBytes * MARGIN) return [];
  const isCertain = alone > limits.secretBytes * MARGIN;
  const limit = formatBytes(limits.secretBytes);
  return [
    {
      code: 'record-too-large',
      severity: isCertain ? 'critical' : 'warning',
      subject: '',
      summary: `The deploy fails before it changes anything${isCertain ? '' : ', unless the chart has shrunk'}: Helm's record would pass the ${limit} that Kubernetes stores.`,
      cause: RECORD_TOO_LARGE.cause,
      evidence: [
        `The new manifest alone takes ${formatBytes(alone)} of it.`,
        ...(last
          ? [`With the chart and values of revision ${seen.baseline!.number}, that makes ${formatBytes(whole)}.`]
          : []),
        ...largest(rendered),
      ],
      advice: RECORD_TOO_LARGE.advice,
    },
  ];
}

function storedSize(record: JsonObject): number {
  return Math.ceil(gzipSync(JSON.stringify(record), { level: 9 }).length / 3) * 4;
}

function largest(objects: readonly ManifestObject[]): string[] {
  return objects
    .toSorted((a, b) => b.document.text.length - a.document.text.length)
    .slice(0, 3)
    .filter(({ document }) => document.text.length > limits.secretBytes / 20)
    .map(({ ref, document }) => `${ref.kind}/${ref.name} is ${formatBytes(document.text.length)} before compression.`);
}
