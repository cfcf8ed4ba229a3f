import { isApplied } from '../../model/run/run.js';
import { checkAfterwards } from './afterwards.js';
import { recordAfterwards } from './transitions.js';
import { storeUndo } from './undone.js';
import type { RunWorkerParts } from './work-on-run.js';

type Parts = Pick<RunWorkerParts, 'runs' | 'policy' | 'config'>;

/** After a longer delay, such as an outage of Kedge, the cluster no longer shows what the run left. */
const FRESH_MS = 600_000;

/** What follows a run that was applied. It is part of the run's job, so it survives a restart, and is safe to repeat. */
export async function followUp({ runs, policy, config }: Parts, id: string): Promise<void> {
  const run = await runs.get(id);
  if (!run || !isApplied(run)) return;
  if (run.undoes && !run.undoneBy) await storeUndo(runs, run);
  if (run.state !== 'succeeded' || run.afterwards || Date.now() - Date.parse(run.finishedAt!) > FRESH_MS) return;
  const afterwards = await checkAfterwards({ fleet: policy.limitedFleet(), config }, run);
  await runs.change(id, (stored) => recordAfterwards(stored, afterwards));
}
