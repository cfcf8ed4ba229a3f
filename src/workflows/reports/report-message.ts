import { unique } from '../../base/collections.js';
import { count, formatTime, listOf, truncate } from '../../base/words.js';
import { placeOf } from '../../model/finding/finding.js';
import { fitView, MESSAGE_CHARACTERS } from '../../model/view/fit.js';
import { type Block, heading, list, note, paragraph, type Tone } from '../../model/view/view.js';
import type { Resolved } from './absences.js';
import type { Comparison, Reported } from './compare.js';
import { type Digest, digest } from './digest.js';
import { gravityOf } from './finding-summary.js';
import type { Scan } from './scan.js';
import type { Schedule } from './schedule.js';

/** The message that a report posts in its channel, and what it spells out. */
export interface ReportMessage {
  view: Block[];
  open: Reported[];
  resolved: Resolved[];
  /** How many clusters' reasons for being unchecked it has room for. */
  lines: number;
}

/** Lines for each section, and for its critical findings. */
interface Room {
  lines: number;
  critical: number;
}

const LINES = 4;
const FOOTER_CHARACTERS = 300;
const UNCOMMITTED = 'fix-not-in-source';

/** Critical findings give way last. */
const ROOMS: Room[] = [
  ...[LINES, 3, 2].map((lines) => ({ lines, critical: 40 })),
  ...[40, 30, 24, 18, 12, 8, 4, 2, 1].map((critical) => ({ lines: 1, critical })),
];

/** Where findings are many or names are long, each section gets fewer lines, so that none is cut off. */
export function reportMessage(schedule: Schedule, dueAt: number, comparison: Comparison): ReportMessage {
  const within = (room: Room): ReportMessage => messageWithin(room, schedule, dueAt, comparison);
  const fits = (room: Room): boolean => !fitView(within(room).view, MESSAGE_CHARACTERS - FOOTER_CHARACTERS).cut;
  return within(ROOMS.find(fits) ?? ROOMS.at(-1)!);
}

/** The findings that lead: those that are new to the channel or back from a snooze, and those that have changed. */
export function splitFresh({ fresh }: Comparison): Record<'added' | 'changed', Reported[]> {
  const hasChanged = ({ again }: Reported): boolean => again === 'changed' || again === 'worse';
  return { added: fresh.filter((finding) => !hasChanged(finding)), changed: fresh.filter(hasChanged) };
}

function messageWithin(room: Room, schedule: Schedule, dueAt: number, comparison: Comparison): ReportMessage {
  const { resolved, recovered, scans } = comparison;
  const fresh = splitFresh(comparison);
  const [added, changed, persisting] = [fresh.added, fresh.changed, comparison.persisting].map((some) =>
    some.filter(({ code }) => code !== UNCOMMITTED),
  ) as [Reported[], Reported[], Reported[]];
  const { lines } = room;
  const open = (
    findings: Reported[],
    most: number,
    remark: (finding: Reported) => string | undefined,
  ): Digest<Reported> =>
    digest(findings, most, (each) => [each.severity === 'critical' && gravityOf(each), remark(each)], room.critical);
  const first = open(added, 2 * lines, ({ again }) => again && 'its snooze has ended');
  const second = open(
    changed.map((finding) => ({ ...finding, addendum: describeChanges(finding) })),
    2 * lines,
    ({ again }) => (again === 'worse' ? 'worse than before' : undefined),
  );
  const third = open(persisting, lines, ({ since }) => `since ${formatTime(since)}`);
  // What is over is no longer critical, and needs no line of its own.
  const over = resolved.map((finding): Resolved => ({
    ...finding,
    severity: 'info',
    summary: `Was: ${finding.summary}`,
  }));
  const fourth = digest(over, lines, () => []);
  const fixes = uncommittedFixes(comparison);
  const fifth = digest(fixes, 2 * lines, () => []);
  const view = [
    ...opening(schedule, dueAt, comparison),
    ...section('New', added, first.view),
    ...section('Changed', changed, second.view),
    ...section('Persisting', persisting, third.view),
    ...section('Fixes to commit', fixes, fifth.view),
    ...section('Resolved', resolved, fourth.view),
    ...uncheckedView(comparison, lines),
    ...unconfirmedView(scans),
    paragraph(recovered.length > 0 ? `Kedge can check all of ${listOf(recovered)} again.` : ''),
  ];
  const named = [first, second, third, fifth].flatMap((each) => each.named).filter(({ partOf }) => !partOf);
  return { view, open: named, resolved: fourth.named, lines };
}

