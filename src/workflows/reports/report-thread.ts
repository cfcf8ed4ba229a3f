import { groupBy } from '../../base/collections.js';
import { formatTime, truncate } from '../../base/words.js';
import { explainCommand, placeOf, worstFirst } from '../../model/finding/finding.js';
import { findingView } from '../../model/finding/findings-view.js';
import { targetOf } from '../../model/finding/report-scope.js';
import { addressOf } from '../../model/run/run.js';
import { fitView } from '../../model/view/fit.js';
import {
  type Block,
  labelled,
  list,
  note,
  offersIn,
  type SuggestedCommand,
  suggestions,
} from '../../model/view/view.js';
import type { Comparison, Reported } from './compare.js';
import { versionOf } from './finding-summary.js';
import { opening, section, splitFresh } from './report-message.js';
import type { Schedule } from './schedule.js';

/** However many findings there are, these keep a report within Slack's limits and a reader's patience. */
const MOST = { replies: 4, inReply: 5, ofRelease: 5, evidence: 5, changes: 3, characters: 500 };

/** The findings that get buttons, by message. Critical ones come first, and one noisy release does not crowd out the others. */
export function packReplies(open: readonly Reported[]): Reported[][] {
  const leading = new Set(
    [...groupBy(worstFirst(open), placeOf).values()].flatMap((group) => group.slice(0, MOST.ofRelease)),
  );
  const replies: Reported[][] = [];
  const rank = (finding: Reported): number =>
    (leading.has(finding) ? 0 : 1) + (finding.severity === 'critical' ? 0 : 2);
  for (const finding of open.toSorted((a, b) => rank(a) - rank(b))) {
    const last = replies.at(-1);
    if (last && last.length < MOST.inReply && !fitView([...last, finding].flatMap(detailView)).cut) last.push(finding);
    else if (replies.length < MOST.replies) replies.push([finding]);
    else break;
  }
  return replies;
}

export function detailView(finding: Reported): Block[] {
  const { code, subject, summary, cause, advice, evidence } = finding;
  const short = (text: string): string => truncate(text, MOST.characters);
  const view = findingView({
    ...finding,
    summary: short(summary),
    cause: short(cause),
    advice: advice && short(advice),
    evidence: [
      ...evidence.slice(0, MOST.evidence).map(short),
      ...(evidence.length > MOST.evidence ? [`Explain shows ${evidence.length - MOST.evidence} more.`] : []),
    ],
  });
  const snooze: SuggestedCommand = {
    label: 'Snooze',
    command: ['report', 'snooze', addressOf(targetOf(finding)), code, subject, `seen=${versionOf(finding)}`],
    about: short(summary),
    asks: [
      { flag: 'reason', label: 'Why can this wait?', type: 'text' },
      { flag: 'until', label: 'Last day of the snooze (UTC)', type: 'date' },
    ],
  };
  const changes = changesView({ ...finding, changes: finding.changes.slice(0, MOST.changes) }, short);
  return [
    ...view.filter(({ kind }) => kind !== 'offers'),
    ...changes,
    suggestions(...offersIn(view), explainCommand(finding), snooze),
  ];
}

function changesView({ summary, changes }: Reported, short: (text: string) => string = (text) => text): Block[] {
  return changes.flatMap(({ now, before }) => [
    ...(now === summary ? [] : [labelled(before ? 'Changed' : 'New or changed', short(now))]),
    // The change can lie in what a summary does not show, such as a masked value.
    ...(before === now ? [labelled('Changed', 'A value or a cause is not the same as in the last report.')] : []),
    ...(before && before !== now ? [labelled('Before', short(before))] : []),
  ]);
}

export function wholeReport(schedule: Schedule, dueAt: number, comparison: Comparison): Block[] {
  const { persisting, resolved, snoozed, scans } = comparison;
  const { added, changed } = splitFresh(comparison);
  const whole = (finding: Reported): Block[] => [
    ...findingView(finding),
    ...changesView(finding),
    note(`First reported ${formatTime(finding.since)}`),
  ];
  const reasons = scans.flatMap(({ cluster, unchecked }) => unchecked.map((reason) => `${cluster}: ${reason}`));
  return [
    ...opening(schedule, dueAt, comparison),
    ...section('NEW', added, added.flatMap(whole)),
    ...section('CHANGED', changed, changed.flatMap(whole)),
    ...section('PERSISTING', persisting, persisting.flatMap(whole)),
    ...section('RESOLVED', resolved, [list(resolved.map((finding) => `${placeOf(finding)} Was: ${finding.summary}`))]),
    ...section('SNOOZED', snoozed, [
      list(snoozed.map((each) => `${placeOf(each)} ${each.summary} Until ${formatTime(each.until)}: ${each.reason}`)),
    ]),
    ...section('NOT CHECKED', reasons, [list(reasons)]),
  ];
}
