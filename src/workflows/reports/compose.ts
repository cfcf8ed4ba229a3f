import { groupBy, unique } from '../../base/collections.js';
import { count, formatTime, listOf, truncate } from '../../base/words.js';
import { placeOf } from '../../model/finding/finding.js';
import { findingView } from '../../model/finding/findings-view.js';
import { targetOf } from '../../model/finding/report-scope.js';
import { addressOf } from '../../model/run/run.js';
import { fitView, MESSAGE_CHARACTERS } from '../../model/view/fit.js';
import {
  type Block,
  heading,
  list,
  note,
  type SuggestedCommand,
  suggestions,
  paragraph,
  type Tone,
} from '../../model/view/view.js';
import { fileOf, type TextFile } from '../../platform/slack-api/messenger.js';
import type { Comparison, Reported } from './compare.js';
import { digest } from './digest.js';
import { findingKey, gravityOf, summaryOf } from './finding-summary.js';
import type { Scan } from './scan.js';
import type { Schedule } from './schedule.js';
import type { SeenFinding, Told } from './seen.js';

/** One message or file of a report. The first goes to the channel and the others into its thread. */
export type Part = ({ view: Block[] } | { file: TextFile }) & { told: Told };

/** However many findings there are, these keep a report within Slack's limits and a reader's patience. */
const MOST = { lines: 4, replies: 4, inReply: 5, ofRelease: 5, evidence: 5, characters: 500 };
const FOOTER_CHARACTERS = 300;

export function composeReport(schedule: Schedule, dueAt: number, comparison: Comparison): Part[] {
  const { fresh, persisting, resolved, snoozed, scans } = comparison;
  const open = [...fresh, ...persisting];
  const replies = packReplies(open);
  const { lines, ...main } = fittingMessage(schedule, dueAt, comparison);
  const detailed = replies.flat().length;
  const reasons = scans.flatMap((scan) => scan.unchecked);
  const needsFile =
    detailed < open.length ||
    main.told.resolved.length < resolved.length ||
    reasons.length > Math.min(lines, scans.filter((scan) => scan.unchecked.length > 0).length);
  const footer = [
    detailed > 0 &&
      `The thread has details and buttons${detailed < open.length ? ` for ${detailed} of ${open.length} findings` : ''}.`,
    needsFile && 'Everything is in the file in the thread.',
    snoozed.length > 0 && `${count(snoozed.length, 'finding is', 'findings are')} snoozed: /kedge report list`,
  ];
  const file = (): TextFile => fileOf(wholeReport(schedule, dueAt, comparison), `report-${schedule.name}`);
  return [
    { ...main, view: [...main.view, note(footer.filter(Boolean).join(' '))] },
    ...(needsFile ? [{ file: file(), told: telling(open, resolved) }] : []),
    ...replies.map((findings) => ({ view: findings.flatMap(detailView), told: telling(findings, []) })),
  ];
}

function telling(open: readonly Reported[], resolved: readonly SeenFinding[]): Told {
  return {
    findings: open.map((finding) => ({
      ...summaryOf(finding),
      since: finding.since,
      announcedAt: finding.announcedAt,
    })),
    resolved: resolved.map(findingKey),
  };
}

/** Where names are long, each section gets fewer lines, so that none is cut off. */
function fittingMessage(
  schedule: Schedule,
  dueAt: number,
  comparison: Comparison,
): { view: Block[]; told: Told; lines: number } {
  for (let lines = MOST.lines; ; lines--) {
    const main = mainMessage(schedule, dueAt, comparison, lines);
    if (lines === 1 || !fitView(main.view, MESSAGE_CHARACTERS - FOOTER_CHARACTERS).cut) return { ...main, lines };
  }
}

function mainMessage(
  schedule: Schedule,
  dueAt: number,
  comparison: Comparison,
  lines: number,
): { view: Block[]; told: Told } {
  const { fresh, persisting, resolved, scans, unknown, recovered, unchecked } = comparison;
  const critical = (finding: Reported): string | false => finding.severity === 'critical' && gravityOf(finding);
  const first = digest(fresh, 2 * lines, (finding) => [critical(finding), finding.again]);
  const second = digest(persisting, lines, (finding) => [critical(finding), `since ${formatTime(finding.since)}`]);
  const third = digest(resolved, lines, () => []);
  const partial = scans
    .filter((scan) => scan.unchecked.length > 0)
    .sort((a, b) => Number(a.releases !== null) - Number(b.releases !== null));
  const reasons = partial
    .slice(0, lines)
    .map(({ cluster, releases, unchecked: [reason, ...others] }) => [
      { code: cluster },
      `${releases === null ? '' : ' in part:'} ${truncate(reason!, 300)}${others.length > 0 ? ` (${others.length} more)` : ''}`,
    ]);
  const others = partial.slice(lines).map(({ cluster }) => cluster);
  const view = [
    ...opening(schedule, dueAt, comparison),
    ...section('New', fresh, first.view),
    ...section('Persisting', persisting, second.view),
    ...section('Resolved', resolved, third.view),
    ...section('Not checked', partial, [
      list([...reasons, others.length > 0 ? `Also ${listOf(others, 20)}.` : '']),
      note(unknown.length > 0 ? `${count(unknown.length, 'earlier finding')} there may still stand.` : ''),
    ]),
    ...unconfirmedView(scans),
    paragraph(recovered.length > 0 ? `Checked in full again: ${listOf(recovered)}.` : ''),
  ];
  return { view, told: { ...telling([...first.named, ...second.named], third.named), unchecked } };
}

