import { groupBy } from '../../base/collections.js';
import { count, listOf } from '../../base/words.js';
import { remedyCommand } from '../../model/finding/finding.js';
import { type Block, heading, list, note, paragraph, type Span, suggestions } from '../../model/view/view.js';
import { detectDeployer } from '../../sources/helm/deployer.js';
import { driftRemedies } from './drift-remedies.js';
import type { DriftEntry, DriftReport } from './drift-report.js';
import { describeChange, describeNextUpgrade, describeWriter } from './drift-words.js';
import type { ReleaseScan } from './scan.js';

/** `reports` are those of `scans`, in the same order. */
export function driftView(scans: readonly ReleaseScan[], reports: readonly DriftReport[]): Block[] {
  const single = reports.length === 1;
  const details = reports.flatMap((report, index) =>
    single || report.state !== 'in-sync' || report.ignored?.length ? releaseView(scans[index]!, report) : [],
  );
  if (single) return details;
  const tally = (['drifted', 'unreadable', 'in-sync'] as const).flatMap((state) => {
    const amount = reports.filter((report) => report.state === state).length;
    return amount > 0 ? [`${amount} ${state.replace('-', ' ')}`] : [];
  });
  return [
    heading(`${count(reports.length, 'release')}: ${listOf(tally)}`, details.length === 0 ? 'good' : undefined),
    ...details,
  ];
}

function releaseView(scan: ReleaseScan, report: DriftReport): Block[] {
  const { address } = scan.release;
  const { revision, laterRevision: later, ignored = [] } = report;
  const deployer = detectDeployer(scan.release, scan.objects);
  const title = {
    'in-sync': heading(
      `${address} is in sync with revision ${revision} (${count(scan.objects.length, 'object')})`,
      'good',
    ),
    drifted: heading(
      `${address} has drifted from revision ${revision} in ${count(report.drift.length, 'place')}`,
      'warning',
    ),
    unreadable: heading(`${address} could not be checked in full`, 'critical'),
  }[report.state];
  return [
    title,
    list(report.unreadable.map(({ object, reason }) => (object ? [{ code: object }, `: ${reason}`] : reason))),
    ...(later
      ? [
          paragraph(
            `Revision ${later.revision} is ${later.status}, and may have changed live objects. Run explain before you fix anything.`,
          ),
        ]
      : []),
    ...report.drift.flatMap((entry) => [
      paragraph(...subjectOf(entry), ` ${describeChange(entry)}.`),
      note(`${describeWriter(entry)} ${describeNextUpgrade(entry)}`),
      suggestions(
        ...driftRemedies(entry, deployer, scan.release.newest.status).map((remedy) => remedyCommand(remedy, address)),
      ),
    ]),
    ...(ignored.length > 0
      ? [
          paragraph({ strong: 'Set aside:' }),
          list(rarestFirst(ignored).map((entry) => [...subjectOf(entry), `: ${entry.reason}`])),
        ]
      : []),
  ];
}

/** Server defaults are many, and would bury what a rule or a controller excused. */
function rarestFirst(ignored: readonly DriftEntry[]): DriftEntry[] {
  return [...groupBy(ignored, ({ reason }) => reason).values()].sort((a, b) => a.length - b.length).flat();
}

function subjectOf({ object, path }: DriftEntry): Span[] {
  return path === null ? [{ strong: object }] : [{ strong: object }, ' ', { code: path }];
}
