import pLimit from 'p-limit';
import { formatTime } from '../base/words.js';
import { placeOfRelease, type ReleaseOutline } from '../model/release/outline.js';
import type { Reconciler } from '../model/release/reconciler.js';
import { list, note, paragraph, table } from '../model/view/view.js';
import type { Release } from '../sources/helm/release.js';
import { describeChart, type RevisionSummary, summariseRevision } from '../sources/helm/revision-summary.js';
import { scanRevisions } from '../sources/helm/scan-revisions.js';
import { type DeclaredSummary, summariseDeclared } from '../sources/releases/declared-summary.js';
import { optionalReadsOf, releasesIn, resolveScopes, type Scope } from '../sources/releases/scope.js';
import { describeNoReleases, uncheckedView } from '../sources/releases/scope-view.js';
import { readSuccessor } from '../sources/releases/stale-record.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

type RowHead = ReturnType<typeof placeOfRelease> & { controller?: Reconciler['tool']; paused?: true };
type Row = RowHead & DeclaredSummary & { stale?: true };

const COLUMNS = [
  'CLUSTER',
  'NAMESPACE',
  'NAME',
  'REVISION',
  'STATUS',
  'CHART',
  'APP VERSION',
  'UPDATED',
  'DEPLOYED BY',
];

const RELEASES_AT_ONCE = 8;

export const releases: Handler = async (input, context) => {
  const { scopes, unchecked } = await resolveScopes(await context.fleet(), undefined, whereOf(input, context));
  const found = (await Promise.all(scopes.map(rowsOf))).flat();
  const problems = found.flatMap(({ unreadable }) => unreadable ?? []);
  const notes = optionalReadsOf(scopes).notes();
  const hasControllers = found.some(({ controller }) => controller);
  const shown = (cells: string[]): string[] => cells.slice(scopes.length > 1 ? 0 : 1, hasControllers ? undefined : -1);
  return {
    json: { releases: found, unchecked, ...(notes.length > 0 && { notes }) },
    view: () => [
      found.length > 0
        ? table(shown(COLUMNS), found.map(cellsOf).map(shown), scopes.length > 1 ? 3 : 2)
        : paragraph(describeNoReleases(scopes)),
      list(problems),
      ...uncheckedView(unchecked),
      ...notes.map((text) => note(text)),
    ],
    exitCode: exitCodeOf(unchecked.length + problems.length > 0, false),
  };
};

async function rowsOf(scope: Scope): Promise<Row[]> {
  const { cluster, releases, declared, namespace } = scope;
  const summaries = new Map<ReleaseOutline, RevisionSummary>();
  const query = { recordsOf: ({ newest }: Release) => [newest], clusterWide: namespace === undefined };
  for await (const { release, revisions } of scanRevisions(cluster, releases, query))
    summaries.set(release, summariseRevision(release.newest, revisions.get(release.newest)!));
  const controlled = new Set(releasesIn(scope).flatMap((release) => (release.reconciler ? release.namespace : [])));
  const limit = pLimit(RELEASES_AT_ONCE);
  const recorded = releases.map(async (release): Promise<Row> => {
    // A description needs the release's secrets to mask it; `history` shows it.
    const { description, ...summary } = summaries.get(release)!;
    // Only the live objects show that, so they are read only where a controller deploys too.
    const isStale = !release.reconciler && controlled.has(release.namespace) && (await limit(readSuccessor, release));
    return { ...headOf(release), ...summary, ...(isStale && { stale: true }) };
  });
  return [
    ...(await Promise.all(recorded)),
    ...declared.map((release) => ({ ...headOf(release), ...summariseDeclared(release) })),
  ];
}

function headOf(release: ReleaseOutline): RowHead {
  const { tool, pausedBy } = release.reconciler ?? {};
  return { ...placeOfRelease(release), ...(tool && { controller: tool }), ...(pausedBy && { paused: true }) };
}

function cellsOf(row: Row): string[] {
  const { cluster, namespace, targetNamespace, name, revision, status, appVersion, updated, controller } = row;
  const remarks = [
    row.sync !== 'Synced' && row.sync,
    row.health !== 'Healthy' && row.health,
    row.paused && 'paused',
    row.stale && 'stale record',
  ];
  const isNew = status === 'not-deployed';
  return [
    cluster,
    namespace,
    name,
    isNew ? '-' : String(revision),
    [status, ...remarks].filter(Boolean).join(', '),
    describeChart(row),
    appVersion ?? '',
    isNew ? '' : formatTime(updated),
    controller ? `${controller}${targetNamespace ? `, to ${targetNamespace}` : ''}` : '',
  ];
}
