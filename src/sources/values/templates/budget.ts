/** The template is invalid, calls `fail`, or passed a limit. Its message may quote a secret, and is never shown. */
export class TemplateError extends Error {}

const CHARACTERS_PER_STEP = 200;
const LONGEST_TEXT = 4_000_000;

/** Bounds the work that untrusted templates can cause. It counts steps, not time, so answers do not depend on load. */
export class Budget {
  constructor(private steps: number) {}

  get isSpent(): boolean {
    return this.steps < 0;
  }

  spend(steps: number = 1): void {
    this.steps -= steps;
    if (this.isSpent) throw new TemplateError('too much work');
  }

  /** Call it before making a text that may be far longer than its parts. */
  spendOnText(length: number): void {
    if (!(length <= LONGEST_TEXT)) throw new TemplateError('too long a text');
    this.spend(Math.max(length, 0) / CHARACTERS_PER_STEP);
  }
}
