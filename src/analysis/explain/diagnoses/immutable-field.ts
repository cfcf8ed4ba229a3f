import type { Conclusion } from '../../../model/finding/finding.js';
import { parsePath } from '../../../model/manifest/field-path.js';
import { getField } from '../../../model/manifest/fields.js';
import type { JsonObject } from '../../../model/manifest/json.js';
import { formatValue } from '../../../model/manifest/show.js';
import { describeImmutable, errorsOfType, type HelmErrorOf } from '../../../sources/helm/helm-error.js';
import { causesOf, objectNamed, spell, stillBlocks } from '../failures/failure-causes.js';
import { describeOutages, type Failure, observeOutages } from '../failures/outages.js';
import { quoteDescription, recoveryOptions } from '../failures/recovery.js';
import { replacementAdvice } from '../failures/replacement-advice.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';

const FIELDS_SHOWN = 4;

export const immutableField = perRelease({
  codes: {
    'immutable-field':
      'An upgrade failed on a field that the server never lets change. It is critical if a Service is left with no pods.',
  },
  observe: observeOutages,
  diagnose: (seen, failure) =>
    failure
      ? errorsOfType(causesOf(failure), 'immutable-field').map((error, index) =>
          // An outage is said once, however many objects were refused.
          conclude(error, index === 0 ? failure : { ...failure, outages: [] }, seen),
        )
      : [],
});

function conclude(error: HelmErrorOf<'immutable-field'>, failure: Failure, seen: Observation): Conclusion {
  const { revision, outages } = failure;
  const name = objectNamed(failure, error.object)?.name ?? spell(error.object);
  const fields = describeImmutable(error.fields);
  const blocks = stillBlocks(failure, error);
  const { remedies, caveats } = recoveryOptions(failure);
  const failed = `revision ${revision.number} failed on ${name}`;
  const impact = blocks ? 'Deploys are blocked' : 'The last deploy is unfinished';
  const fixes = blocks ? ['Make the chart keep the live value.', replacementAdvice(error.object.kind)] : [];
  return {
    code: 'immutable-field',
    severity: outages.length > 0 ? 'critical' : 'warning',
    subject: spell(error.object),
    summary: outages.length > 0 ? `${describeOutages(outages)}, because ${failed}.` : `${impact}: ${failed}.`,
    cause: blocks
      ? `The revision changes ${fields}, which the server never allows on an existing ${error.object.kind}. Force does not help.`
      : `The server refused a change to ${fields}. The live object does not need that change now.`,
    evidence: [
      ...outages.map(({ evidence }) => evidence),
      ...describeFields(error, failure, seen),
      quoteDescription(failure, seen),
    ],
    remedies,
    advice: [...fixes, ...caveats].join(' '),
  };
}

function describeFields(error: HelmErrorOf<'immutable-field'>, failure: Failure, { masker }: Observation): string[] {
  const object = objectNamed(failure, error.object);
  if (!object) return [];
  return object.outstanding
    .filter((field) => error.fields.some((refused) => field.startsWith(refused)))
    .slice(0, FIELDS_SHOWN)
    .map((field) => {
      const path = parsePath(field);
      const show = (body: JsonObject | undefined): string =>
        formatValue(masker.value(object.ref.kind, path, getField(body, path), body));
      return `${field} is ${show(object.live)} live, and ${show(object.after)} in revision ${failure.revision.number}.`;
    });
}
