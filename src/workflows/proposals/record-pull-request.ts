import { attempt, describeError, KedgeError } from '../../base/errors.js';
import type { FoundRun } from '../runs/find-runs.js';
import type { RunStore } from '../runs/run-store.js';
import { markProposed } from '../runs/transitions.js';
import type { Proposed } from './proposal.js';

/**
 * Notes the link with the run: in Redis, which leads to its thread and the audit trail, and in its journal, which is
 * all that a terminal may have. It is safe to repeat, and asking again makes up for what an earlier try missed.
 */
export async function recordPullRequest(
  proposed: Proposed,
  { run, journals, isStored }: FoundRun,
  runs: Pick<RunStore, 'change'> | undefined,
): Promise<Proposed> {
  const { url, state } = proposed.pullRequest;
  // Only a link that the forge has just given is passed on.
  if (!state) return proposed;
  const { person } = proposed;
  const pullRequest =
    run.pullRequest?.url === url ? run.pullRequest : { url, at: new Date().toISOString(), ...(person && { person }) };
  const journal = journals.at(-1);
  const [stored, journalled] = await Promise.all([
    isStored && runs && attempt(runs.change(run.id, (now) => markProposed(now, pullRequest))),
    journal && !journal.run.pullRequest && attempt(journal.save({}, { pullRequest })),
  ]);
  // Redis is the record of a run from Slack. Its journal only adds to that.
  const failure = isStored ? stored : journalled;
  const warnings = [
    failure instanceof KedgeError &&
      `The link is not in the audit trail yet: ${describeError(failure)} To add it, ask again.`,
    !runs &&
      run.door === 'slack' &&
      `REDIS_URL is not set, so the link may not be in the run's Slack thread. To put it there, type: /kedge propose ${run.id}`,
  ];
  return { ...proposed, warnings: warnings.filter((warning) => warning !== false) };
}
