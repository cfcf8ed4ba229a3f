import { remember, unique } from '../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { pathOfFieldKey } from '../../model/field-ownership/contested-fields.js';
import type { ManagerEntry } from '../../model/field-ownership/managed-fields.js';
import { isHelmProgram } from '../../model/field-ownership/managers.js';
import { keysOf, type OwnedFields } from '../../model/field-ownership/ownership-change.js';
import type { Path } from '../../model/manifest/field-path.js';
import { covers, getField, setField } from '../../model/manifest/fields.js';
import { isBlank, isObject, type JsonObject, same, textAt, type Value } from '../../model/manifest/json.js';
import { objectIn } from '../../model/manifest/object-ref.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { OptionalReads } from '../../platform/kube/optional-reads.js';
import { type PastWrite, readPastWrites } from '../../sources/journals/past-writes.js';
import type { FailedWrites } from './failed-writes.js';
import type { Drift } from './judge.js';
import type { AnyScan } from './scan.js';

const KEDGE = 'kedge';

/**
 * Kedge writes under Helm's field manager, so that upgrades meet no conflict. Only its journals tell such a write from
 * Helm's. They are listed only for a release with such drift, and each namespace once.
 */
export class RunWriters {
  private readonly lists = new Map<string, Promise<PastWrite[] | KedgeError>>();

  constructor(private readonly cluster: Cluster) {}

  async nameIn<Scan extends AnyScan>(scan: Scan, failedWrites: FailedWrites): Promise<Scan> {
    const open = scan.drift.filter((drift) => mayBeKedges(drift, scan));
    if (open.length === 0) return scan;
    const home = scan.release.namespace;
    const lists = await Promise.all(
      unique([home, ...open.map(({ object }) => object.ref.namespace ?? home)]).map((namespace) =>
        remember(this.lists, namespace, () => attempt(readPastWrites(this.cluster, namespace))),
      ),
    );
    const writes = lists
      .flatMap((list) => (list instanceof KedgeError ? [] : list))
      .sort((a, b) => b.run.finishedAt.localeCompare(a.run.finishedAt));
    const failed = await failedWrites();
    const isInFailed = ({ object, path, live }: Drift): boolean =>
      failed.some((objects) =>
        same(getField(withStoredData(objectIn(objects, object.recorded.ref, home)?.body ?? {}), path!), live),
      );
    const deployedAt = scan.release.newest.modifiedAt;
    return {
      ...scan,
      drift: scan.drift.map((drift) =>
        mayBeKedges(drift, scan) ? withWriter(drift, writes, isInFailed(drift) ? deployedAt : undefined) : drift,
      ),
      lacksJournals: lists.some((list) => hasCode(list, 'forbidden')),
    };
  }
}

export function noteLackOfJournals(optional: OptionalReads): void {
  optional.lack('list secrets', 'name the run that wrote a field');
}

/** Under Argo CD, Kedge writes under its own name. */
function mayBeKedges({ path, by, isHelms }: Drift, { deployer }: AnyScan): boolean {
  return path !== null && (by === KEDGE || (isHelms === true && deployer.kind !== 'argocd'));
}

/**
 * The drift, with its true writer where a run's journal shows it. `writes` has the latest first. `helmSentAt` is given
 * if a failed revision has the live value too: Helm may have written it up to then, so no earlier run is named.
 */
function withWriter(drift: Drift, writes: readonly PastWrite[], helmSentAt?: number): Drift {
  const [live, path] = [drift.object.live!, drift.path!];
  const value = getField(live, path);
  for (const { run, uid, fields, formerOwners } of writes) {
    if (uid !== textAt(live, 'metadata', 'uid')) continue;
    if (helmSentAt !== undefined && drift.isHelms && Date.parse(run.finishedAt) < helmSentAt) break;
    const touching = fields.filter((field) => covers(field.path, path, live) || covers(path, field.path, live));
    if (touching.length === 0) continue;
    const [before, after] = (['before', 'after'] as const).map((side) =>
      getField(
        touching.reduce((object, field) => withValue(object, field.path, field[side]), live),
        path,
      ),
    );
    // Someone has written it since, so no earlier run is its writer either.
    if (!same(after, value)) break;
    if (!same(before, after)) {
      // A run that wrote one key of a map did not write the map.
      const isPart = touching.every((field) => field.path.length > path.length);
      if (isPart && !isHollow(before) && !same(before, drift.recorded)) break;
      return { ...drift, by: KEDGE, at: run.finishedAt, run: { ...run, role: 'wrote' } };
    }
    const former = formerWriter(live, path, formerOwners, drift.by);
    if (former) return { ...drift, by: former.manager, at: former.time ?? null, run: { ...run, role: 'handed-over' } };
  }
  return drift.isHelms && helmSentAt === undefined ? { ...drift, isWriterInDoubt: true } : drift;
}

function withValue(object: JsonObject, path: Path, value: Value): JsonObject {
  if (path.length > 0) return setField(object, { path, value });
  return isObject(value) ? value : {};
}

function isHollow(value: Value): boolean {
  return isBlank(value) || (isObject(value) && Object.values(value).every(isHollow));
}

/** The latest of those, other than Helm and Kedge, from whom a run took the field. */
function formerWriter(
  live: JsonObject,
  path: Path,
  owners: readonly OwnedFields[],
  helm: string | null,
): ManagerEntry | undefined {
  const isAt = (member: string): boolean => {
    const owned = pathOfFieldKey(keysOf(member), live);
    return !!owned && covers(path, owned, live);
  };
  return owners
    .filter(
      ({ entry: { manager }, members }) =>
        ![helm, KEDGE].includes(manager) && !isHelmProgram(manager) && members.some(isAt),
    )
    .map(({ entry }) => entry)
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''))[0];
}
