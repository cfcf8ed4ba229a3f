import { remember } from '../../../base/collections.js';
import { attempt, KedgeError } from '../../../base/errors.js';
import type { ScopeReader } from '../../../platform/kube/scope-reader.js';
import { maskerFor, type ParsedRevision, parseRevision } from '../../../sources/helm/revision.js';
import { readJournalledRevisions } from '../../../sources/journals/journalled-revisions.js';
import { namespacesWithJournals, type PastWrite, readPastWrites } from '../../../sources/journals/past-writes.js';
import { ignoreReason } from '../../drift/ignore-rules.js';
import { lacksOrigin } from '../../repairs/record-repairs.js';
import type { Repair } from '../../repairs/repair.js';
import type { AnyObservation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';

interface Journals {
  namespaces?: Promise<unknown>;
  writes: Map<string, Promise<PastWrite[] | undefined>>;
}

const journalsOfScope = new WeakMap<ScopeReader, Journals>();

/** What runs have written beside the release. Across a cluster, one list first tells which namespaces have any. */
export async function observePastWrites({ release }: AnyObservation, observer: Observer): Promise<PastWrite[]> {
  const { cluster, reader, optional, scope } = observer;
  const journals = remember(journalsOfScope, reader, (): Journals => ({ writes: new Map() }));
  const listed =
    scope.namespace === undefined && (await (journals.namespaces ??= attempt(namespacesWithJournals(cluster))));
  if (listed instanceof Set && !listed.has(release.namespace)) return [];
  const read = (): Promise<PastWrite[] | undefined> =>
    optional.read(
      readPastWrites(cluster, release.namespace),
      'list secrets',
      'tell when a deploy has undone a live fix',
    );
  return (await remember(journals.writes, release.namespace, read)) ?? [];
}

const journalledHistories = new WeakMap<AnyObservation, Promise<ParsedRevision[]>>();

/** With the pruned revisions that the journals of its runs hold, where a fix may lie in those. */
export async function withJournalledHistory<Seen extends AnyObservation>(
  seen: Seen,
  reads: Pick<Observer, 'cluster' | 'optional'>,
): Promise<Seen> {
  if (!seen.baseline || !lacksOrigin(seen.history)) return seen;
  return { ...seen, history: await remember(journalledHistories, seen, () => readJournalledHistory(seen, reads)) };
}

async function readJournalledHistory(
  seen: AnyObservation,
  { cluster, optional }: Pick<Observer, 'cluster' | 'optional'>,
): Promise<ParsedRevision[]> {
  const [baseline, masker] = [seen.baseline!, seen.masker];
  const reading = readJournalledRevisions(cluster, baseline);
  const history = [...seen.history];
  for (const revision of (await optional.read(reading, 'list secrets', 'follow a fix whose revision is pruned')) ??
    []) {
    const isMissing =
      revision.number < baseline.number && !history.some((each) => each.revision.number === revision.number);
    const parsed = isMissing && (await parseRevision(revision));
    if (!parsed || parsed instanceof KedgeError) continue;
    await maskerFor([revision], masker);
    history.push(parsed);
  }
  return history.sort((a, b) => a.revision.number - b.revision.number);
}

/** Without the fields that an ignore rule covers. */
export function withoutIgnored<Item extends Repair>(repairs: readonly Item[], seen: AnyObservation): Item[] {
  const { config, release, now } = seen;
  const bodies = seen.objects.flatMap(({ live, recorded }) => [live, recorded.body]);
  return repairs
    .map((repair) => ({
      ...repair,
      fields: repair.fields.filter(
        ({ object, path }) =>
          ignoreReason(
            config.ignore,
            { release, object, path: path.length > 0 ? path : null, manager: null, bodies },
            now,
          ) === undefined,
      ),
    }))
    .filter(({ fields }) => fields.length > 0);
}
