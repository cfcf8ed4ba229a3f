import { attempt, KedgeError } from '../../../base/errors.js';
import { yieldToEventLoop } from '../../../base/event-loop.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import type { Observation, Survey } from './observe.js';

/** A conclusion and what it is about: a release, or else only a namespace. */
export interface PlacedConclusion extends Conclusion {
  about: Observation | { namespace: string | null };
}

export interface Diagnosis {
  /** What each finding code means, for the reference. */
  codes: Record<string, string>;
  /** An error is something that could not be read, and is reported as unchecked. */
  run(survey: Survey): Promise<(PlacedConclusion | KedgeError)[]>;
}

interface Definition<Subject, Seen, Result> {
  codes: Diagnosis['codes'];
  /** Reads what the common observation lacks, with get and list alone. */
  observe?(subject: Subject, survey: Survey): Promise<Seen>;
  /** Pure. */
  diagnose(subject: Subject, seen: Seen): Result[];
}

/** Starting on a whole fleet at once would hold up the event loop. */
const RELEASES_AT_ONCE = 50;

/** A diagnosis of each release by itself. */
export function perRelease<Seen = undefined>({
  codes,
  observe,
  diagnose,
}: Definition<Observation, Seen, Conclusion>): Diagnosis {
  const one = async (about: Observation, survey: Survey): Promise<(PlacedConclusion | KedgeError)[]> => {
    const seen = observe && (await attempt(observe(about, survey)));
    if (seen instanceof KedgeError)
      return [
        new KedgeError(seen.code, `${about.release.label}: ${about.masker.text(seen.message)}`, { hint: seen.hint }),
      ];
    await yieldToEventLoop();
    return diagnose(about, seen as Seen).map((conclusion) => ({ ...conclusion, about }));
  };
  return {
    codes,
    async run(survey) {
      const results: (PlacedConclusion | KedgeError)[][] = [];
      for (let start = 0; start < survey.observations.length; start += RELEASES_AT_ONCE) {
        await yieldToEventLoop();
        const batch = survey.observations.slice(start, start + RELEASES_AT_ONCE);
        results.push(...(await Promise.all(batch.map((about) => one(about, survey)))));
      }
      return results.flat();
    },
  };
}

/** A diagnosis that compares releases, or needs none. */
export function perScope<Seen = undefined>({
  codes,
  observe,
  diagnose,
}: Definition<Survey, Seen, PlacedConclusion | KedgeError>): Diagnosis {
  return {
    codes,
    async run(survey) {
      const seen = observe && (await attempt(observe(survey, survey)));
      return seen instanceof KedgeError ? [seen] : diagnose(survey, seen as Seen);
    },
  };
}
