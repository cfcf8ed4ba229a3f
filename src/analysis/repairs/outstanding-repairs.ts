import { groupBy } from '../../base/collections.js';
import { getField } from '../../model/manifest/fields.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import { runIdOf } from '../../model/run/stages.js';
import type { RunName } from '../../sources/journals/past-writes.js';
import type { Drift } from '../drift/judge.js';
import { makeupOf } from './record-repairs.js';
import { isTemporary, type ReleaseHistory, type Repair, type RepairedField } from './repair.js';

/** The fixes that are in effect, and that no deploy has rendered yet. One for each run. */
export function outstandingRepairs(seen: ReleaseHistory): Repair[] {
  const written = seen.drift.flatMap((drift) =>
    drift.run?.role === 'wrote' ? [{ run: toRepairRun(drift.run), fields: fieldsOfDrift([drift]) }] : [],
  );
  return byRun([...recordedRepairs(seen), ...written]);
}

export function recordedRepairs({ history, baseline, release }: ReleaseHistory): Repair[] {
  return (baseline && makeupOf(history, baseline.number, release.namespace)?.repairs) ?? [];
}

/** What it would take to keep these live values. */
export function fieldsOfDrift(drifts: readonly Drift[]): RepairedField[] {
  return drifts
    .flatMap(({ object: { recorded, live }, path, reordered }): RepairedField[] => {
      if (!path || !live || reordered || path[1] === 'deletionTimestamp') return [];
      const before = getField(withStoredData(recorded.body), path);
      return [{ object: recorded.ref, path, before, after: getField(live, path) }];
    })
    .filter((field) => !isTemporary(field));
}

export function toRepairRun({ id, runbook, finishedAt }: RunName): Repair['run'] {
  return { id: runIdOf(id), runbook, at: Date.parse(finishedAt) };
}

/** A run may have written a revision and live objects, in several stages. */
export function byRun<Item extends Repair>(repairs: readonly Item[]): Item[] {
  const some = repairs.filter(({ fields }) => fields.length > 0);
  return [...groupBy(some, ({ run }) => run.id).values()].map((ofRun) => ({
    ...ofRun[0],
    fields: ofRun.flatMap(({ fields }) => fields),
  }));
}
