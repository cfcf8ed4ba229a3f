import { groupBy, unique } from '../../base/collections.js';
import { listOf, truncate } from '../../base/words.js';
import type { Conclusion, Finding } from '../../model/finding/finding.js';
import { Masker } from '../../model/masking/masker.js';
import type { Deployer } from '../../sources/helm/deployer.js';
import { describeImmutable, errorsOfType, type HelmError, objectOf } from '../../sources/helm/helm-error.js';
import { isRecordedIn } from '../../sources/helm/recorded-error.js';
import { type Explanation, toFinding } from './explain-scope.js';
import { DO_NOT_DELETE, explainForce, isForceError, spell, turnForceOff } from './failures/failure-causes.js';
import { replacementAdvice } from './failures/replacement-advice.js';
import type { Observation } from './observation/observation.js';

const QUOTE_LENGTH = 300;

const CODES: Record<HelmError['type'], string> = {
  'replace-failed': 'force-replace',
  'force-with-server-side': 'force-replace',
  'immutable-field': 'immutable-field',
  'apply-conflict': 'ownership-conflict',
  'not-importable': 'not-adoptable',
  'no-matches': 'removed-api',
  'operation-in-progress': 'stuck-pending',
  unrecognised: 'unrecognised-error',
};

/** The findings on the releases that the errors are about, and for any error that those leave open, what it means. */
export function answerErrors(errors: readonly HelmError[], explanations: readonly Explanation[]): Finding[] {
  const codes = errors.map(({ type }) => CODES[type]);
  const found = explanations
    .flatMap(({ findings }) => findings)
    .filter(({ release, code }) => release !== null || codes.includes(code));
  const observations = explanations.flatMap(({ scope }) => scope.observations);
  const isAnswered = (error: HelmError): boolean =>
    explanations.some(({ answered }) => answered.includes(error.text)) ||
    (['unrecognised', 'immutable-field', 'replace-failed'].includes(error.type)
      ? observations.some((seen) => isNewestError(seen, error))
      : found.some(({ code }) => code === CODES[error.type]));
  const only = observations.length === 1 ? observations[0] : undefined;
  const cluster = only?.release.clusterName ?? explanations.map(({ scope }) => scope.clusterName).join(', ');
  const open = groupBy(
    errors.filter((error) => !isAnswered(error)),
    ({ type }) => CODES[type],
  );
  const meanings = [...open].map(([code, group]) => {
    const quotes = unique(group.map(({ text }) => (only?.masker ?? new Masker()).text(text)));
    const evidence = [
      ...quotes.map((quote) => `The pasted error says: ${truncate(quote, QUOTE_LENGTH)}`),
      describeSearch(observations, explanations),
    ];
    const conclusion = { code, severity: 'warning', subject: 'pasted error', evidence } as const;
    return toFinding(
      { ...conclusion, ...meaningOf(group, only?.deployer), about: only ?? { namespace: null } },
      cluster,
    );
  });
  return [...meanings, ...found];
}

function isNewestError({ history, release }: Observation, error: HelmError): boolean {
  const revision = history.at(-1)?.revision;
  return revision?.number === release.newest.number && revision.status === 'failed' && isRecordedIn(revision, error);
}

function describeSearch(observations: readonly Observation[], explanations: readonly Explanation[]): string {
  const states = observations.map(({ release }) => `${release.label} is ${release.newest.status}`);
  if (states.length > 0) return `The cluster does not show this error now. The newest revision of ${listOf(states)}.`;
  const namespaces = unique(explanations.flatMap(({ scope }) => scope.namespace ?? []));
  return namespaces.length > 0
    ? `It matches no release in namespace ${listOf(namespaces)}. Name the release, or use -A for every namespace.`
    : 'It matches no release that Kedge can see, so this rests on its text alone.';
}

/** The errors share one code. */
function meaningOf(
  errors: readonly [HelmError, ...HelmError[]],
  deployer: Deployer | undefined,
): Pick<Conclusion, 'summary' | 'cause' | 'advice'> {
  const objects = unique(errors.flatMap((error) => objectOf(error) ?? []).map(spell));
  const where = objects.length > 0 ? ` on ${listOf(objects)}` : '';
  const fields = describeImmutable(unique(errors.flatMap((error) => ('fields' in error ? error.fields : []))));
  const [first] = errors;
  switch (first.type) {
    case 'replace-failed':
    case 'force-with-server-side':
      return {
        summary: `That deploy failed${where} because it was forced.`,
        cause: explainForce(errors.filter(isForceError)),
        advice: [turnForceOff(deployer), ...(where ? [DO_NOT_DELETE] : [])].join(' '),
      };
    case 'immutable-field':
      return {
        summary: `That deploy failed${where}, and may have changed other objects first.`,
        cause: `It changes ${fields}, which the server never allows on an existing object. Force does not help.`,
        advice: `Make the chart keep the live value. ${replacementAdvice(first.object.kind)}`,
      };
    case 'apply-conflict':
      return {
        summary: `That deploy failed${where} over who owns ${fields}.`,
        cause: `Server-side apply will not overwrite a value written by ${listOf(unique(errorsOfType(errors, 'apply-conflict').map(({ manager }) => manager)))}.`,
        advice:
          'Decide which value is right, then run reclaim-fields. --force-conflicts would discard the other value.',
      };
    case 'not-importable':
      return {
        summary: `That deploy stopped${where} before it wrote anything.`,
        cause: first.owner.name
          ? `The object already existed, marked as part of release ${first.owner.name}.`
          : "The object already existed, without this release's ownership marks.",
        advice:
          'Rename it in the chart, or if it should belong to the release and no other lists it, run adopt-object.',
      };
    case 'no-matches':
      return {
        summary: `That deploy failed because the cluster did not serve ${first.kind} at ${first.apiVersion}.`,
        cause: 'Either that version of the API was removed, or its CRD is not installed.',
        advice:
          first.manifest === 'current'
            ? "It is in the release's stored manifest, so a newer chart alone does not help. Run migrate-api."
            : 'Use a chart with an API version that the cluster serves, or install the CRD first.',
      };
    case 'operation-in-progress':
      return {
        summary: 'That deploy did not start, because the release had a pending revision.',
        cause: 'Another Helm process was at work, or had been killed.',
        advice: 'Deploy again. If Helm still refuses, run explain on the release.',
      };
    case 'unrecognised':
      return {
        summary: 'Kedge does not recognise this error.',
        cause: 'Unknown: it is none of the Helm errors that Kedge can read.',
        advice: 'If it was cut short, paste all of it from "Error:" on. Explain with a release also reads the cluster.',
      };
  }
}
