import { groupBy } from '../../base/collections.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { count, formatTime, listOf, truncate } from '../../base/words.js';
import { severities, worstFirst } from '../../model/finding/finding.js';
import { targetOf } from '../../model/finding/report-scope.js';
import { addressOf, titleOf } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { renderBlockKit } from '../../model/view/block-kit.js';
import { fitView } from '../../model/view/fit.js';
import { type Block, heading, list, note, paragraph, type Span } from '../../model/view/view.js';
import type { Messenger } from '../../platform/slack-api/messenger.js';
import type { Policy } from '../../workflows/access/policy.js';
import { visibilityIn } from '../../workflows/access/slack-caller.js';
import { digest } from '../../workflows/reports/digest.js';
import { byKey, gravityOf } from '../../workflows/reports/finding-summary.js';
import { type CurrentFinding, currentFindings, type LatestScan } from '../../workflows/reports/latest.js';
import { isSnoozed } from '../../workflows/reports/snooze.js';
import type { Store } from '../../workflows/store.js';

const MOST = { approvals: 8, releases: 12, scans: 6 };

interface HomeParts {
  policy: Policy;
  store: Pick<Store, 'runs' | 'reports'>;
  messenger: Messenger;
}

/** A refusal is published too, since Slack would go on showing what the person could read before. */
export async function publishHome(parts: HomeParts, user: string): Promise<void> {
  const view = await attempt(homeView(parts, user, new Date()));
  const shown = view instanceof KedgeError ? [paragraph({ strong: view.message }), paragraph(view.hint ?? '')] : view;
  const { blocks } = renderBlockKit(fitView(shown).shown);
  await parts.messenger.client.views.publish({ user_id: user, view: { type: 'home', blocks } });
}

async function homeView({ policy, store }: HomeParts, user: string, now: Date): Promise<Block[]> {
  await policy.directory.person(user, undefined, 'recent');
  const fleet = await policy.readableFleet(undefined, user);
  const clusters = fleet.names;
  const [visible, runs, latest, snoozes] = await Promise.all([
    visibilityIn(fleet, {}),
    store.runs.open(),
    store.reports.latest(),
    store.reports.snoozes().then(byKey),
  ]);
  const waiting = runs.values.filter(({ state, target }) => state === 'awaiting-approval' && visible(target));
  const scans = latest.filter(({ cluster }) => clusters.includes(cluster));
  const findings = currentFindings(scans).filter((finding) => visible(targetOf(finding)));
  const awake = findings.filter((finding) => !isSnoozed(snoozes, finding, now));
  const unscanned = clusters.filter((name) => !scans.some(({ cluster }) => cluster === name));
  return [
    heading('Waiting for approval'),
    ...approvalsView(waiting),
    note(runs.skipped.length > 0 ? `${count(runs.skipped.length, 'stored run')} could not be read: /kedge runs` : ''),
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
    note(`As of ${formatTime(now.getTime())}. Open this tab again to refresh it.`),
  ];
}

function approvalsView(runs: StoredRun[]): Block[] {
  if (runs.length === 0) return [paragraph('No plan is waiting.')];
  const lines = runs
    .sort((a, b) => a.expiresAt.localeCompare(b.expiresAt))
    .slice(0, MOST.approvals)
    .map((run): Span[] => [
      { code: addressOf(run.target) },
      ` ${titleOf(run)}, asked by ${run.requester.name} in `,
      { channel: run.message.channel },
      ` (run ${run.id}; expires ${formatTime(run.expiresAt)})`,
    ]);
  const more = runs.length > lines.length ? `And ${runs.length - lines.length} more: /kedge runs. ` : '';
  return [list(lines), note(`${more}Each plan is approved in its channel, where it can be read in full.`)];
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
  const minutes = Math.floor((now.getTime() - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 120) return `${count(minutes, 'minute')} ago`;
  return `${minutes < 48 * 60 ? count(Math.floor(minutes / 60), 'hour') : count(Math.floor(minutes / 1440), 'day')} ago`;
}
