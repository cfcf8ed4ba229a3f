import { groupBy, unique } from '../../base/collections.js';
import { count, listOf } from '../../base/words.js';
import { textAt } from '../../model/manifest/json.js';
import { groupOf } from '../../model/manifest/object-ref.js';
import type { ReleaseOutline } from '../../model/release/outline.js';
import type { FleetCluster } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import { type Cluster, secrets } from '../../platform/kube/cluster.js';
import type { Resource } from '../../platform/kube/discovery.js';
import { type Inventory, takeInventory } from '../../sources/releases/inventory.js';
import { environmentFor, requestersOf } from '../../workflows/access/rules.js';
import { checking, failed, ok, type SetupCheck, unchecked, warning } from './check.js';
import { consultedAcross, consultedIn, neededByPodActions, steeringOf, writtenBeside } from './further-needs.js';
import { describePermissions, type Permission, Permissions, permissionsOn } from './permissions.js';
import { findResourceUses, type ResourceUse } from './uses.js';
import { checkWatches } from './watch-checks.js';

const READ = ['get', 'list'];
const WRITE = ['create', 'patch', 'delete'];
const events: Resource = { apiVersion: 'v1', kind: 'Event', plural: 'events', namespaced: true };
const AGAIN = 'Run doctor again.';
const GRANT_RECORDS =
  "Helm keeps its records in Secrets: grant get and list on them, or set the cluster's namespaces in the config.";
const GRANT_READ = "Grant that to Kedge's account. In the chart, see rbac.readNamespaces and rbac.extraApiGroups.";
const GRANT_WRITE =
  'Grant that where fixes should run. In the chart, see rbac.writeNamespaces, rbac.extraApiGroups, rbac.writeCrds and rbac.writeWebhooks.';

/** Checks the permissions that this cluster's own releases call for, within what `member` may touch. */
export function checkCluster(member: FleetCluster, config: Config): Promise<SetupCheck[]> {
  return checking('connection', 'Check that kubectl works with this context.', async () => {
    const cluster = await member.open();
    const { client } = cluster.connection;
    // Anyone may read the version; the list of groups takes a login.
    const [version] = await Promise.all([client.request({ path: '/version' }), client.request({ path: '/apis' })]);
    const environment = environmentFor(config, member);
    const takesFixes =
      requestersOf(environment).length > 0 ||
      config.alerts.some((route) => route.cluster === member.name && route.runbook);
    return [
      ok('connection', `Kubernetes ${textAt(version, 'gitVersion')} at ${cluster.context.cluster.server}.`),
      ...(await checking('permissions', AGAIN, async () => {
        const listing = await takeInventory(cluster);
        return [
          ...(await checkPermissions(cluster, listing, config, takesFixes)),
          ...(await checkWatches(cluster, config, environment, listing)),
        ];
      })),
    ];
  });
}

async function checkPermissions(
  cluster: Cluster,
  listing: Inventory,
  config: Config,
  takesFixes: boolean,
): Promise<SetupCheck[]> {
  const releases = [...listing.releases.filter(({ isUninstalled }) => !isUninstalled), ...listing.declared];
  const checks = listing.problems.map(({ code, message, hint = AGAIN }) =>
    failed('records', message, code === 'forbidden' ? GRANT_RECORDS : hint),
  );
  if (checks.length === 0) checks.push(ok('records', `It sees ${count(releases.length, 'release')}.`));
  if (listing.unlisted.includes('applications'))
    checks.push(
      warning('applications', "It may not list Argo CD's Applications, so it sees none of them.", GRANT_READ),
    );

  const { uses, problems } = await findResourceUses(cluster, releases, config);
  if (problems[0]) {
    const detail = `The needs of ${count(problems.length, 'release or expectation', 'releases or expectations')} are unknown.`;
    checks.push(unchecked('objects', `${detail} ${problems[0].message}`, problems[0].hint ?? 'Run kedge explain -A.'));
  }
  if (uses.length === 0)
    return [...checks, unchecked('permissions', 'They depend on the releases, and Kedge sees none.', AGAIN)];

  const permissions = new Permissions(cluster);
  const namespaces = unique(uses.flatMap(({ namespace }) => namespace ?? [])).sort();
  return [
    ...checks,
    await checkReads(cluster, permissions, uses, namespaces),
    ...(takesFixes ? await checkWrites(cluster, permissions, uses, namespaces, releases) : []),
  ];
}

