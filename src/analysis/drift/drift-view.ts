import { detached, groupBy } from '../../base/collections.js';
import { count, listOf } from '../../base/words.js';
import { type Remedy, remedyCommand } from '../../model/finding/finding.js';
import { type Block, heading, list, note, paragraph, type Span, suggestions } from '../../model/view/view.js';
import { describeSync, syncsOf } from '../../sources/argocd/syncs.js';
import { applicationOf } from '../../sources/releases/reconcilers.js';
import { groupDrift } from './drift-group.js';
import { type DriftEntry, type DriftReport, toDriftReport } from './drift-report.js';
import { describeWriter } from './drift-words.js';
import { toDriftedField, wholeReleaseOf } from './drifted-field.js';
import type { AnyScan } from './scan.js';

/** All that is kept of a release's scan. */
export interface DriftResult {
  report: DriftReport;
  view: Block[];
  lacksJournals: boolean;
}

export function toDriftResult(scan: AnyScan, showIgnored: boolean = false): DriftResult {
  const report = toDriftReport(scan, showIgnored);
  return detached({ report, view: releaseView(scan, report), lacksJournals: !!scan.lacksJournals });
}

export function driftView(results: readonly DriftResult[]): Block[] {
  const reports = results.map(({ report }) => report);
  const single = reports.length === 1;
  const details = results.flatMap(({ report, view }) =>
    single || report.state !== 'in-sync' || report.ignored?.length ? view : [],
  );
  if (single) return details;
  const byVerdict = reports.filter(({ state, verdictOnly }) => state === 'in-sync' && verdictOnly).length;
  const tally = (['drifted', 'unreadable', 'stale', 'in-sync'] as const).flatMap((state) => {
    const amount = reports.filter((report) => report.state === state).length;
    return amount > 0 ? [`${amount} ${state.replace('-', ' ')}`] : [];
  });
  return [
    heading(`${count(reports.length, 'release')}: ${listOf(tally)}`, details.length === 0 ? 'good' : undefined),
    ...details,
    ...(byVerdict > 0
      ? [
          note(
            `For some objects of ${count(byVerdict, 'Application')} in sync, Kedge could only repeat Argo CD's sync status.`,
          ),
        ]
      : []),
  ];
}

function releaseView(scan: AnyScan, report: DriftReport): Block[] {
  const { release, deployer } = scan;
  const { address } = release;
  const { revision, laterRevision: later, ignored = [] } = report;
  const sync = syncsOf(applicationOf(release) ?? {}).at(-1);
  const source = sync ? describeSync(sync) : deployer.kind === 'argocd' ? 'Git' : `revision ${revision}`;
  const title = {
    'in-sync': heading(`${address} is in sync with ${source} (${count(scan.objects.length, 'object')})`, 'good'),
    drifted: heading(`${address} has drifted from ${source} in ${count(report.drift.length, 'place')}`, 'warning'),
    unreadable: heading(`${address} could not be checked in full`, 'critical'),
    stale: heading(`The Helm record of ${address} is stale, so it was not compared`, 'warning'),
  }[report.state];
  return [
    title,
    ...(report.driver ? [note(`Deployed by ${report.driver}.`)] : []),
    ...verdictView(report),
    list(report.unreadable.map(({ object, reason }) => (object ? [{ code: object }, `: ${reason}`] : reason))),
    ...(later
      ? [
          paragraph(
            `Revision ${later.revision} is ${later.status}, and may have changed live objects. Run explain before you fix anything.`,
          ),
          suggestions({ label: 'Explain', command: ['explain', address] }),
        ]
      : []),
    ...fieldsView(scan, report),
    ...(ignored.length > 0
      ? [
          paragraph({ strong: 'Not counted as drift:' }),
          list(rarestFirst(ignored).map((entry) => [...spansOf(entry), `: ${entry.reason}`])),
        ]
      : []),
  ];
}

function fieldsView(scan: AnyScan, { drift, laterRevision }: DriftReport): Block[] {
  const { address } = scan.release;
  const offer = (remedies: Remedy[]): Block => suggestions(...remedies.map((each) => remedyCommand(each, address)));
  const fields = drift.map((entry, index) => toDriftedField(entry, scan.drift[index]!, scan));
  const alike = fields.filter(({ standsAlone, change }) => !standsAlone && change !== 'out-of-sync');
  const grouped = new Set(alike.length > 1 ? alike : []);
  const alone = fields
    .filter((field) => !grouped.has(field))
    .flatMap((field) => [
      paragraph(...spansOf(field), ` ${field.difference}.`),
      note(`${describeWriter(field)} ${field.outlook.one}`.trim()),
      offer(field.remedies),
    ]);
  if (grouped.size === 0) return alone;
  const { summary, writers, sections, remedies, exceptions } = groupDrift(alike, wholeReleaseOf(scan));
  return [
    ...alone,
    ...(alone.length > 0 ? [paragraph({ strong: summary })] : []),
    ...sections.flatMap(({ lead, lines }) => [
      ...(lead ? [paragraph(lead)] : []),
      list(lines.map(({ field, text }) => [...spansOf(field), ` ${text}`])),
    ]),
    note([writers, ...exceptions].join(' ')),
    // Only explain can tell a hotfix from what that revision wrote.
    offer(laterRevision ? remedies.filter(({ choose }) => choose) : remedies),
  ];
}

function verdictView({ verdictOnly }: DriftReport): Block[] {
  if (!verdictOnly) return [];
  return [
    note(
      `The cluster does not hold what was synced to ${listOf(verdictOnly, 3)}. So Kedge shows only Argo CD's sync status, and no fields.`,
    ),
  ];
}

/** Server defaults are many, and would bury what a rule or a controller excused. */
function rarestFirst(ignored: readonly DriftEntry[]): DriftEntry[] {
  return [...groupBy(ignored, ({ reason }) => reason).values()].sort((a, b) => a.length - b.length).flat();
}

function spansOf({ object, path }: Pick<DriftEntry, 'object' | 'path'>): Span[] {
  return path === null ? [{ strong: object }] : [{ strong: object }, ' ', { code: path }];
}
