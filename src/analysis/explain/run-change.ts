import { refusal } from '../../base/errors.js';
import type { SourceChange } from '../../model/finding/source-change.js';
import type { Path } from '../../model/manifest/field-path.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { Masker } from '../../model/masking/masker.js';
import { addressOf, type Run } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import { findRelease } from '../../sources/releases/find-release.js';
import { scopeOfNamed } from '../../sources/releases/scope.js';
import { outstandingRepairs } from '../repairs/outstanding-repairs.js';
import { secretInputs, showValuesChange } from '../repairs/source-change.js';
import { undoneRepairs } from '../repairs/undone-repairs.js';
import { findValuesChange } from '../repairs/values-change.js';
import { failedReads } from './gaps.js';
import { observePastWrites, withJournalledHistory } from './history/repairs.js';
import { newObserver, observeScope } from './observation/observer.js';

/** The values that would put one run's fix into its release's source. */
export interface LastingValues {
  /** The supplied values of the last deploy, and the same with the fix. Not masked. */
  supplied: JsonObject;
  wanted: JsonObject;
  /** The changed values that are secrets. */
  secrets: Path[];
  masker: Masker;
  /** Its `values` are not null. */
  sourceChange: SourceChange;
}

/** From the cluster as it is now. It refuses where there are no such values. */
export async function readRunChange(fleet: Fleet, run: Run, config: Config): Promise<LastingValues> {
  const address = addressOf(run.target);
  if (run.target.name.includes('/'))
    throw refusal(
      `Run ${run.id} changed ${address}, which is no release and has no values.`,
      `See what is left to do: runs ${run.id}`,
    );
  const scope = scopeOfNamed(await findRelease(fleet, address, {}));
  const request = { config, now: new Date() };
  const observer = newObserver(scope, request);
  for await (const batch of observeScope(scope, request)) {
    for (const observed of [...batch.observations, ...batch.declared]) {
      const seen = await withJournalledHistory(observed, observer);
      const writes = await observePastWrites(seen, observer);
      const repair = [...outstandingRepairs(seen), ...undoneRepairs(seen, writes)].find(
        (each) => each.run.id === run.id,
      );
      const change = repair && findValuesChange(repair, seen);
      const sourceChange = change && showValuesChange(change, seen);
      if (change && sourceChange?.values) {
        const { masker } = seen;
        return {
          supplied: change.source.values,
          wanted: change.values,
          secrets: secretInputs(change, masker),
          masker,
          sourceChange,
        };
      }
      if (sourceChange)
        throw refusal(`Kedge knows no values that would make run ${run.id} last.`, sourceChange.notes.join(' '));
      const [unread] = failedReads(seen);
      if (unread) throw seen.masker.error(unread);
    }
  }
  throw refusal(
    `There is nothing of run ${run.id} to commit.`,
    `It left ${address} as its source has it, a deploy has rendered its fix since, or something later has replaced it. To see what is open, run: explain ${address}`,
  );
}
