import { KedgeError } from '../../base/errors.js';
import { commandLine, listOf } from '../../base/words.js';
import { textAt } from '../../model/manifest/json.js';
import { Masker } from '../../model/masking/masker.js';
import { nameReconciler } from '../../model/release/reconciler.js';
import { describeSync, type Sync, syncsOf } from '../argocd/syncs.js';
import { describeStaleRecord } from '../helm/placement.js';
import type { Release } from '../helm/release.js';
import type { NamedRelease } from './find-release.js';
import { applicationOf, type DeclaredRelease } from './reconcilers.js';
import { readSuccessor } from './stale-record.js';

interface RevisionSpan {
  from?: number;
  to?: number;
}

/** For a command that needs stored manifests. `span` holds the revisions that were asked for, if any. */
export async function requireRecord(
  { recorded, declared }: NamedRelease,
  span: RevisionSpan = {},
): Promise<{ release: Release; notes: string[] }> {
  if (!recorded) throw withoutRecord(declared!, span);
  // Only the live objects show that, so they are read only where something points to it.
  const successor = declared && (await readSuccessor(recorded));
  return {
    release: recorded,
    notes: successor ? [`${describeStaleRecord(recorded, successor)} This answer is from that record.`] : [],
  };
}

function withoutRecord(release: DeclaredRelease, { from, to }: RevisionSpan): KedgeError {
  const name = nameReconciler(release.reconciler);
  const application = applicationOf(release);
  if (!application)
    return new KedgeError('not-found', `${name} has installed nothing yet, so it has no revisions.`, {
      hint: 'Run explain on it.',
    });
  const syncs = syncsOf(application);
  const later = to === undefined ? syncs.at(-1) : syncs.find(({ number }) => number === to);
  const earlier = syncs.findLast(({ number }) =>
    from === undefined ? number < (later?.number ?? 0) : number === from,
  );
  return new KedgeError(
    'refused',
    `Kedge cannot answer this from the cluster: Argo CD keeps no manifests for the syncs of ${name}.`,
    {
      hint:
        earlier && later
          ? compareInGit(earlier, later)
          : `Its history has ${listOf(syncs.toReversed().map(describeSync)) || 'no sync'}.`,
    },
  );
}

function compareInGit(earlier: Sync, later: Sync): string {
  const lines = later.sources.map((source, index) => {
    const [before = 'unknown', after = 'unknown'] = [earlier.commits[index], later.commits[index]];
    const [repository, chart] = [new Masker().typed(textAt(source, 'repoURL') ?? ''), textAt(source, 'chart')];
    const said = `In ${repository}, sync ${earlier.number} is ${before}, and sync ${later.number} is ${after}`;
    if (chart) return `${said}, of chart ${chart}.`;
    return before === after
      ? `${said}.`
      : `${said}. Compare them there: ${commandLine(['git', 'diff', before.slice(0, 12), after.slice(0, 12)])}`;
  });
  return lines.join(' ');
}
