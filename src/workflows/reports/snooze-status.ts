import { groupBy } from '../../base/collections.js';
import { formatTime } from '../../base/words.js';
import { placeOf } from '../../model/finding/finding.js';
import { targetOf } from '../../model/finding/report-scope.js';
import { addressOf } from '../../model/run/run.js';
import { type Block, labelled, note, paragraph, suggestions } from '../../model/view/view.js';
import { changesSince, findingKey, trackedIn } from './finding-summary.js';
import { type CurrentFinding, currentFindings, type LatestScan } from './latest.js';
import { indexSnoozes, type Snooze, snoozesHiding } from './snooze.js';

const VERDICTS = {
  hiding: 'is snoozed.',
  partial: 'is snoozed, but still shows in reports as part of a larger finding.',
  changed: 'has changed since it was snoozed, so reports show it again.',
  replaced: 'has changed since this snooze, and a newer snooze covers it.',
  unlisted: 'is snoozed, but the latest scan does not list this finding.',
};

export interface SnoozeStatus extends Snooze {
  status: keyof typeof VERDICTS;
  /** What the latest scan says of it. `summary` is from when it was snoozed. */
  latest: Pick<CurrentFinding, 'summary' | 'foundAt'> | null;
  /** Of a hotfix, what the field that has changed was. */
  fieldWhenSnoozed?: string;
}

export function withStatus(snoozes: readonly Snooze[], scans: readonly LatestScan[], now: Date): SnoozeStatus[] {
  const index = indexSnoozes(snoozes);
  const current = groupBy(
    currentFindings(scans).flatMap((finding) => trackedIn(finding).map((tracked) => ({ finding, tracked }))),
    ({ tracked }) => findingKey(tracked),
  );
  return snoozes.map((snooze) => {
    const matches = trackedIn(snooze).flatMap((before) =>
      (current.get(findingKey(before)) ?? []).map((match) => ({ ...match, before })),
    );
    const moved = matches.find(({ before, tracked }) => changesSince(before, tracked).length > 0);
    const match = moved ?? matches[0];
    if (!match) return { ...snooze, status: 'unlisted', latest: null };
    const { finding, tracked } = match;
    const isHiding = matches.every((each) => snoozesHiding(index, each.finding, now).length > 0);
    const isOwn = findingKey(tracked) === findingKey(snooze);
    const unmoved = isOwn && tracked.group ? 'partial' : 'changed';
    return {
      ...snooze,
      status: moved ? (isHiding ? 'replaced' : 'changed') : isHiding ? 'hiding' : unmoved,
      latest: { summary: (moved || isOwn ? tracked : finding).summary, foundAt: finding.foundAt },
      ...(moved?.before.group && { fieldWhenSnoozed: moved.before.summary }),
    };
  });
}

export function snoozeView(snooze: SnoozeStatus): Block[] {
  const { status, latest, summary, until, by, reason, code, subject } = snooze;
  return [
    paragraph({ code: placeOf(snooze) }, ` ${VERDICTS[status]}`),
    ...(latest ? [labelled(`At ${formatTime(latest.foundAt)}`, latest.summary)] : []),
    ...(status !== 'hiding' && status !== 'partial'
      ? [labelled('When snoozed', snooze.fieldWhenSnoozed ?? summary)]
      : []),
    note(`Until ${formatTime(until)}, by ${by.name}: ${reason}`),
    suggestions({ label: 'Lift snooze', command: ['report', 'unsnooze', addressOf(targetOf(snooze)), code, subject] }),
  ];
}
