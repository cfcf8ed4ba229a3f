import { unique } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import type { Deployer } from '../../sources/helm/deployer.js';
import { describeImmutable, errorsOfType, type HelmError, objectOf, unquoted } from '../../sources/helm/helm-error.js';
import { metOldHookObject } from '../../sources/helm/hook-errors.js';
import { stateErrorOf } from '../../sources/helm/state-errors.js';
import { DO_NOT_DELETE, explainForce, isForceError, spell, turnForceOff } from './failures/failure-causes.js';
import { replacementAdvice } from './failures/replacement-advice.js';
import type { Observation } from './observation/observation.js';
import { meaningOfRefusal } from './refusals/parse-refusal.js';
import { accessErrors } from './states/access-errors.js';
import { chartErrors } from './states/chart-errors.js';
import { type Meaning, readWith } from './states/meaning.js';
import { meaningOfState } from './states/state-meanings.js';
import { templateErrors } from './states/template-errors.js';

const UNRECOGNISED: Meaning = {
  code: 'unrecognised-error',
  summary: 'Kedge does not recognise this error.',
  cause: 'It does not match any Helm error that Kedge knows.',
  advice:
    'If it was cut short, paste all of it from "Error:" on. To have Kedge check the cluster too, run explain with the release\'s name.',
};

/** What errors of one kind mean by their text. `seen` adds what the release's record has to say. */
export function meaningOf(errors: readonly [HelmError, ...HelmError[]], seen?: Observation): Meaning {
  const [first] = errors;
  const plain = unquoted(first.text);
  // These are worded as the server's refusal of an object, but that is not one of the chart's.
  if (metOldHookObject(plain) || stateErrorOf(first) === 'record-too-large') return meaningOfState(plain)!;
  return (
    meaningOfTyped(errors, seen?.deployer) ??
    readWith([...templateErrors(seen?.baseline), ...accessErrors], plain) ??
    meaningOfRefusal(first) ??
    readWith(chartErrors, plain) ??
    meaningOfState(plain) ??
    UNRECOGNISED
  );
}

function meaningOfTyped(
  errors: readonly [HelmError, ...HelmError[]],
  deployer: Deployer | undefined,
): Meaning | undefined {
  const objects = unique(errors.flatMap((error) => objectOf(error) ?? []).map(spell));
  const where = objects.length > 0 ? ` on ${listOf(objects)}` : '';
  const fields = describeImmutable(unique(errors.flatMap((error) => ('fields' in error ? error.fields : []))));
  const [first] = errors;
  switch (first.type) {
    case 'replace-failed':
    case 'force-with-server-side':
      return {
        code: 'force-replace',
        summary: `That deploy failed${where} because it was forced.`,
        cause: explainForce(errors.filter(isForceError)),
        advice: [turnForceOff(deployer), ...(where ? [DO_NOT_DELETE] : [])].join(' '),
      };
    case 'immutable-field':
      return {
        code: 'immutable-field',
        summary: `That deploy failed${where}, and may have changed other objects first.`,
        cause: `It changes ${fields}, which Kubernetes does not allow on an existing object. Force does not help.`,
        advice: `Make the chart keep the live value. ${replacementAdvice(first.object.kind)}`,
      };
    case 'apply-conflict':
      return {
        code: 'ownership-conflict',
        summary: `That deploy failed${where}, because another field manager owns ${fields}.`,
        cause: `Server-side apply will not overwrite a value written by ${listOf(unique(errorsOfType(errors, 'apply-conflict').map(({ manager }) => manager)))}.`,
        advice:
          'Decide which value is right, then run reclaim-fields. --force-conflicts would discard the other value.',
      };
    case 'not-importable':
      return {
        code: 'not-adoptable',
        summary: `That deploy stopped${where} before it wrote anything.`,
        cause: first.owner.name
          ? `The object already existed, marked as part of release ${first.owner.name}.`
          : "The object already existed, without this release's ownership label and annotations.",
        advice:
          'Rename it in the chart, or if it should belong to the release and no other lists it, run adopt-object.',
      };
    case 'no-matches':
      return {
        code: 'removed-api',
        summary: `That deploy failed because the cluster did not serve ${first.kind} at ${first.apiVersion}.`,
        cause: 'Either that version of the API was removed, or its CRD is not installed.',
        advice:
          first.manifest === 'current'
            ? "It is in the release's stored manifest, so a newer chart alone does not help. Run migrate-api."
            : 'Use a chart with an API version that the cluster serves, or install the CRD first.',
      };
    case 'operation-in-progress':
      return {
        code: 'stuck-pending',
        summary: 'That deploy did not start, because the release had a pending revision.',
        cause: 'Another Helm process was running, or had been killed.',
        advice: 'Deploy again. If Helm still refuses, run explain on the release.',
      };
    case 'unrecognised':
      return undefined;
  }
}
