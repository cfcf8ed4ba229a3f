import { groupBy } from '../../base/collections.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { refOf } from '../../model/manifest/object-ref.js';
import { releaseOf } from '../../model/release/marks.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import { trackedResources } from '../../sources/argocd/application.js';
import { isSyncing, syncOperationOf } from '../../sources/argocd/syncs.js';
import { notReadyOf } from '../../sources/flux/status.js';
import { isRecorded } from '../../sources/helm/release-state.js';
import { applicationOf, helmReleaseOf } from '../../sources/releases/reconcilers.js';
import { releasesIn, type Scope } from '../../sources/releases/scope.js';
import { editorsOf, lacksOwnerOfReplicas } from './edit-events.js';
import { overlapsWindow, type TimeWindow } from './event.js';
import { keyOfNamed, type Named } from './owners.js';
import { pickRecords } from './pick-records.js';
import { type ApiKind, MADE_KINDS, POD_MAKERS, type TimelineSurroundings } from './surroundings.js';

const kindsOf = (apiVersion: string, ...kinds: string[]): ApiKind[] => kinds.map((kind) => ({ apiVersion, kind }));

/** Without its manifest, a release's objects can only be found kind by kind. These are the ones that people edit. */
const COMMON_KINDS = [
  ...POD_MAKERS,
  ...kindsOf('v1', 'ConfigMap', 'Secret', 'Service', 'ServiceAccount', 'PersistentVolumeClaim'),
  ...kindsOf('batch/v1', 'CronJob'),
  ...kindsOf('networking.k8s.io/v1', 'Ingress', 'NetworkPolicy'),
  ...kindsOf('autoscaling/v2', 'HorizontalPodAutoscaler'),
  ...kindsOf('policy/v1', 'PodDisruptionBudget'),
];
const MOST_WARNED_KINDS = 10;

/** The releases of a wide scope to which something may have happened in the window. It decodes no record. */
export async function activeReleases(
  scope: Scope,
  window: TimeWindow,
  surroundings: TimelineSurroundings,
): Promise<Set<ReleaseOutline>> {
  const all = releasesIn(scope);
  const active = new Set(all.filter((release) => mayHaveDeployed(release, window)));
  const objects = new Map<ReleaseOutline, Named[]>(all.map((release) => [release, namedBy(release)]));
  const marked = new Map<string, ReleaseOutline>(
    scope.releases.map((each) => [`${each.namespace}/${each.name}`, each]),
  );
  const tracked = new Map(all.flatMap((release) => objects.get(release)!.map((each) => [keyOfNamed(each), release])));
  const noteEdits = (object: JsonObject, release: ReleaseOutline): void => {
    const times = editorsOf(object, release).map(({ entry }) => entry.time);
    const isEdited = times.some((time) => !time || overlapsWindow(window, Date.parse(time)));
    if (isEdited || lacksOwnerOfReplicas(object)) active.add(release);
  };
  for (const release of all) if (release.reconciler) noteEdits(release.reconciler.object, release);

  const homes = all.map(({ namespace }) => namespace);
  const warnings = await surroundings.warningsIn(scope.namespace === undefined ? homes : [scope.namespace, ...homes]);
  const isKnown = (kind: string): boolean =>
    MADE_KINDS.includes(kind) || COMMON_KINDS.some((each) => each.kind === kind);
  const warned = groupBy(
    warnings.filter(({ kind, apiVersion, namespace }) => apiVersion && !isKnown(kind) && homes.includes(namespace)),
    ({ kind }) => kind,
  );
  const further = [...warned.values()]
    .slice(0, MOST_WARNED_KINDS)
    .map(([{ apiVersion, kind }]) => ({ apiVersion, kind }));
  if (all.length > 0)
    await surroundings.survey([...COMMON_KINDS, ...further], homes, 'show hand edits of those objects', (object) => {
      const [mark, ref] = [releaseOf(object), refOf(object)];
      const byHelm = mark && marked.get(`${mark.namespace}/${mark.name}`);
      if (byHelm) objects.get(byHelm)!.push(ref);
      for (const release of [byHelm, tracked.get(keyOfNamed(ref))]) if (release) noteEdits(object, release);
    });
  for (const release of all)
    if ((await surroundings.about(objects.get(release)!)).warnings.length > 0) active.add(release);
  return active;
}

/** Its HelmRelease, or its Application and the objects that this lists. */
function namedBy(release: ReleaseOutline): Named[] {
  const tracked = trackedResources(applicationOf(release) ?? {}).map(({ ref }) => ref);
  return release.reconciler ? [refOf(release.reconciler.object), ...tracked] : [];
}

function mayHaveDeployed(release: ReleaseOutline, window: TimeWindow): boolean {
  const [application, helmRelease] = [applicationOf(release), helmReleaseOf(release)];
  if (helmRelease && notReadyOf(helmRelease)) return true;
  if (isRecorded(release)) return pickRecords(release, window, 1).candidates.length > 0;
  if (!application) return false;
  const last = Date.parse(syncOperationOf(application)?.finishedAt ?? '');
  return (
    isSyncing(application) ||
    last >= window.since ||
    release.history.some(({ modifiedAt }) => modifiedAt >= window.since)
  );
}
