import { unique } from '../../../base/collections.js';
import { listOf } from '../../../base/words.js';
import { lastKey, type Path } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import { isBlank } from '../../../model/manifest/json.js';
import { allocationReading } from './allocation.js';
import { clashMeaning, traceClash } from './clash.js';
import { type Complaint, mapKeysOf, parseComplaints, pathOfField, placesIn } from './complaints.js';
import { traceCrdRules } from './crds.js';
import { immutableReading, isImmutableComplaint } from './immutable.js';
import { describeWanted, isWritten, whereToCorrect } from './origin.js';
import type { RefusalReading, RefusalText, RefusedWrite, Trace } from './refusal.js';
import { tooLargeReading } from './too-large.js';

const COMPLAINTS_SHOWN = 3;

/** The server's validation failed, and lists the fields at fault. */
export function invalidObject(error: RefusalText): RefusalReading | undefined {
  const details = /\bis invalid: (.*)/.exec(error.text)?.[1];
  const complaints = parseComplaints(details ?? '');
  if (complaints.length === 0) return undefined;
  const fixed = complaints.filter((complaint) => isImmutableComplaint(complaint));
  if (fixed.length > 0) return immutableReading(fixed, error);
  const known = allocationReading(complaints) ?? tooLargeReading(complaints);
  if (known) return known;

  const fields = listOf(unique(complaints.map(({ field }) => field)), 2);
  const reasons = complaints
    .slice(0, COMPLAINTS_SHOWN)
    .map(({ field, type, reason }) => `${field}: ${error.quote(withoutExamples(reason)) || type.toLowerCase()}`);
  const cause = `The server's rule for ${reasons.join('; for ')}.`;
  return {
    code: 'object-rejected',
    problem: `${fields} is not valid`,
    cause,
    advice: 'Correct that field in the values or the chart, and deploy again.',
    ...clashMeaning(complaints),
    async trace(write) {
      // A CRD's own message for a field that may not change can say anything.
      const guarded = complaints.filter((complaint) => isImmutableComplaint(complaint, write.target));
      if (guarded.length > 0) {
        const { trace, ...meaning } = immutableReading(guarded, error);
        return { ...meaning, ...(await trace(write)) };
      }
      const elsewhere = traceClash(complaints, write, cause) ?? (await traceCrdRules(complaints, write));
      return elsewhere ?? traceValues(complaints, write);
    },
  };
}

function withoutExamples(reason: string): string {
  return reason.replace(/ \((e\.g\.|regex used) .*/, '');
}

function traceValues(complaints: readonly Complaint[], write: RefusedWrite): Trace {
  const { target, source, release } = write;
  if (!target?.wanted) return {};
  const evidence = complaints.slice(0, COMPLAINTS_SHOWN).flatMap((complaint) => {
    const path = pathAtFault(complaint, write);
    if (!path) return complaint.type === 'Required value' ? [`${complaint.field} is not set in ${source}.`] : [];
    const value = getField(target.wanted, path);
    const isTooLong = typeof value === 'string' && /no more than \d+|may not be (more|longer)/.test(complaint.reason);
    const hasName = isTooLong && release && value.includes(release.name);
    const part = hasName ? `, of which the release's name takes ${release.name.length}` : '';
    return [describeWanted(path, write), ...(isTooLong ? [`It has ${value.length} characters${part}.`] : [])];
  });
  return {
    code: 'object-rejected',
    problem: `it has an invalid ${listOf(unique(complaints.map(({ field }) => field)), 2)}`,
    evidence: unique(evidence),
    advice: `Correct it in ${whereToCorrect(write)}, and deploy again.`,
    stands: !isWritten(write),
  };
}

/** For a label the server names only the map, and it writes `template.labels` for `template.metadata.labels`. */
function pathAtFault({ field, value }: Complaint, { target }: RefusedWrite): Path | undefined {
  const named = pathOfField(field);
  const outline = (path: Path): string =>
    mapKeysOf(path)
      .filter((key) => key !== 'metadata')
      .join('.');
  const within = placesIn(target!.wanted).filter(({ path }) => `${outline(path)}.`.startsWith(`${outline(named)}.`));
  const holding = within.filter(
    (place) =>
      value && (lastKey(place.path) === value || (typeof place.value !== 'object' && String(place.value) === value)),
  );
  const direct = getField(target!.wanted, named);
  const exact = holding.find((place) => place.value === direct) ?? holding[0];
  return exact?.path ?? (named.length > 1 && !isBlank(direct) ? named : undefined);
}
