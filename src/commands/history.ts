import { attempt } from '../base/errors.js';
import { formatTime, truncate } from '../base/words.js';
import { Masker } from '../model/masking/masker.js';
import { heading, list, table } from '../model/view/view.js';
import { maskerFor, Revision } from '../sources/helm/revision.js';
import { loadRevisions } from '../sources/helm/revision-store.js';
import { summariseRevision } from '../sources/helm/revision-summary.js';
import { findRelease } from '../sources/releases/find-release.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

export const history: Handler = async (input, context) => {
  const release = await findRelease(await context.fleet(), input.args[0]!, whereOf(input, context));
  const loaded = await loadRevisions(release.cluster, release.history, false);
  const masker = new Masker();
  for (const revision of loaded.values()) {
    if (revision instanceof Revision && !/^(Install|Upgrade) complete$/.test(revision.description))
      await attempt(maskerFor([revision], masker));
  }
  const revisions = release.history
    .map((ref) => summariseRevision(ref, loaded.get(ref)!))
    .map((summary) => ({ ...summary, description: masker.text(summary.description) }));
  const problems = revisions.flatMap(({ unreadable }) => unreadable ?? []);
  return {
    json: { cluster: release.cluster.name, namespace: release.namespace, name: release.name, revisions },
    view: () => [
      heading(`History of ${release.address}`),
      table(
        ['REVISION', 'UPDATED', 'STATUS', 'CHART', 'DESCRIPTION'],
        revisions.map(({ revision, updated, status, chart, chartVersion, description }) => [
          String(revision),
          formatTime(updated),
          status,
          chart === null ? '(unreadable)' : `${chart}-${chartVersion}`,
          truncate(description, 300),
        ]),
      ),
      list(problems),
    ],
    exitCode: exitCodeOf(problems.length > 0, false),
  };
};
