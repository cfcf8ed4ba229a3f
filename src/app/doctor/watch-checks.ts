import { count } from '../../base/words.js';
import { clustersIn, isInScope } from '../../model/finding/report-scope.js';
import { placeOfRelease, type ReleaseOutline } from '../../model/release/outline.js';
import type { Config } from '../../platform/config/config.js';
import type { Environment, WatchSettings } from '../../platform/config/schema.js';
import { Cluster, secrets } from '../../platform/kube/cluster.js';
import { storageResources } from '../../sources/helm/record-ref.js';
import type { Inventory } from '../../sources/releases/inventory.js';
import { applicationOf } from '../../sources/releases/reconcilers.js';
import { findRecordPlaces } from '../../workflows/watches/watch-scope.js';
import { checkChannelAllowed } from './alert-checks.js';
import { checking, failed, ok, warning, type SetupCheck } from './check.js';
import { describePermissions, Permissions, permissionsOn } from './permissions.js';

const GRANT_WATCH = "Grant that to Kedge's account. The chart does wherever Kedge reads.";

/** Each watch whose scope covers this cluster, by the places that the watch itself would choose. */
export async function checkWatches(
  cluster: Cluster,
  { watches }: Pick<Config, 'watches'>,
  environment: Environment,
  { releases, declared }: Pick<Inventory, 'releases' | 'declared'>,
): Promise<SetupCheck[]> {
  const permissions = new Permissions(cluster);
  const checkWatch = async (name: string, { scope, channel }: WatchSettings): Promise<SetupCheck> => {
    const barred = checkChannelAllowed(name, { cluster: cluster.name, channel }, environment);
    if (barred) return barred;
    const { namespaces } = await findRecordPlaces(cluster, scope);
    const missing = await permissions.missing(
      namespaces.flatMap((namespace) =>
        Object.values(storageResources).flatMap((resource) => permissionsOn(resource, ['list', 'watch'], namespace)),
      ),
    );
    const isWatched = (release: ReleaseOutline): boolean =>
      isInScope(scope, { ...placeOfRelease(release), release: release.name });
    const watched = releases.filter(isWatched);
    const lacking = `It may not ${describePermissions(missing)}`;
    const drivers = [secrets, ...watched.map(({ newest }) => storageResources[newest.storage])];
    const needed = missing.filter(({ plural }) => drivers.some((driver) => driver.plural === plural));
    if (needed.some(({ verb }) => verb === 'list'))
      return failed(name, `${lacking}, so failed deploys there go unannounced.`, GRANT_WATCH);
    if (missing.length > 0) {
      const effect =
        needed.length > 0
          ? 'it lists the records about every 30 s instead, which is later and can miss a brief one'
          : 'it cannot follow a release that keeps its records in ConfigMaps';
      return warning(name, `${lacking}, so ${effect}.`, GRANT_WATCH);
    }
    const applications = declared.filter((release) => applicationOf(release) && isWatched(release)).length;
    const unwatched =
      applications > 0
        ? ` It does not cover ${count(applications, 'Application')} of Argo CD, which keeps no Helm record.`
        : '';
    return watched.length > 0
      ? ok(name, `It may watch the records of ${count(watched.length, 'release')}.${unwatched}`)
      : warning(
          name,
          `Its scope ${scope} holds no Helm release now.${unwatched}`,
          'Check the scope against: kedge releases -A',
        );
  };
  const here = watches.filter(({ scope }) => clustersIn(scope, [cluster.name]).length > 0);
  const checks = here.map((watch) => {
    const name = `watch ${watch.name}`;
    return checking(name, "Check its scope against the cluster's and the environment's namespaces.", async () => [
      await checkWatch(name, watch),
    ]);
  });
  return (await Promise.all(checks)).flat();
}
