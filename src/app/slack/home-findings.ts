import { groupBy } from '../../base/collections.js';
import { count, describeDuration, listOf, truncate } from '../../base/words.js';
import { severities, worstFirst } from '../../model/finding/finding.js';
import { targetOf } from '../../model/finding/report-scope.js';
import { type Block, heading, list, note, paragraph, type Span } from '../../model/view/view.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { visibilityIn } from '../../workflows/access/slack-caller.js';
import { digest } from '../../workflows/reports/digest.js';
import { byKey, gravityOf } from '../../workflows/reports/finding-summary.js';
import { type CurrentFinding, currentFindings, type LatestScan } from '../../workflows/reports/latest.js';
import { isSnoozed } from '../../workflows/reports/snooze.js';
import type { Store } from '../../workflows/store.js';

const MOST = { releases: 12, scans: 6 };

/** What the latest reports found, as far as this person may read it. */
export async function findingsSection(store: Pick<Store, 'reports'>, fleet: Fleet, now: Date): Promise<Block[]> {
  const clusters = fleet.names;
  const [visible, latest, snoozes] = await Promise.all([
    visibilityIn(fleet, {}),
    store.reports.latest(),
    store.reports.snoozes().then(byKey),
  ]);
  const scans = latest.filter(({ cluster }) => clusters.includes(cluster));
  const findings = currentFindings(scans).filter((finding) => visible(targetOf(finding)));
  const awake = findings.filter((finding) => !isSnoozed(snoozes, finding, now));
  const unscanned = clusters.filter((name) => !scans.some(({ cluster }) => cluster === name));
  return [
    heading('Findings'),
    ...(scans.length === 0
      ? [
          paragraph('Nothing has been scanned yet. Findings come from reports: in a channel, add one and run it.'),
          list(
            [{ code: '/kedge report add morning --cron "0 9 * * 1-5"' }, { code: '/kedge report now morning' }],
            true,
          ),
        ]
      : [
          ...findingsView(awake, findings.length - awake.length, scans, now),
          heading('Scans'),
          ...scansView(scans, now),
          paragraph(unscanned.length > 0 ? `No report has scanned ${listOf(unscanned)}.` : ''),
        ]),
  ];
}

function findingsView(findings: CurrentFinding[], snoozed: number, scans: LatestScan[], now: Date): Block[] {
  const amounts = [
    ...severities.map((severity) => [findings.filter((finding) => finding.severity === severity).length, severity]),
    [snoozed, 'snoozed'],
  ].filter(([amount]) => amount !== 0);
  if (amounts.length === 0) {
    const isPartial = scans.some(({ unchecked, unconfirmed = [] }) => unchecked.length + unconfirmed.length > 0);
    return [paragraph(isPartial ? 'None in what could be checked.' : 'None in the latest scans.')];
  }
  const remarks = (finding: CurrentFinding): string[] => [gravityOf(finding), `seen ${age(finding.foundAt, now)}`];
  return [
    paragraph(`${amounts.map((pair) => pair.join(' ')).join(', ')}.`),
    ...digest(worstFirst(findings), MOST.releases, remarks).view,
    note(findings.length > 0 ? 'For the cause and the fix, run /kedge explain RELEASE in a channel.' : ''),
  ];
}

/** The latest of each scope, those with a problem first. */
function scansView(scans: LatestScan[], now: Date): Block[] {
  const placeOf = ({ cluster, scope }: LatestScan): string => [cluster, ...scope.split('/').slice(1)].join('/');
  const newest = [
    ...groupBy(
      scans.toSorted((a, b) => b.at.localeCompare(a.at)),
      placeOf,
    ).values(),
  ].map(([scan]) => scan);
  const lines = newest
    .sort((a, b) => Math.sign(b.unchecked.length) - Math.sign(a.unchecked.length))
    .slice(0, MOST.scans)
    .map((scan): Span[] => {
      const { at, releases, unchecked, unconfirmed = [] } = scan;
      const unready = unconfirmed.length > 0 ? `, ${unconfirmed.length} with pods that were not known to be ready` : '';
      const partly = unchecked.length > 0 ? ', not all of it readable' : '';
      return [
        { code: truncate(placeOf(scan), 100) },
        releases === null
          ? ` could not be checked ${age(at, now)}`
          : ` scanned ${age(at, now)}: ${count(releases, 'release')}${unready}${partly}`,
      ];
    });
  return [list(lines), note(newest.length > lines.length ? `And ${newest.length - lines.length} more.` : '')];
}

function age(time: string, now: Date): string {
  const ms = now.getTime() - Date.parse(time);
  return ms < 60_000 ? 'just now' : `${describeDuration(ms)} ago`;
}
