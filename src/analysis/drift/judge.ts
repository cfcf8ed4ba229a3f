import { attempt, KedgeError } from '../../base/errors.js';
import type { ManagerEntry } from '../../model/field-ownership/managed-fields.js';
import { isController } from '../../model/field-ownership/managers.js';
import { type ChangeKind, changeKind } from '../../model/manifest/field-diff.js';
import { formatPath, lastKey, type Path } from '../../model/manifest/field-path.js';
import { dig, type Json, textAt } from '../../model/manifest/json.js';
import { isKind } from '../../model/manifest/object-ref.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import { markAt, type ReleaseName } from '../../model/release/marks.js';
import { compareObject, type Difference } from '../../model/schema/compare.js';
import type { LiveObject } from '../../sources/helm/live-objects.js';
import type { RunName } from '../../sources/journals/past-writes.js';
import { stampReason } from './controllers.js';
import { type DriftContext, type Evidence, gatherEvidence } from './evidence.js';
import { reasonToSetAside } from './set-aside.js';
import { isOneWay, predictUpgrade, type UpgradeEffect } from './upgrade-effect.js';

/** A run's part in a drift. */
export interface RunPart extends RunName {
  /** `handed-over`: someone else wrote the value, and the run gave the field to Helm. */
  role: 'wrote' | 'handed-over';
}

/** A difference with its verdict. Its values are not masked. */
export interface Drift {
  object: LiveObject;
  /** Null when the object is missing, or only Argo CD's verdict on it is known. */
  path: Path | null;
  change: ChangeKind | 'missing' | 'out-of-sync';
  /** With `out-of-sync`: what that verdict means here, in words that follow the object's name. */
  verdict?: string;
  recorded?: Json;
  live?: Json;
  /** The items are intact but in another order; `recorded` and `live` then list their names. */
  reordered?: boolean;
  /** The server does not let an update change it back. */
  oneWay?: boolean;
  /** The tool that wrote it, where the cluster knows. */
  by: string | null;
  /** That tool's latest write to the object. */
  at: string | null;
  /** Only Helm's field manager owns it. Kedge writes under that name too. */
  isHelms?: boolean;
  run?: RunPart;
  /** It is Helm's, and neither a journal nor a failed revision tells who wrote it. */
  isWriterInDoubt?: true;
  nextUpgrade: UpgradeEffect;
  /** Why the next upgrade fails, if it does. */
  obstacle?: string;
  /** Why it is set aside. Undefined for real drift. */
  ignored?: string;
  /** A rule sets it aside, and not its nature, so it can still break the release. */
  isExcused?: boolean;
  /** What could not be read that would tell whether it is drift. */
  undecided?: KedgeError;
}

const HARMLESS_REASONS: Partial<Record<Difference['kind'], string>> = {
  default: 'a server default',
  respelled: 'the same value, written another way',
  pruned: 'the schema has no such field, so the server never stored it',
};

/** Everything in which one readable object differs from its record. */
export async function judgeObject(object: LiveObject, context: DriftContext): Promise<Drift[]> {
  const { live, shape } = object;
  if (!live) return [judgeMissing(object)];
  const recorded = withStoredData(object.recorded.body);
  const sides = { object, live, recorded, helm: context.writer.entriesIn(live) };
  const drifts: Drift[] = [];
  for (const difference of compareObject(recorded, live, shape)) {
    const evident = evidentReason(difference, context.release);
    if (evident && !context.includeHarmless) continue;
    const evidence = gatherEvidence(sides, difference);
    const reason = evident ?? (await attempt(reasonToSetAside(evidence, context)));
    const writer = writerOf(evidence);
    const expected = difference.recorded ?? (evident ? undefined : markAt(difference.path, context.release));
    drifts.push({
      object,
      path: difference.path,
      change: changeKind(expected, difference.live),
      recorded: expected,
      live: difference.live,
      reordered: difference.kind === 'reordered',
      oneWay: !evident && isOneWay(evidence),
      by: writer?.manager ?? null,
      at: writer?.time ?? null,
      isHelms: evidence.owners.length > 0 && evidence.others.length === 0,
      ...(evident ? { nextUpgrade: 'keep' } : predictUpgrade(evidence, context)),
      ...(reason instanceof KedgeError ? { undecided: reason } : { ignored: reason }),
    });
  }
  return failingTogether(drifts);
}

function writerOf({ live, difference, owners, others }: Evidence): ManagerEntry | undefined {
  const foreign = others.find(({ entry }) => !isController(entry.manager, live)) ?? others[0];
  // Servers before 1.22 leave replicas with Helm, whoever scales them.
  return (foreign ?? (lastKey(difference.path) === 'replicas' ? undefined : owners[0]))?.entry;
}

function evidentReason({ kind, path, live }: Difference, release: ReleaseName): string | undefined {
  if (live && live === markAt(path, release)) return "Helm's ownership mark";
  return HARMLESS_REASONS[kind] ?? (kind === 'removed' ? undefined : stampReason(path));
}

/** Helm writes an object in one request, so nothing in it is reverted while one field fails. */
function failingTogether(drifts: Drift[]): Drift[] {
  const failing = drifts.find(({ nextUpgrade }) => nextUpgrade === 'fail');
  if (!failing) return drifts;
  const obstacle = `it cannot write ${formatPath(failing.path!)} of the same object`;
  return drifts.map((drift) => (drift.nextUpgrade === 'revert' ? { ...drift, nextUpgrade: 'fail', obstacle } : drift));
}

function judgeMissing(object: LiveObject): Drift {
  const missing = {
    object,
    path: null,
    change: 'missing',
    by: null,
    at: null,
    ignored: absenceReason(object),
  } as const;
  return object.unserved
    ? { ...missing, nextUpgrade: 'fail', obstacle: `the cluster does not serve ${object.ref.kind}` }
    : { ...missing, nextUpgrade: 'revert' };
}

function absenceReason({ ref, recorded: { body } }: LiveObject): string | undefined {
  if (!textAt(body, 'metadata', 'name')) return 'the server chose its name, so the record cannot find it';
  if (isKind(ref, 'Job', 'batch') && typeof dig(body, 'spec', 'ttlSecondsAfterFinished') === 'number')
    return 'the chart asks for this Job to be deleted once it has finished';
  return undefined;
}
