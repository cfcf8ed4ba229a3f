import { count } from '../../base/words.js';
import { type Block, note } from '../../model/view/view.js';
import { fileOf, type TextFile } from '../../platform/slack-api/messenger.js';
import type { Resolved } from './absences.js';
import type { Comparison, Reported } from './compare.js';
import { trackedIn } from './finding-summary.js';
import { reportMessage } from './report-message.js';
import { detailView, packReplies, wholeReport } from './report-thread.js';
import type { Schedule } from './schedule.js';
import type { Told } from './seen.js';

/** One message or file of a report. The first goes to the channel and the others into its thread. */
export type Part = ({ view: Block[] } | { file: TextFile }) & { told: Told };

export interface OutgoingReport {
  report: string;
  tick: string;
  channel: string;
  parts: Part[];
}

export function composeReport(schedule: Schedule, dueAt: number, comparison: Comparison): Part[] {
  const { fresh, persisting, resolved, snoozed, scans, unchecked } = comparison;
  const open = [...fresh, ...persisting];
  const replies = packReplies(open);
  const main = reportMessage(schedule, dueAt, comparison);
  const detailed = replies.flat().length;
  const reasons = scans.flatMap((scan) => scan.unchecked);
  const needsFile =
    detailed < open.length ||
    main.resolved.length < resolved.length ||
    reasons.length > Math.min(main.lines, scans.filter((scan) => scan.unchecked.length > 0).length);
  const footer = [
    detailed > 0 &&
      `The thread has details and buttons${detailed < open.length ? ` for ${detailed} of ${open.length} findings` : ''}.`,
    needsFile && 'The whole report is in the file in the thread.',
    snoozed.length > 0 && `To see the ${count(snoozed.length, 'snoozed finding')}, run: /kedge report list`,
  ];
  const file = (): TextFile => fileOf(wholeReport(schedule, dueAt, comparison), `report-${schedule.name}`);
  return [
    {
      view: [...main.view, note(footer.filter(Boolean).join(' '))],
      told: { ...telling(main.open, main.resolved), unchecked },
    },
    ...(needsFile ? [{ file: file(), told: telling(open, resolved) }] : []),
    ...replies.map((findings) => ({ view: findings.flatMap(detailView), told: telling(findings, []) })),
  ];
}

function telling(open: readonly Reported[], resolved: readonly Resolved[]): Told {
  return {
    findings: open.flatMap(({ since, announcedAt, ...finding }) =>
      trackedIn(finding).map((tracked) => ({ ...tracked, since, announcedAt })),
    ),
    resolved: resolved.flatMap(({ keys }) => keys),
  };
}