async function checkReads(
  cluster: Cluster,
  permissions: Permissions,
  uses: ResourceUse[],
  namespaces: string[],
): Promise<SetupCheck> {
  const missing = await permissions.missing(
    uses.flatMap(({ resource, namespace }) => permissionsOn(resource, READ, namespace)),
  );
  if (missing.length > 0) return failed('read', `It may not ${describePermissions(missing)}.`, GRANT_READ);
  const blind = await permissions.missing(await consultedIn(cluster, namespaces));
  if (blind.length > 0) {
    const why = 'Kedge looks there for why pods fail, and for what scales, drives or records a release.';
    return warning('read', `It may not ${describePermissions(blind)}. ${why}`, GRANT_READ);
  }
  // An account for some namespaces lacks these on purpose.
  const wider = await permissions.missing(await consultedAcross(cluster));
  const more =
    wider.length > 0
      ? ` With permission to list ${listOf(unique(wider.map(({ plural }) => plural)), 10)}, it could also say what outside a namespace blocks a deploy.`
      : '';
  return ok('read', `It may get and list every kind in those releases, and their pods and events.${more}`);
}

/** Writing is an opt-in per namespace, so one that allows nothing is no fault while another does. */
async function checkWrites(
  cluster: Cluster,
  permissions: Permissions,
  uses: ResourceUse[],
  namespaces: string[],
  releases: readonly ReleaseOutline[],
): Promise<SetupCheck[]> {
  const forEveryRun = (namespace: string): Permission[] => [
    ...permissionsOn(secrets, [...READ, ...WRITE], namespace),
    ...permissionsOn(events, ['create'], namespace),
  ];
  const lacking = groupBy(await permissions.missing(namespaces.flatMap(forEveryRun)), ({ namespace }) => namespace);
  const readOnly = namespaces.filter((namespace) => lacking.get(namespace)?.some(isJournalCreation));
  const open = namespaces.filter((namespace) => !readOnly.includes(namespace));
  if (open.length === 0) {
    const detail = `The config allows fixes, but no release can take one: it may not ${describePermissions([...lacking.values()].flat())}.`;
    return [failed('write', detail, GRANT_WRITE)];
  }
  const incomplete = open.flatMap((namespace) => lacking.get(namespace) ?? []);
  const rest = readOnly.length > 0 ? ` It only reads ${listOf(readOnly)}.` : '';
  const { writesClusterScoped, writesRbac } = cluster.access;
  const targets = uses.filter(
    ({ resource, namespace }) =>
      resource.plural !== secrets.plural &&
      (namespace === undefined ? writesClusterScoped : open.includes(namespace)) &&
      (writesRbac || groupOf(resource.apiVersion) !== 'rbac.authorization.k8s.io'),
  );
  const missing = await permissions.missing([
    ...targets.flatMap(({ resource, namespace }) => permissionsOn(resource, WRITE, namespace)),
    ...(await writtenBeside(cluster, targets)),
    ...(await steeringOf(
      cluster,
      releases.filter(({ namespace }) => open.includes(namespace)),
    )),
  ]);
  // An account that is older than these actions is no worse for lacking them.
  const further = await permissions.missing(await neededByPodActions(cluster, targets));
  const more =
    further.length > 0
      ? ` With permission to ${describePermissions(further)}, runbooks could also do more with pods, claims and Jobs.`
      : '';
  return [
    incomplete.length > 0
      ? failed('write', `It may not ${describePermissions(incomplete)}, which every run needs.`, GRANT_WRITE)
      : ok('write', `It may keep journals and leave Events in ${listOf(open)}.${rest}`),
    missing.length > 0
      ? warning('fixes', `It may not ${describePermissions(missing)}, so such fixes are refused.${more}`, GRANT_WRITE)
      : ok(
          'fixes',
          `It may write each kind that Slack may fix there. Admission is tried when a fix is planned.${more}`,
        ),
  ];
}

function isJournalCreation({ verb, plural }: Permission): boolean {
  return verb === 'create' && plural === secrets.plural;
}
