import { readCandidate } from '../analysis/diff/candidate.js';
import { narrowToErrors } from '../analysis/explain/error-releases.js';
import { explainScope } from '../analysis/explain/explain-scope.js';
import { explainView } from '../analysis/explain/explain-view.js';
import { isUnconfirmed } from '../analysis/explain/observation/workloads.js';
import { answerErrors } from '../analysis/explain/pasted-errors.js';
import { unique } from '../base/collections.js';
import { describeError, KedgeError } from '../base/errors.js';
import { count } from '../base/words.js';
import { worstFirst } from '../model/finding/finding.js';
import { hookEvents } from '../model/manifest/documents.js';
import { type HelmError, parseHelmErrors } from '../sources/helm/helm-error.js';
import { resolveScopes, type Scope, type Unchecked } from '../sources/releases/scope.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

export const explain: Handler = async (input, context) => {
  const [release] = input.args;
  const { against, error: pastedError } = input.flags;
  if (against && !release) throw new KedgeError('usage', '--against needs a RELEASE to compare with.');
  const errors = pastedError === undefined ? undefined : parseHelmErrors(pastedError);
  if (errors?.length === 0)
    throw new KedgeError('usage', '--error is empty.', { hint: 'Give it what Helm or Terraform printed, in quotes.' });
  const candidate = against
    ? (await readCandidate(against)).filter(({ body }) => hookEvents(body).length === 0)
    : undefined;
  context.progress('Listing releases');
  const listed = await resolveScopes(await context.fleet(), release, whereOf(input, context));
  const resolved = errors && !release ? await narrow(listed, errors) : listed;
  context.progress(`Examining ${count(resolved.scopes.flatMap(({ releases }) => releases).length, 'release')}`);
  const request = { config: context.config, pastedError, candidate, now: new Date() };
  const explanations = await Promise.all(resolved.scopes.map((scope) => explainScope(scope, request)));
  const findings = worstFirst(
    errors ? answerErrors(errors, explanations) : explanations.flatMap((explanation) => explanation.findings),
  );
  const unchecked = [...resolved.unchecked, ...explanations.flatMap((explanation) => explanation.unchecked)];
  const notes = unique(explanations.flatMap((explanation) => explanation.notes));
  const workloads = explanations.flatMap((explanation) => explanation.workloads);
  const unconfirmed = workloads.filter(isUnconfirmed);
  return {
    json: { findings, unchecked, ...(notes.length > 0 && { notes }), ...(unconfirmed.length > 0 && { unconfirmed }) },
    view: () => explainView(findings, unchecked, resolved.scopes, notes, workloads),
    exitCode: exitCodeOf(
      unchecked.length > 0,
      findings.some(({ severity }) => severity !== 'info'),
    ),
  };
};

interface Resolved {
  scopes: Scope[];
  unchecked: Unchecked[];
}

async function narrow({ scopes, unchecked }: Resolved, errors: readonly HelmError[]): Promise<Resolved> {
  const narrowed = await Promise.all(scopes.map((scope) => narrowToErrors(scope, errors)));
  const unsearched = narrowed.flatMap(({ scope, problems }) =>
    problems.map((problem) => ({ cluster: scope.cluster.name, reason: describeError(problem) })),
  );
  return { scopes: narrowed.map(({ scope }) => scope), unchecked: [...unchecked, ...unsearched] };
}
