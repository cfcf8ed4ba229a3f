import { detached } from '../../base/collections.js';
import { Masker } from '../../model/masking/masker.js';
import type { PlacedConclusion } from './observation/diagnosis.js';

/** A copy that is safe to show, without whatever else its diagnosis left on it. */
export function maskConclusion(conclusion: PlacedConclusion): PlacedConclusion {
  const { about, code, severity, subject, state, summary, cause, evidence, advice } = conclusion;
  const { remedies, outage, explains, follows, rulesOut, answers, drift, sourceChange } = conclusion;
  const masker = 'release' in about ? about.masker : new Masker();
  const words = {
    state: state && masker.sentence(state),
    summary: masker.sentence(summary),
    cause: masker.sentence(cause),
    evidence: evidence.map((line) => masker.sentence(line)),
    advice: advice && masker.sentence(advice),
    drift: drift && { ...drift, field: { ...drift.field, difference: masker.sentence(drift.field.difference) } },
  };
  const relations = { outage, explains, follows, rulesOut, answers };
  return { about, ...detached({ code, severity, subject, ...words, remedies, sourceChange, ...relations }) };
}
