import { groupBy, unique } from '../../base/collections.js';
import { formatTime, listOf } from '../../base/words.js';
import { type Json, same } from '../../model/manifest/json.js';
import { formatValue } from '../../model/manifest/show.js';
import type { DriftEntry } from './drift-report.js';
import { leavesAlone, undoing, willFail } from './outlook.js';

const SHOWN = 60;

export function describeChange({ path, change, recorded, live, verdict, controller }: DriftEntry): string {
  if (verdict) return verdict;
  const source = controller?.tool === 'Argo CD' ? 'the last sync' : 'the record';
  if (path === 'metadata.deletionTimestamp') return 'is set: the object is being deleted';
  if (change === 'missing') return `is in ${source} but not in the cluster`;
  if (change === 'added') return `is ${formatValue(live)} live, and not in ${source}`;
  if (change === 'removed') return `is absent live, ${formatValue(recorded)} in ${source}`;
  return describeLong(recorded, live, source) ?? `is ${formatValue(live)} live, ${formatValue(recorded)} in ${source}`;
}

/** Two long values look alike once they are cut short, so this shows only the lines or items in which they differ. */
function describeLong(recorded: Json, live: Json, source: string): string | undefined {
  if (Math.max(JSON.stringify(recorded).length, JSON.stringify(live).length) <= SHOWN) return undefined;
  if (Array.isArray(recorded) && Array.isArray(live)) {
    const [gained, lost] = [without(live, recorded), without(recorded, live)];
    const parts = [
      gained.length > 0 && `has ${some(gained)} live`,
      lost.length > 0 && `lacks ${source}'s ${some(lost)}`,
    ];
    return parts.filter(Boolean).join(', and ') || undefined;
  }
  if (typeof recorded !== 'string' || typeof live !== 'string' || !(recorded + live).includes('\n')) return undefined;
  const [before, after] = [recorded.split('\n'), live.split('\n')];
  const differing = after.findIndex((line, index) => line !== before[index]);
  const index = differing < 0 ? after.length : differing;
  return `differs from line ${index + 1}, which is ${formatValue(after[index])} live, ${formatValue(before[index])} in ${source}`;
}

function without(items: Json[], others: Json[]): Json[] {
  return items.filter((item) => !others.some((other) => same(item, other)));
}

function some(items: Json[]): string {
  return formatValue(items.length === 1 ? items[0] : items);
}

export type DriftWrite = Pick<DriftEntry, 'by' | 'at' | 'change'>;

export function describeWriter({ by, at, change }: DriftWrite): string {
  if (change === 'out-of-sync') return by ? `${by} wrote to it after Argo CD did, at ${formatTime(at)}.` : '';
  if (by) return `Written by ${by}${at ? `, which last wrote to the object at ${formatTime(at)}` : ''}.`;
  return `The cluster does not record who ${deedOf(change)} it.`;
}

/** Each writer once, with its latest write. */
export function describeWriters(all: readonly DriftWrite[]): string {
  const unknown = all.filter(({ by }) => !by);
  const writers = [...groupBy(all, ({ by }) => by)].flatMap(([by, own]) => {
    const latest = own
      .flatMap(({ at }) => at ?? [])
      .toSorted()
      .at(-1);
    return by ? [`${by}${latest ? ` (last write ${formatTime(latest)})` : ''}`] : [];
  });
  const deeds = unique(unknown.map(({ change }) => deedOf(change))).join(' or ');
  const which = unknown.length < all.length ? `${unknown.length} of them` : 'them';
  return [
    writers.length > 0 && `Written by ${listOf(writers, Infinity)}.`,
    unknown.length > 0 && `The cluster does not record who ${deeds} ${which}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function deedOf(change: DriftEntry['change']): string {
  return change === 'missing' ? 'deleted' : change === 'removed' ? 'removed' : 'changed';
}

export function describeNextUpgrade(entry: DriftEntry): string {
  return entry.controller?.outlook ?? describeHelmUpgrade(entry, false);
}

/** With `several`, it is worded for all the drifts that share it. */
export function describeHelmUpgrade({ nextUpgrade, obstacle, change }: DriftEntry, several: boolean): string {
  if (nextUpgrade === 'fail') return `The next helm upgrade ${willFail(obstacle, several)}.`;
  if (nextUpgrade === 'keep') return `An upgrade ${leavesAlone('the chart', several)}.`;
  return `The next helm upgrade will ${undoing('revert', change, several)}.`;
}
