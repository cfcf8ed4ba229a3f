import { quoteMessage } from '../../analysis/health/quote.js';
import { attempt, describeError, KedgeError } from '../../base/errors.js';
import { firstLines } from '../../base/words.js';
import { type Block, labelled, note } from '../../model/view/view.js';
import { OptionalReads } from '../../platform/kube/optional-reads.js';
import type { InspectedTarget } from './inspection.js';

const GAPS_SHOWN = 3;

/** The reads of one inspection. One that fails is named in the answer, and stops neither the rest nor the run. */
export class InspectionReads {
  readonly optional = new OptionalReads();
  readonly now = new Date();
  private readonly failures = new Set<string>();

  private constructor(readonly target: InspectedTarget) {}

  /** What `look` shows, and then what it could not read. */
  static async show(target: InspectedTarget, look: (reads: InspectionReads) => Promise<Block[]>): Promise<Block[]> {
    const reads = new InspectionReads(target);
    const shown = (await reads.try(look(reads))) ?? [];
    return [
      ...shown,
      ...firstLines([...reads.failures], GAPS_SHOWN).map((text) => labelled('Not read', text)),
      ...reads.optional.notes().map((text) => note(text)),
    ];
  }

  get hasFailed(): boolean {
    return this.failures.size > 0;
  }

  /** Undefined if it fails. */
  async try<Result>(work: Promise<Result>, what?: string): Promise<Result | undefined> {
    const result = await attempt(work);
    if (!(result instanceof KedgeError)) return result;
    this.failures.add(`${what ? `${what}: ` : ''}${this.quote(describeError(result))}`);
    return undefined;
  }

  readonly quote = (text: string, characters?: number): string => quoteMessage(this.target.masker, text, characters);
}