/** They are only information, and would give way to everything else. A live fix is part of its drift's finding too. */
function uncommittedFixes({ fresh, persisting, scans }: Comparison): Reported[] {
  const open = [...fresh, ...persisting];
  const ofDrift = scans
    .flatMap(({ findings }) => findings)
    .filter(({ code, partOf }) => code === UNCOMMITTED && partOf)
    .flatMap((fix) => {
      const drift = open.find((each) => each.code === 'live-drift' && placeOf(each) === placeOf(fix));
      return drift ? [{ ...drift, ...fix }] : [];
    });
  return [...open.filter(({ code }) => code === UNCOMMITTED), ...ofDrift];
}

/** Only what the finding's own summary does not show. */
function describeChanges({ summary, changes }: Reported): string | undefined {
  const [first, ...others] = changes.filter(({ now }) => now !== summary);
  const more = others.length > 0 ? ` And ${count(others.length, 'more change')}.` : '';
  return first && `Since the last report: ${truncate(first.now, 200)}${more}`;
}

function uncheckedView({ scans, unknown }: Comparison, lines: number): Block[] {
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
  const critical = unknown.filter(({ severity }) => severity === 'critical').map(placeOf);
  const earlier = [
    `Kedge cannot tell whether ${count(unknown.length, 'earlier finding')} there ${unknown.length === 1 ? 'is' : 'are'} resolved.`,
    critical.length > 0 && `Critical when last checked: ${listOf(unique(critical), 2 * lines)}.`,
  ];
  return section('Not checked', partial, [
    list([...reasons, others.length > 0 ? `Also ${listOf(others, 20)}.` : '']),
    note(unknown.length > 0 ? earlier.filter(Boolean).join(' ') : ''),
  ]);
}

function unconfirmedIn(scans: readonly Scan[]): string[] {
  return scans.flatMap(({ cluster, unconfirmed = [] }) => unconfirmed.map((release) => `${cluster}/${release}`));
}

function unconfirmedView(scans: readonly Scan[]): Block[] {
  const releases = unconfirmedIn(scans);
  const notes = unique(scans.flatMap(({ notes = [] }) => notes)).slice(0, LINES);
  return [
    ...(releases.length > 0
      ? [paragraph(`Kedge could not confirm that all pods are ready in ${listOf(releases, LINES)}.`)]
      : []),
    ...notes.map((text) => note(text)),
  ];
}

export function section(title: string, items: readonly unknown[], view: Block[]): Block[] {
  return items.length > 0 ? [heading(title), ...view] : [];
}

export function opening({ name, scope }: Schedule, dueAt: number, comparison: Comparison): Block[] {
  const { fresh, persisting, resolved, snoozed, scans, unchecked } = comparison;
  const { added, changed } = splitFresh(comparison);
  const failed = scans.filter(({ releases }) => releases === null).map(({ cluster }) => cluster);
  const partial = scans.filter((scan) => scan.releases !== null && scan.unchecked.length > 0);
  const releases = scans.reduce((sum, scan) => sum + (scan.releases ?? 0), 0);
  const amounts = Object.entries({ new: added, changed, persisting, resolved, snoozed })
    .filter(([, { length }]) => length > 0)
    .map(([word, { length }]) => `${length} ${word}`);
  const nothing = releases === 0 ? 'no releases in its scope' : 'no findings';
  const facts = [
    amounts.join(', ') ||
      (failed.length < scans.length && `${nothing}${unchecked.length > 0 ? ' in what could be checked' : ''}`),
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
    note(
      [scope === '*' ? 'Every cluster' : truncate(scope, 200), count(releases, 'release'), formatTime(dueAt)].join(
        ' · ',
      ),
    ),
  ];
}
