const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+) ?(?:UTC|Z|([-+]\d\d)(?::?(\d\d))?)?)?$/i;

/**
 * Milliseconds since 1970. A date alone is its start in UTC, plus `dayOffsetMs`. A time without a zone is UTC, as all
 * that Kedge prints is.
 */
export function parseIsoTime(text: string, dayOffsetMs: number): number | undefined {
  const [, date, time, hours = '+00', minutes = '00'] = ISO_TIME.exec(text) ?? [];
  const parsed = Date.parse(`${date}T${time ?? '00:00'}${hours}:${minutes}`) + (time ? 0 : dayOffsetMs);
  // `Date` reads 31 February as a day in March.
  return !Number.isNaN(parsed) && new Date(date!).toISOString().startsWith(date!) ? parsed : undefined;
}
