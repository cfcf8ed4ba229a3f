import { closest, distance } from 'fastest-levenshtein';

export type ErrorCode =
  | 'usage'
  | 'invalid-file'
  | 'not-found'
  | 'ambiguous'
  | 'corrupt-record'
  | 'limit'
  | 'forbidden'
  | 'unreachable'
  | 'conflict'
  | 'rejected'
  | 'refused'
  | 'internal';

/** A failure that a person can act on. It is shown without a stack trace. */
export class KedgeError extends Error {
  readonly hint: string | undefined;
  /** Advice that names a flag which Slack refuses. Only a terminal shows it, after `hint`. */
  readonly terminalHint: string | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options: { hint?: string; terminalHint?: string; cause?: unknown } = {},
  ) {
    super(message, { cause: options.cause });
    this.hint = options.hint;
    this.terminalHint = options.terminalHint;
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is KedgeError {
  return error instanceof KedgeError && codes.includes(error.code);
}

/** Kedge will not do this; `instead` says what to do. */
export function refusal(reason: string, instead: string): KedgeError {
  return new KedgeError('refused', reason, { hint: instead });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message and, where there is one, the next step. */
export function describeError(error: unknown): string {
  return error instanceof KedgeError && error.hint ? `${error.message} ${error.hint}` : messageOf(error);
}

/** Gives a `KedgeError` as a value, for callers that report it and carry on. */
export async function attempt<T>(work: Promise<T>): Promise<T | KedgeError> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof KedgeError) return error;
    throw error;
  }
}

/** Undefined in place of a `KedgeError`, for callers that can do without the result. */
export function attemptSync<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof KedgeError) return undefined;
    throw error;
  }
}

/** As `Promise.all`, but it waits for all, and fails with the first failure in the list and not in time. */
export async function allInOrder<Work extends readonly unknown[] | []>(
  work: Work,
): Promise<{ -readonly [Index in keyof Work]: Awaited<Work[Index]> }> {
  for (const result of await Promise.allSettled(work)) if (result.status === 'rejected') throw result.reason;
  return Promise.all(work);
}

/** Up to this many are all listed. Of more, half this many are. */
const CHOICES_SHOWN = 30;

/** A hint that lists the choices. It cuts them only where `typed` can tell which are likeliest. */
export function choices(all: readonly string[], typed?: string): string | undefined {
  if (all.length === 0) return undefined;
  const isCut = typed !== undefined && all.length > CHOICES_SHOWN;
  const shown = isCut ? likeliestFirst(typed, all).slice(0, CHOICES_SHOWN / 2) : all;
  const more = all.length > shown.length ? ` and ${all.length - shown.length} more` : '';
  return `Choose from: ${shown.join(', ')}${more}.`;
}

/** A hint that offers the near match, or else lists the choices. */
export function suggest(typed: string, candidates: Iterable<string>): string | undefined {
  const all = [...new Set(candidates)];
  if (all.length === 0) return undefined;
  const near = all.find((choice) => choice.toLowerCase() === typed.toLowerCase()) ?? closest(typed, all);
  const tolerance = Math.min(4, Math.max(2, typed.length / 4));
  if (distance(typed.toLowerCase(), near.toLowerCase()) <= tolerance) return `Did you mean ${near}?`;
  return choices(all, typed);
}

/** For a list that will be cut. Those that share the most with `typed` come first; equals keep their order. */
export function likeliestFirst(typed: string, candidates: readonly string[]): string[] {
  const wanted = typed.toLowerCase();
  const pieces = Array.from({ length: Math.min(wanted.length, 100) }, (_, at) => wanted.slice(at, at + 3));
  const likeness = (choice: string): number =>
    pieces.filter((piece) => piece.length >= Math.min(3, wanted.length) && choice.includes(piece)).length;
  return candidates
    .map((choice) => ({ choice, score: likeness(choice.toLowerCase()) }))
    .sort((a, b) => b.score - a.score)
    .map(({ choice }) => choice);
}
