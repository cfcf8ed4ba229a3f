import { groupBy, unique } from '../../base/collections.js';
import { firstLines, listOf, truncate } from '../../base/words.js';
import type { Finding } from '../../model/finding/finding.js';
import { Masker } from '../../model/masking/masker.js';
import { nameReconciler } from '../../model/release/reconciler.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { OptionalReads } from '../../platform/kube/optional-reads.js';
import type { HelmError } from '../../sources/helm/helm-error.js';
import { isReportedBy } from './controllers/reported-errors.js';
import { checkError, type ErrorSite } from './error-checks.js';
import { meaningOf } from './error-meanings.js';
import { type Explanation, toFinding } from './explain-scope.js';
import { maskConclusion } from './mask-conclusion.js';
import type { Observation } from './observation/observation.js';

/** What was asked, beside the errors. */
export interface ErrorQuestion {
  /** Those that were searched, in the order of the explanations. */
  clusters: Cluster[];
  optional: OptionalReads;
  now: Date;
  /** A release that was named, and has no record. `said` is how its search ended. */
  absent?: { name: string; said: string };
}

/** The subject of a finding that rests on the error's text. */
export const PASTED_ERROR = 'pasted error';

const QUOTE_LENGTH = 300;
const RELEASES_SHOWN = 5;

/** What a tool that runs Helm adds beside Helm's own error. */
const WRAPPER =
  /^(plugin \S+ exited with error|Failed to render chart: exit status \d+:?$|command .* exited with non-zero status|identified at least one change|exit (status|code) \d+)/;

/** The types whose finding speaks for the error, whichever revision or object that is about. */
const HAS_A_FINDING: readonly HelmError['type'][] = [
  'force-with-server-side',
  'apply-conflict',
  'not-importable',
  'no-matches',
  'operation-in-progress',
];

/** The findings on the releases that the errors are about, and for any error that those leave open, what it means. */
export async function answerErrors(
  all: readonly HelmError[],
  explanations: readonly Explanation[],
  question: ErrorQuestion,
): Promise<Finding[]> {
  const own = all.filter(({ text }) => !WRAPPER.test(text));
  const errors = own.length > 0 ? own : all;
  const codeOf = (error: HelmError): string => meaningOf([error]).code;
  const codes = errors.map(codeOf);
  const found = explanations.flatMap(({ findings, scope }) =>
    findings.filter(({ release, code }) => release !== null || scope.single || codes.includes(code)),
  );
  const matches = explanations.flatMap((explanation) => explanation.matches);
  const isAnswered = (error: HelmError): boolean =>
    explanations.some(({ answered }) => answered.includes(error.text)) ||
    matches.some(({ ofLastAttempt }) => ofLastAttempt.includes(error.text)) ||
    explanations.some(({ scope }) => scope.declared.some(({ release }) => isReportedBy(release, error))) ||
    (HAS_A_FINDING.includes(error.type) && found.some(({ code }) => code === codeOf(error)));

  const only = matches.length === 1 ? explanations.find((explanation) => explanation.only)?.only : undefined;
  const site = siteOf(only, explanations, question);
  // Without a site, nothing is shown but what the person pasted.
  const masker = site?.masker ?? new Masker({ readsFreeText: true });
  const cluster = site?.cluster.name ?? explanations.map(({ scope }) => scope.clusterName).join(', ');
  const open = groupBy(
    errors.filter((error) => !isAnswered(error)),
    codeOf,
  );
  const meanings = [...open.values()].map(async (group) => {
    const checks = site ? await Promise.all(group.map((error) => checkError(error, site))) : [];
    // One that still stands speaks for the group.
    const lead = Math.max(
      0,
      checks.findIndex(({ isGone }) => !isGone),
    );
    const { isGone, ...checked } = checks[lead] ?? {};
    // Masked first, since a meaning quotes a part of the text.
    const masked = group.slice(lead).map((error) => ({ ...error, text: masker.typed(error.text) })) as typeof group;
    const meaning = meaningOf(masked, only);
    const summary = isGone ? `${meaning.summary} The cluster does not show this error now.` : meaning.summary;
    const evidence = [
      ...unique(masked.map(({ text }) => `The pasted error says: ${truncate(text, QUOTE_LENGTH)}`)),
      ...describeUndoing(group[0]),
      ...(meaning.evidence ?? []),
      ...(checked.evidence ?? []),
      ...describeSearch(group[0], explanations, question),
    ];
    const about = only ?? { namespace: site?.namespace ?? null };
    const conclusion = {
      ...meaning,
      ...checked,
      summary,
      severity: 'warning',
      subject: PASTED_ERROR,
      evidence,
      about,
    } as const;
    return toFinding(maskConclusion(conclusion), cluster);
  });
  return [...(await Promise.all(meanings)), ...found];
}

function siteOf(
  seen: Observation | undefined,
  explanations: readonly Explanation[],
  { clusters, optional, now, absent }: ErrorQuestion,
): ErrorSite | undefined {
  if (seen) {
    const { name, namespace, clusterName } = seen.release;
    const cluster = clusters.find((each) => each.name === clusterName)!;
    return { cluster, optional, now, name, namespace, seen, masker: seen.masker };
  }
  const namespace = explanations.length === 1 ? explanations[0]!.scope.namespace : undefined;
  if (!absent || !namespace) return undefined;
  return {
    cluster: clusters[0]!,
    optional,
    now,
    name: absent.name,
    namespace,
    seen,
    masker: new Masker(clusters[0]!.access),
  };
}

function describeUndoing({ text }: HelmError): string[] {
  const [, undone, flag] = /has been (uninstalled|rolled back) due to (\S+) being set/.exec(text) ?? [];
  if (!undone) return [];
  return undone === 'uninstalled'
    ? [
        `Because of --${flag}, Helm then uninstalled the release and deleted its record. To keep the failing pods, install once without that flag.`,
      ]
    : [`Because of --${flag}, Helm then rolled the release back.`];
}

/** It says what the records show, and not that the cause is gone: most errors leave no record. */
function describeSearch(error: HelmError, explanations: readonly Explanation[], { absent }: ErrorQuestion): string[] {
  if (absent) return [absent.said];
  const states = explanations.flatMap(({ matches }) =>
    matches.map(({ state, failedIn }) => {
      const failed = failedIn.get(error.text);
      return failed ? `${state} Revision ${failed} failed with this error.` : state;
    }),
  );
  const declared = explanations.flatMap(({ scope }) => scope.declared);
  states.push(
    ...declared.map(({ release }) => `The status of ${nameReconciler(release.reconciler!)} does not show this error.`),
  );
  if (states.length > 0) return firstLines(states, RELEASES_SHOWN);
  const namespaces = unique(explanations.flatMap(({ scope }) => scope.namespace ?? []));
  return [
    namespaces.length > 0
      ? `It matches no release in namespace ${listOf(namespaces)}. Name the release, or use -A for every namespace.`
      : "It matches no release that Kedge can see, so this is based only on the error's text.",
  ];
}
