import type { Conclusion } from '../../../model/finding/finding.js';

/** The codes that only a pasted error gives. */
export const pastedErrorCodes = {
  'template-error': "The pasted error: one of the chart's templates did not render, or gave no valid object.",
  'values-error': "The pasted error: the values could not be read, or do not fit the chart's schema.",
  'chart-error': 'The pasted error: the chart or a dependency could not be found, fetched or used on this cluster.',
  'helm-usage': "The pasted error: Helm's command line is wrong.",
  'cluster-access': 'The pasted error: Helm could not reach the cluster, or may not use its records there.',
  'release-missing': 'The pasted error: the release, its revision or its namespace does not exist.',
  'unrecognised-error': 'The text given to --error is none that Kedge can read, and no newest revision records it.',
};

/** What a pasted error says by itself. It is not masked. */
export type Meaning = Pick<Conclusion, 'code' | 'summary' | 'cause' | 'advice'> & Partial<Pick<Conclusion, 'evidence'>>;

/** A pattern for an error's text without quotes, and its meaning. */
export type ErrorReading = [RegExp, (match: RegExpExecArray) => Meaning];

export function readWith(readings: readonly ErrorReading[], plain: string): Meaning | undefined {
  for (const [pattern, meaning] of readings) {
    const match = pattern.exec(plain);
    if (match) return meaning(match);
  }
  return undefined;
}

/** For the errors that Helm meets before it writes a revision. */
export function stoppedBy(code: keyof typeof pastedErrorCodes, what: string, cause: string, advice: string): Meaning {
  return { code, summary: `Helm stopped before it changed anything: ${what}.`, cause, advice };
}
