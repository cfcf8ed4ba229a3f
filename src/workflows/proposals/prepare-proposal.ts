import { type LastingValues, readRunChange } from '../../analysis/explain/run-change.js';
import { attempt, describeError, KedgeError, refusal } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { listOf } from '../../base/words.js';
import { formatPath } from '../../model/manifest/field-path.js';
import { addressOf, isFinished, type Run } from '../../model/run/run.js';
import { stagesInEffect } from '../../model/run/stages.js';
import { editValuesFile } from '../../model/values-file/edit-values-file.js';
import { diffValuesFile } from '../../model/values-file/file-diff.js';
import { type Repository, repositoryFor } from '../../platform/config/repositories.js';
import type { Forge, PullRequest } from '../../platform/forges/forge.js';
import { openForge } from '../../platform/forges/open-forge.js';
import type { Planning } from '../runs/plan-run.js';
import { refuseProposal } from './open-proposal.js';
import { branchOf, type Draft, type ProposalState, type Unchanged } from './proposal.js';

interface Found {
  repository: Repository;
  forge: Forge;
  existing: PullRequest | undefined;
}

/**
 * Finds the run's pull request, or else drafts it. It writes nothing. It throws only where there are no values to
 * commit. Any other failure is a refusal, which gives those values.
 */
export async function prepareProposal(parts: Planning & { env: NodeJS.ProcessEnv }, run: Run): Promise<ProposalState> {
  const repository = repositoryFor(parts.config, run.target);
  // The forge is asked first: once the pull request is merged and deployed, the cluster has no change left to show.
  const found = await attempt(searchRepository(repository, run, parts.env));
  const isFailure = found instanceof KedgeError;
  if (!isFailure && found.existing) return { state: 'exists', run, pullRequest: found.existing, warnings: [] };
  if (run.pullRequest) {
    const why = isFailure ? describeError(found) : `${found.repository.url} has none from ${branchOf(run)}.`;
    const warnings = [`This link is from Kedge's own records, and could not be checked. ${why}`];
    return { state: 'exists', run, pullRequest: { url: run.pullRequest.url }, warnings };
  }
  assertInEffect(run);
  const change = await readRunChange(parts.fleet, run, parts.config);
  const drafted = isFailure ? found : await attempt(draftEdit(found, run, change));
  return drafted instanceof KedgeError ? refuseProposal({ run, ...change }, drafted) : drafted;
}

async function searchRepository(repository: Repository | undefined, run: Run, env: NodeJS.ProcessEnv): Promise<Found> {
  if (!repository)
    throw refusal(
      `Kedge's config lists no repository for ${addressOf(run.target)}.`,
      'Add one under repositories, or make the change by hand.',
    );
  const forge = openForge(repository, env);
  return { repository, forge, existing: await forge.findPullRequest(branchOf(run)) };
}

function assertInEffect(run: Run): void {
  const { id, state, undoneBy } = run;
  if (undoneBy)
    throw refusal(`Run ${id} was taken back by run ${undoneBy}, so it has no fix to commit.`, `See: runs ${id}`);
  if (!isFinished(state)) throw refusal(`Run ${id} has not ended yet.`, `Ask again once it has. See: runs ${id}`);
  if (stagesInEffect(run).length === 0)
    throw refusal(`Run ${id} ended as ${state}, and has no fix in effect to commit.`, `See: runs ${id}`);
}

export async function draftEdit(
  { repository, forge }: Omit<Found, 'existing'>,
  run: Run,
  change: LastingValues,
): Promise<Draft | Unchanged> {
  const { masker, sourceChange, secrets } = change;
  const base = await forge.readFile(repository.file, repository.branch);
  const file = { name: base.path, text: base.text, path: repository.path, release: run.target };
  const { text, place, warnings } = editValuesFile(file, change);
  if (text === base.text && warnings.length === 0) return { state: 'unchanged', run, base };
  if (text === base.text) throw refusal(`There is nothing to change in ${base.path}.`, warnings.join(' '));
  if (secrets.length > 0) throw secretRefusal(`The fix sets a secret, in ${listOf(secrets.map(formatPath))}.`);
  const { hunks, secretLines } = diffValuesFile(base.text, text, place, masker);
  if (secretLines.length > 0)
    throw secretRefusal(
      `A secret would stand on line ${listOf(secretLines)} of ${base.path}, which this change writes.`,
    );
  return {
    state: 'planned',
    run,
    repository: repository.url,
    forge,
    base,
    text,
    digest: sha256(JSON.stringify([repository.url, base.branch, base.path, base.text, text])).slice(0, 32),
    diff: hunks,
    warnings: [...warnings.map((warning) => masker.sentence(warning)), ...sourceChange.notes],
    sourceChange,
    masker,
  };
}

function secretRefusal(reason: string): KedgeError {
  return refusal(`${reason} Kedge never commits one.`, 'Make the change by hand.');
}
