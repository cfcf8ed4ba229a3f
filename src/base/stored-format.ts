import { describeError, KedgeError } from './errors.js';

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

/** What could be opened, and for each of the others, why not. */
export interface Opened<T> {
  values: T[];
  skipped: { key: string; reason: string }[];
}

/** Opens each text on its own, so that one of another format hides no other. */
export function parseEach<T>(texts: Iterable<[string, string]>, parse: (text: string, key: string) => T): Opened<T> {
  const opened: Opened<T> = { values: [], skipped: [] };
  for (const [key, text] of texts) {
    try {
      opened.values.push(parse(text, key));
    } catch (error) {
      if (!(error instanceof KedgeError)) throw error;
      opened.skipped.push({ key, reason: describeError(error) });
    }
  }
  return opened;
}
