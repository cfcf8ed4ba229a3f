/** The template is invalid, calls `fail`, or passed a limit. It is never shown: the field is then not traced this way. */
export class TemplateError extends Error {}

const CHARACTERS_PER_STEP = 50;
const LONGEST_TEXT = 4_000_000;
/** Several times what an ordinary step takes on a busy machine. */
const MS_PER_STEP = 0.005;

/**
 * Bounds the work that untrusted templates can cause. It counts steps, so that answers do not depend on load.
 * The clock is only for steps that a template has made far slower than they are counted.
 */
export class Budget {
  private msLeft: number;
  private deadline = Infinity;

  constructor(private steps: number) {
    this.msLeft = steps * MS_PER_STEP;
  }

  get isSpent(): boolean {
    return this.steps < 0;
  }

  /** Undefined if `work` fails. Odd arguments raise whatever the function at hand does, and none of it is Kedge's failure. */
  attempt<Result>(work: () => Result): Result | undefined {
    if (this.isSpent) return undefined;
    this.deadline = performance.now() + this.msLeft;
    try {
      return work();
    } catch {
      return undefined;
    } finally {
      this.msLeft = this.deadline - performance.now();
    }
  }

  spend(steps: number = 1): void {
    this.steps -= steps;
    if (steps >= 1 && performance.now() > this.deadline) this.steps = -1;
    if (this.isSpent) throw new TemplateError('too much work');
  }

  /** Call it before making a text that may be far longer than its parts. */
  spendOnText(length: number): void {
    if (!(length <= LONGEST_TEXT)) throw new TemplateError('too long a text');
    this.spend(Math.max(length, 0) / CHARACTERS_PER_STEP);
  }
}
