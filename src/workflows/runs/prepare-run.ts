import { refusal } from '../../base/errors.js';
import { addressOf, automaticRequester } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { resolveTarget } from '../../remediation/engine/target.js';
import { loadCatalogue, selectRunbook } from '../../remediation/runbooks/catalogue.js';
import { parseInputs } from '../../remediation/runbooks/inputs.js';
import { planRunbook } from '../../remediation/runbooks/plan-runbook.js';
import { Policy } from '../access/policy.js';
import { Approvals } from './approvals.js';
import { assertJournalFits } from './plan-run.js';
import { unlessWaiting, type SamePlanParts } from './same-plan.js';
import { inspectFirst } from './stage-work.js';

export interface PreparingParts extends SamePlanParts {
  policy: Pick<Policy, 'limitedFleet' | 'readableFleet' | 'assertMayRun'>;
  approvals: Pick<Approvals, 'request'>;
}

export interface Preparation {
  runbook: string;
  /** The `key=value` words of `run`. */
  inputs: string[];
  /** Its full address. */
  release: string;
  channel: string;
  /** What asks for it, such as `alert KubePodCrashLooping`. */
  by: string;
  reason?: string;
}

/** Plans and posts a run that no person asked for, or gives the same plan if that waits already. A refusal is thrown. */
export async function prepareRun(parts: PreparingParts, preparation: Preparation): Promise<StoredRun> {
  const { config, policy, approvals } = parts;
  const { runbook: name, inputs, release, channel, by, reason } = preparation;
  const runbook = selectRunbook(await loadCatalogue(config), name);
  if (runbook.target !== 'release')
    throw refusal(`${runbook.name} runs on an object, and not on a release.`, 'Name another runbook in the config.');
  const fleet = await policy.readableFleet(channel);
  const target = await resolveTarget(fleet, 'release', release, {});
  policy.assertMayRun(target.name, runbook.name);
  const request = { door: 'slack', requester: automaticRequester(by), reason } as const;
  const planned = await planRunbook(runbook, target, parseInputs(runbook, inputs), config, request);
  await assertJournalFits(fleet, planned);
  const run = await inspectFirst(planned, { fleet, config });
  const command = ['run', name, addressOf(target.name), ...inputs];
  const requested = await unlessWaiting(parts, run, () => approvals.request(run, channel, command));
  return 'waiting' in requested ? requested.waiting : requested.run;
}