function unconfirmedIn(scans: readonly Scan[]): string[] {
  return scans.flatMap(({ cluster, unconfirmed = [] }) => unconfirmed.map((release) => `${cluster}/${release}`));
}

function unconfirmedView(scans: readonly Scan[]): Block[] {
  const releases = unconfirmedIn(scans);
  const notes = unique(scans.flatMap(({ notes = [] }) => notes)).slice(0, MOST.lines);
  return [
    ...(releases.length > 0
      ? [paragraph(`Not all pods are known to be ready in ${listOf(releases, MOST.lines)}.`)]
      : []),
    ...notes.map((text) => note(text)),
  ];
}

function section(title: string, items: readonly unknown[], view: Block[]): Block[] {
  return items.length > 0 ? [heading(title), ...view] : [];
}

function opening({ name, scope }: Schedule, dueAt: number, comparison: Comparison): Block[] {
  const { fresh, persisting, resolved, snoozed, scans, unchecked } = comparison;
  const failed = scans.filter(({ releases }) => releases === null).map(({ cluster }) => cluster);
  const partial = scans.filter((scan) => scan.releases !== null && scan.unchecked.length > 0);
  const releases = scans.reduce((sum, scan) => sum + (scan.releases ?? 0), 0);
  const amounts = Object.entries({ new: fresh, persisting, resolved, snoozed })
    .filter(([, { length }]) => length > 0)
    .map(([word, { length }]) => `${length} ${word}`);
  const nothing = releases === 0 ? 'no releases in its scope' : 'no findings';
  const facts = [
    amounts.join(', ') ||
      (failed.length < scans.length && `${nothing}${unchecked.length > 0 ? ' where Kedge could look' : ''}`),
    failed.length > 0 && `${listOf(failed, 3)} not checked`,
    partial.length > 0 &&
      `${listOf(
        partial.map(({ cluster }) => cluster),
        3,
      )} checked in part`,
  ];
  const severities = new Set<Tone>([...fresh, ...persisting].map(({ severity }) => severity));
  if (unchecked.length > 0) severities.add('warning');
  if (releases === 0 || unconfirmedIn(scans).length > 0) severities.add('info');
  const tone = (['critical', 'warning', 'info'] as const).find((each) => severities.has(each)) ?? 'good';
  return [
    heading(`Report ${name}: ${facts.filter(Boolean).join('; ')}`, tone),
    note([truncate(scope, 200), count(releases, 'release'), formatTime(dueAt)].join(' · ')),
  ];
}

/** The findings that get buttons, by message. One noisy release does not crowd out the others. */
function packReplies(open: readonly Reported[]): Reported[][] {
  const leading = new Set([...groupBy(open, placeOf).values()].flatMap((group) => group.slice(0, MOST.ofRelease)));
  const replies: Reported[][] = [];
  for (const finding of [...open.filter((each) => leading.has(each)), ...open.filter((each) => !leading.has(each))]) {
    const last = replies.at(-1);
    if (last && last.length < MOST.inReply && !fitView([...last, finding].flatMap(detailView)).cut) last.push(finding);
    else if (replies.length < MOST.replies) replies.push([finding]);
    else break;
  }
  return replies;
}

function detailView(finding: Reported): Block[] {
  const { cluster, namespace, release, code, subject, summary, cause, advice, evidence } = finding;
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
  const around = ['--cluster', cluster, ...(namespace ? ['-n', namespace] : ['-A'])];
  const explain: SuggestedCommand = {
    label: 'Explain',
    command: ['explain', ...(release ? [placeOf(finding)] : around)],
  };
  const snooze: SuggestedCommand = {
    label: 'Snooze',
    command: ['report', 'snooze', addressOf(targetOf(finding)), code, subject],
    asks: [
      { flag: 'reason', label: 'Why can this wait?', type: 'text' },
      { flag: 'until', label: 'Last day of the snooze (UTC)', type: 'date' },
    ],
  };
  const fixes = view.flatMap((block) => (block.kind === 'offers' ? block.offers : []));
  return [...view.filter(({ kind }) => kind !== 'offers'), suggestions(...fixes, explain, snooze)];
}

function wholeReport(schedule: Schedule, dueAt: number, comparison: Comparison): Block[] {
  const { fresh, persisting, resolved, snoozed, scans } = comparison;
  const whole = (finding: Reported): Block[] =>
    findingView(finding).toSpliced(2, 0, note(`First reported ${formatTime(finding.since)}`));
  const reasons = scans.flatMap(({ cluster, unchecked }) => unchecked.map((reason) => `${cluster}: ${reason}`));
  return [
    ...opening(schedule, dueAt, comparison),
    ...section('NEW', fresh, fresh.flatMap(whole)),
    ...section('PERSISTING', persisting, persisting.flatMap(whole)),
    ...section('RESOLVED', resolved, [list(resolved.map((finding) => `${placeOf(finding)} ${finding.summary}`))]),
    ...section('SNOOZED', snoozed, [
      list(snoozed.map((each) => `${placeOf(each)} ${each.summary} Until ${formatTime(each.until)}: ${each.reason}`)),
    ]),
    ...section('NOT CHECKED', reasons, [list(reasons)]),
  ];
}

export interface OutgoingReport {
  report: string;
  tick: string;
  channel: string;
  parts: Part[];
}
