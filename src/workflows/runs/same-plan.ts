import { setTimeout as sleep } from 'node:timers/promises';
import { type Json, same } from '../../model/manifest/json.js';
import { addressOf, type Run } from '../../model/run/run.js';
import { needsApproval } from '../../model/run/stages.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import type { Config } from '../../platform/config/config.js';
import type { Database } from '../../platform/redis/database.js';
import type { Policy } from '../access/policy.js';
import { replan } from './plan-run.js';
import { hasExpired, isWaiting } from './run-change.js';
import type { RunStore } from './run-store.js';

const TURN_MS = 100;
/** How long a process that dies in its turn holds up the next. */
const LEASE_MS = 6000;

export interface SamePlanParts {
  config: Config;
  store: { runs: RunStore; database: Database };
  policy: Pick<Policy, 'limitedFleet'>;
}

/** Calls `request` unless the same plan is waiting already. Requests for one target take turns, across processes. */
export async function unlessWaiting<Requested>(
  parts: SamePlanParts,
  planned: Run,
  request: () => Promise<Requested>,
): Promise<Requested | { waiting: StoredRun }> {
  if (!needsApproval(planned)) return request();
  for (;;) {
    const done = await parts.store.database.withLock(`request:${addressOf(planned.target)}`, LEASE_MS, async () => {
      const waiting = await findSamePlan(parts, planned);
      return waiting ? { waiting } : request();
    });
    if (done) return done.value;
    await sleep(TURN_MS);
  }
}

async function findSamePlan({ store, policy, config }: SamePlanParts, planned: Run): Promise<StoredRun | undefined> {
  const requestOf = ({ target, runbook, inputs, undoes }: Run): Json => [
    addressOf(target),
    runbook.digest,
    inputs,
    undoes ?? null,
  ];
  // A plan that only its requester can confirm is of no use to anyone else.
  const isOfUse = (run: StoredRun): boolean =>
    isWaiting(run) &&
    (run.stage ?? 1) === 1 &&
    !run.question &&
    !hasExpired(run) &&
    (run.approvalsNeeded > 0 || run.requester.id === planned.requester.id);
  for (const run of (await store.runs.open()).values.filter(isOfUse)) {
    if (!same(requestOf(run), requestOf(planned))) continue;
    if (run.plan.digest === planned.plan.digest) return run;
    // A plan that writes the time, such as a restart, never has the same digest twice.
    if ((await replan(run, run.inputs, { fleet: policy.limitedFleet(), config })).state === 'same') return run;
  }
  return undefined;
}
