import { fieldOwnersOf } from '../../../model/field-ownership/managed-fields.js';
import { formatPath, type Path } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { isObject, type Value } from '../../../model/manifest/json.js';
import { type Complaint, pathOfField } from './complaints.js';
import { describeSetter, isWritten } from './origin.js';
import type { RefusalReading, RefusedWrite } from './refusal.js';

const PARTS_SHOWN = 3;
const CONTENT: Path[] = [['data'], ['binaryData'], ['spec']];

export function tooLargeReading(complaints: readonly Complaint[]): RefusalReading | undefined {
  const complaint = complaints.find(
    ({ type, field }) => type === 'Too long' && /^(\[\]|data|.*annotations)$/.test(field),
  );
  if (!complaint) return undefined;
  const bytes = /\d+/.exec(complaint.reason)?.[0];
  if (!complaint.field.endsWith('annotations')) return objectTooLarge(bytes);
  const path = pathOfField(complaint.field.replace(/(metadata\.)?annotations$/, 'metadata.annotations'));
  return {
    code: 'object-rejected',
    problem: 'its annotations are too large',
    cause: `The annotations of one object may not exceed ${formatSize(Number(bytes ?? 262_144))} in all, those that others added included.`,
    advice: 'Shorten or remove the largest one. For a checksum annotation, store a hash and not the content.',
    trace: (write) => ({ evidence: describeLargest([path], write), ...verdict(write) }),
  };
}

export function objectTooLarge(bytes: string | undefined): RefusalReading {
  return {
    code: 'object-rejected',
    problem: 'the object is too large',
    cause: `The server stores no object of this kind that is larger than ${bytes ? formatSize(Number(bytes)) : 'about 1.5 MiB'}.`,
    advice: 'Split the content over several objects, compress it, or move it to an image or a volume.',
    trace: (write) => ({ evidence: describeLargest(CONTENT, write), ...verdict(write) }),
  };
}

function verdict(write: RefusedWrite): { stands: boolean | undefined } {
  return { stands: write.target?.wanted && !isWritten(write) };
}

function describeLargest(maps: readonly Path[], write: RefusedWrite): string[] {
  const { wanted, live } = write.target ?? {};
  const keysIn = (value: Value): string[] => (isObject(value) ? Object.keys(value) : []);
  const parts = maps.flatMap((map) =>
    [...new Set([...keysIn(getField(wanted, map)), ...keysIn(getField(live, map))])].map((key) => {
      const path = [...map, key];
      return { path, size: JSON.stringify(getField(wanted, path) ?? getField(live, path) ?? '').length };
    }),
  );
  const largest = parts.toSorted((a, b) => b.size - a.size).slice(0, PARTS_SHOWN);
  return largest
    .filter(({ size }) => size * 10 >= largest[0]!.size)
    .map(({ path, size }) => {
      const takes = `${formatPath(path)} takes ${formatSize(size)}`;
      if (getField(wanted, path) !== undefined)
        return `${takes} in ${write.source}. ${describeSetter(path, write)}`.trim();
      const writer = fieldOwnersOf(live!, path)[0]?.entry.manager;
      return `${takes} on the live object${writer ? `, where ${writer} wrote it` : ''}.`;
    });
}

function formatSize(bytes: number): string {
  return bytes < 1024 ? `${bytes} bytes` : `${Math.round(bytes / 1024)} KiB`;
}
