import { readCandidate } from '../analysis/diff/candidate.js';
import { type ErrorScopes, resolveErrorScopes } from '../analysis/explain/error-scopes.js';
import { explainScope } from '../analysis/explain/explain-scope.js';
import { explainView } from '../analysis/explain/explain-view.js';
import { isUnconfirmed } from '../analysis/explain/observation/workloads.js';
import { answerErrors } from '../analysis/explain/pasted-errors.js';
import { unique } from '../base/collections.js';
import { KedgeError } from '../base/errors.js';
import { count } from '../base/words.js';
import { worstFirst } from '../model/finding/finding.js';
import { hookEvents } from '../model/manifest/documents.js';
import { type SuggestedCommand, suggestions } from '../model/view/view.js';
import { OptionalReads } from '../platform/kube/optional-reads.js';
import { parseHelmErrors } from '../sources/helm/helm-error.js';
import { releasesIn, resolveScopes } from '../sources/releases/scope.js';
import { exitCodeOf, type Handler, type Input, whereOf } from './command.js';

const EXPLAIN_ALL: SuggestedCommand = { label: 'Check every release', command: ['explain', '-A'] };

export const explain: Handler = async (input, context) => {
  const { release, pastedError } = questionOf(input);
  const { against } = input.flags;
  if (against && !release) throw new KedgeError('usage', '--against needs a RELEASE to compare with.');
  const errors = pastedError === undefined ? undefined : parseHelmErrors(pastedError);
  if (errors?.length === 0)
    throw new KedgeError('usage', '--error is empty.', { hint: 'Give it what Helm or Terraform printed, in quotes.' });
  const candidate = against
    ? (await readCandidate(against)).filter(({ body }) => hookEvents(body).length === 0)
    : undefined;
  context.progress('Listing releases');
  const [fleet, where] = [await context.fleet(), whereOf(input, context)];
  const resolved: ErrorScopes = errors
    ? await resolveErrorScopes(fleet, release, where, errors)
    : await resolveScopes(fleet, release, where);
  if (candidate && !resolved.scopes.every(({ single }) => single))
    throw new KedgeError('usage', 'A manifest can be compared with one release only.', { hint: 'Name that release.' });
  context.progress(`Examining ${count(resolved.scopes.flatMap(releasesIn).length, 'release')}`);
  const request = { config: context.config, pastedError, candidate, now: new Date() };
  const explanations = await Promise.all(resolved.scopes.map((scope) => explainScope(scope, request)));
  const optional = new OptionalReads();
  const question = { ...resolved, clusters: resolved.scopes.map(({ cluster }) => cluster), optional, now: request.now };
  const findings = worstFirst(
    errors
      ? await answerErrors(errors, explanations, question)
      : explanations.flatMap((explanation) => explanation.findings),
  );
  const unchecked = [...resolved.unchecked, ...explanations.flatMap((explanation) => explanation.unchecked)];
  const workloads = explanations.flatMap((explanation) => explanation.workloads);
  const unconfirmed = workloads.filter(isUnconfirmed);
  const notes = unique([...explanations.flatMap((explanation) => explanation.notes), ...optional.notes()]);
  return {
    json: { findings, unchecked, ...(notes.length > 0 && { notes }), ...(unconfirmed.length > 0 && { unconfirmed }) },
    view: () => [
      ...explainView(findings, unchecked, resolved.scopes, notes, workloads, context.defaults.layout),
      ...(errors && findings.every((finding) => finding.release === null) ? [suggestions(EXPLAIN_ALL)] : []),
    ],
    exitCode: exitCodeOf(
      unchecked.length > 0,
      findings.some(({ severity }) => severity !== 'info'),
    ),
  };
};

/** No name has a space in it, so an argument that has one is the error. */
function questionOf({ args, flags }: Input): { release?: string; pastedError?: string } {
  const [release, another] = args.filter((arg) => !/\s/.test(arg.trim()));
  if (another !== undefined)
    throw new KedgeError('usage', 'explain takes one release.', { hint: 'For several, give their namespace with -n.' });
  const errors = [...args.filter((arg) => arg !== release), ...(flags.error === undefined ? [] : [flags.error])];
  return { release, pastedError: errors.length > 0 ? errors.join('\n') : undefined };
}
