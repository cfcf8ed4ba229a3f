import { KedgeError } from './errors.js';

/** The version of everything that Kedge stores: runs, audit entries, journals and reports. */
export const FORMAT = 1;

/** Opens something that Kedge stored. A later format's migration belongs here. */
export function parseStored<T extends { format: number }>(text: string, what: string): T {
  let stored: T | null;
  try {
    stored = JSON.parse(text) as T | null;
  } catch {
    throw new KedgeError('corrupt-record', `${what} is corrupt: it is not JSON.`);
  }
  if (stored?.format === FORMAT) return stored;
  throw new KedgeError(
    'corrupt-record',
    `${what} has format ${stored?.format}, and this Kedge reads format ${FORMAT}.`,
    {
      hint: 'Use the version of Kedge that wrote it, or a later one.',
    },
  );
}
