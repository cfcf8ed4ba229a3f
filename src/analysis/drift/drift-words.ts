import { groupBy, unique } from '../../base/collections.js';
import { formatTime, listOf } from '../../base/words.js';
import { type Json, same } from '../../model/manifest/json.js';
import { formatValue } from '../../model/manifest/show.js';
import type { DriftEntry } from './drift-report.js';
import type { RunPart } from './judge.js';
import { leavesAlone, undoing, willFail } from './outlook.js';

const SHOWN = 60;
const SHARED_MANAGER = 'Both use that field manager, and Kedge found no run that wrote this.';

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

export type DriftWrite = Pick<DriftEntry, 'by' | 'at' | 'change' | 'run' | 'isWriterInDoubt'>;

export function describeWriter(write: DriftWrite): string {
  const { by, at, change, run } = write;
  if (change === 'out-of-sync') return by ? `${by} wrote to it after Argo CD did, at ${formatTime(at)}.` : '';
  if (!by) return `The cluster does not record who ${deedOf(change)} it.`;
  if (run?.role === 'wrote') return `Written by ${describeRun(run)}.`;
  if (write.isWriterInDoubt) return `Written by ${nameWriter(write)}. ${SHARED_MANAGER}`;
  const written = `Written by ${by}${at ? `, which last wrote to the object at ${formatTime(at)}` : ''}.`;
  return run ? `${written} Later, ${describeRun(run)} gave the field to Helm.` : written;
}

/** Each writer once, with its latest write. */
export function describeWriters(all: readonly DriftWrite[]): string {
  const unknown = all.filter(({ by }) => !by);
  const writers = [...groupBy(all, nameWriter)].flatMap(([name, own]) => {
    const [{ run, isWriterInDoubt }] = own;
    if (run?.role === 'wrote') return describeRun(run);
    const latest = own
      .flatMap(({ at }) => at ?? [])
      .toSorted()
      .at(-1);
    return name ? `${name}${latest && !isWriterInDoubt ? ` (last write ${formatTime(latest)})` : ''}` : [];
  });
  const handedOver = all.flatMap(({ run }) => (run?.role === 'handed-over' ? describeRun(run) : []));
  const share = ({ length }: readonly unknown[]): string => (length < all.length ? `${length} of them` : 'them');
  const deeds = unique(unknown.map(({ change }) => deedOf(change))).join(' or ');
  return [
    writers.length > 0 && `Written by ${listOf(writers, Infinity)}.`,
    all.some(({ by, isWriterInDoubt }) => by && isWriterInDoubt) && SHARED_MANAGER,
    handedOver.length > 0 && `Later, ${listOf(unique(handedOver), Infinity)} gave ${share(handedOver)} to Helm.`,
    unknown.length > 0 && `The cluster does not record who ${deeds} ${share(unknown)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function nameWriter({ by, run, isWriterInDoubt }: DriftWrite): string | null {
  if (run?.role === 'wrote') return `Kedge run ${run.id}`;
  return by && isWriterInDoubt ? `${by} or Kedge` : by;
}

function describeRun({ id, runbook, requester, finishedAt }: RunPart): string {
  return `Kedge run ${id} (${runbook}, asked by ${requester}, ${formatTime(finishedAt)})`;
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
