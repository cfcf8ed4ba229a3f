import { formatTime } from '../base/words.js';
import { list, paragraph, table } from '../model/view/view.js';
import { loadRevisions } from '../sources/helm/revision-store.js';
import { summariseRevision } from '../sources/helm/revision-summary.js';
import { resolveScopes } from '../sources/releases/scope.js';
import { describeNoReleases, uncheckedView } from '../sources/releases/scope-view.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

export const releases: Handler = async (input, context) => {
  const { scopes, unchecked } = await resolveScopes(await context.fleet(), undefined, whereOf(input, context));
  const listings = await Promise.all(
    scopes.map(async ({ cluster, releases, namespace }) => {
      const revisions = await loadRevisions(
        cluster,
        releases.map(({ newest }) => newest),
        namespace === undefined,
      );
      return releases.map(({ namespace, name, newest }) => {
        // A description needs the release's secrets to mask it; `history` shows it.
        const { description, ...summary } = summariseRevision(newest, revisions.get(newest)!);
        return { cluster: cluster.name, namespace, name, ...summary };
      });
    }),
  );
  const found = listings.flat();
  const problems = found.flatMap(({ unreadable }) => unreadable ?? []);
  const skipped = scopes.length > 1 ? 0 : 1;
  const columns = ['CLUSTER', 'NAMESPACE', 'NAME', 'REVISION', 'STATUS', 'CHART', 'APP VERSION', 'UPDATED'];
  const rows = (): string[][] =>
    found.map(({ cluster, namespace, name, revision, status, chart, chartVersion, appVersion, updated }) =>
      [
        cluster,
        namespace,
        name,
        String(revision),
        status,
        chart === null ? '(unreadable)' : `${chart}-${chartVersion}`,
        appVersion ?? '',
        formatTime(updated),
      ].slice(skipped),
    );
  return {
    json: { releases: found, unchecked },
    view: () => [
      found.length > 0 ? table(columns.slice(skipped), rows()) : paragraph(describeNoReleases(scopes)),
      list(problems),
      ...uncheckedView(unchecked),
    ],
    exitCode: exitCodeOf(unchecked.length + problems.length > 0, false),
  };
};
