import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, KedgeError } from '../../base/errors.js';
import { DAY_MS } from '../../base/words.js';
import type { Run } from '../../model/run/run.js';
import { currentStage, journalIdOf, plansAhead } from '../../model/run/stages.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { Journal, JOURNAL_DAYS } from '../../remediation/engine/journal/journal.js';

/**
 * What the cluster says of a run. Redis may have been restored from a snapshot, or have lost its last writes in a
 * failover, so only this can show that a run never started.
 */
export type JournalEvidence =
  | { journal: 'absent' }
  | { journal: 'found'; run: Run }
  /** There is none, but the run is so old that it may have been deleted. */
  | { journal: 'lapsed' }
  | { journal: 'unreadable'; reason: string };

export function withoutJournal({ createdAt }: Run): JournalEvidence {
  return { journal: Date.now() - Date.parse(createdAt) < JOURNAL_DAYS * DAY_MS ? 'absent' : 'lapsed' };
}

export async function consultJournal(
  fleet: () => Fleet | Promise<Fleet>,
  run: Run,
  deadlineMs: number,
): Promise<JournalEvidence> {
  const over = new AbortController();
  const { signal } = over;
  const read = async (): Promise<Journal | undefined> => {
    const cluster = await (await fleet()).member(run.target.cluster).open();
    // Redis may be several stages behind.
    const ids = plansAhead(run).map((_plan, ahead) => journalIdOf(run, (run.stage ?? 1) + ahead));
    const found = await Promise.all(ids.map((id) => Journal.read(cluster.with({ signal }), run.target.namespace, id)));
    return found.findLast(Boolean);
  };
  const tooSlow = new KedgeError('unreachable', `Cluster ${run.target.cluster} is slow to answer.`);
  // A credential plugin does not heed the signal, so the deadline is raced.
  const journal = await Promise.race([attempt(read()), sleep(deadlineMs, tooSlow, { signal })]).finally(() =>
    over.abort(),
  );
  if (journal instanceof KedgeError) return { journal: 'unreadable', reason: journal.message };
  if (!journal) return withoutJournal(run);
  // After a manual step, another plan may have been approved since.
  const mayDiffer =
    !!currentStage(journal.run)?.manual && !!run.stages && journal.run.runbook.digest === run.runbook.digest;
  return journal.run.plan.digest === run.plan.digest || mayDiffer
    ? { journal: 'found', run: journal.run }
    : { journal: 'unreadable', reason: 'The journal under its name is of another plan.' };
}

/** What was learnt about `consulted` says nothing of a run that has since gone on to another plan. */
export function evidenceFor(now: Run, consulted: Run, evidence: JournalEvidence): JournalEvidence {
  if (consulted.stage === now.stage && consulted.plan.digest === now.plan.digest) return evidence;
  return { journal: 'unreadable', reason: 'The run went on to another plan meanwhile.' };
}
