import { KedgeError, refusal } from '../../base/errors.js';
import { helmManagerOf } from '../../model/field-ownership/managers.js';
import { hookEvents, type ManifestObject } from '../../model/manifest/documents.js';
import { setField } from '../../model/manifest/fields.js';
import { type JsonObject, same, textAt } from '../../model/manifest/json.js';
import { formatObject, identityOf } from '../../model/manifest/object-ref.js';
import { Masker } from '../../model/masking/masker.js';
import { type ReleaseName, withOwnershipMarks } from '../../model/release/marks.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { upgradeSettingsOf } from '../../sources/flux/helm-release.js';
import { type LiveObject, readLive } from '../../sources/helm/live-objects.js';
import { describeStaleRecord } from '../../sources/helm/placement.js';
import { isPending } from '../../sources/helm/record-ref.js';
import { helmReleaseOf } from '../../sources/releases/reconcilers.js';
import type { Observation } from '../explain/observation/observation.js';
import type { Observer } from '../explain/observation/observer.js';

/** What the pipeline is about to run. The manifest itself is the request's `candidate`. */
export interface Intent {
  release: ReleaseName;
  force: boolean;
  /** The candidate's hooks. */
  hooks: ManifestObject[];
}

/** An object of the next manifest, which `recorded` holds. */
export interface DeployedObject extends LiveObject {
  name: string;
  /** What Helm sends. */
  sent: JsonObject;
  /** The same object in the revision that Helm upgrades from. */
  earlier: LiveObject | undefined;
  /** For a hook: whether it runs before or after Helm writes the manifest. */
  hook?: 'pre' | 'post';
}

/** The next `helm upgrade --install`, as far as reading shows it. Nothing in it is masked. */
export interface Deploy extends Omit<Intent, 'hooks'> {
  /** It can persist nothing. */
  cluster: Cluster;
  optional: Observer['optional'];
  /** Undefined for an install. */
  seen: Observation | undefined;
  masker: Masker;
  serverSide: boolean;
  /** Helm first turns its own client-side field ownership into server-side ownership. */
  convertsOwnership: boolean;
  /** Flux overwrites what other managers own, and by default adopts what exists. */
  forcesConflicts: boolean;
  takesOwnership: boolean;
  manager: string;
  deployedAt: number;
  /** Whether a runbook can run on the release now. */
  repairable: boolean;
  /** What to call the next manifest. */
  source: string;
  targets: DeployedObject[];
  /** Those that this deploy runs, in Helm's order. */
  hooks: DeployedObject[];
  /** All that the chart renders, every hook included. Unknown without a candidate. */
  rendered: ManifestObject[] | undefined;
  /** What Helm deletes, unless it is marked to be kept. */
  leaving: LiveObject[];
}

export async function readDeploy(observer: Observer, intent: Intent): Promise<Deploy> {
  const { observations, candidate } = observer.scope;
  const { release } = intent;
  const [observed] = observations;
  const [stale] = observer.scope.stale;
  if (stale)
    throw refusal(
      describeStaleRecord(stale.release, stale.deployer),
      'Kedge cannot check an upgrade from a stale record.',
    );
  const seen = observed?.baseline && observed;
  const label = `${release.namespace}/${release.name}`;
  if (observed?.release.baseline && !seen)
    throw new KedgeError('corrupt-record', `The upgrade of ${label} cannot be checked without its record.`);
  if (!seen && !candidate) {
    throw new KedgeError('not-found', `${label} has no deployed revision, so Kedge has no manifest to check.`, {
      hint: 'To check a rendered manifest, use the kedge CLI in a terminal.',
      terminalHint: 'Pass the file with --against.',
    });
  }
  const cluster = observer.cluster.with({ readOnly: true });
  const [objects, hooks] = await Promise.all([
    candidate ? readLive(cluster, release.namespace, candidate) : seen!.objects,
    readHooks(cluster, release, candidate ? intent.hooks : seen!.baseline!.hookObjects(), seen ? 'upgrade' : 'install'),
  ]);
  const masker = observed?.masker ?? new Masker(cluster.access);
  masker.learnObjects([...objects, ...hooks].flatMap(({ recorded, live }) => [recorded.body, live]));

  const earlier = new Map(seen?.objects.map((object) => [identityOf(object.ref), object]));
  const refs = objects.map(({ ref }) => ref);
  const targets = objects.map((object): DeployedObject => {
    const { ref, recorded } = object;
    const sent = inNamespace(withOwnershipMarks(recorded.body, release), ref.namespace);
    return { ...object, name: formatObject(ref, release.namespace, refs), sent, earlier: earlier.get(identityOf(ref)) };
  });
  for (const ref of refs) earlier.delete(identityOf(ref));

  const deployedAt = observed?.release.newest.modifiedAt ?? 0;
  const flux = observed?.deployer.kind === 'flux' ? upgradeSettingsOf(helmReleaseOf(observed.release)) : undefined;
  // Helm 4 takes its method from the newest revision, and installs server-side.
  const serverSide = !seen || (flux?.serverSide ?? seen.history.at(-1)?.revision.applyMethod === 'ssa');

  return {
    ...intent,
    cluster,
    optional: observer.optional,
    seen,
    masker,
    serverSide,
    force: flux ? (intent.force || flux.force) && !serverSide : intent.force,
    forcesConflicts: !!flux,
    takesOwnership: !!flux?.takesOwnership,
    convertsOwnership: seen?.baseline?.applyMethod !== 'ssa',
    manager: helmManagerOf(seen?.objects ?? [], deployedAt),
    deployedAt,
    repairable: seen !== undefined && !isPending(seen.release.newest.status),
    source: candidate ? 'the new manifest' : `revision ${seen!.baseline!.number}`,
    targets,
    hooks,
    rendered: candidate && [...candidate, ...intent.hooks],
    leaving: [...earlier.values()],
  };
}

async function readHooks(
  cluster: Cluster,
  { namespace }: ReleaseName,
  all: readonly ManifestObject[],
  operation: 'install' | 'upgrade',
): Promise<DeployedObject[]> {
  const phaseOf = ({ body }: ManifestObject): DeployedObject['hook'] =>
    (['pre', 'post'] as const).find((phase) => hookEvents(body).includes(`${phase}-${operation}`));
  const weightOf = ({ sent }: DeployedObject): number =>
    Number(textAt(sent, 'metadata', 'annotations', 'helm.sh/hook-weight')) || 0;
  const hooks = (await readLive(cluster, namespace, all.filter(phaseOf))).map((object) => ({
    ...object,
    name: formatObject(object.ref, namespace),
    sent: inNamespace(object.recorded.body, object.ref.namespace),
    earlier: undefined,
    hook: phaseOf(object.recorded),
  }));
  const byName = ({ ref: a }: DeployedObject, { ref: b }: DeployedObject): number =>
    Number(a.name > b.name) - Number(a.name < b.name);
  return hooks.toSorted(
    (a, b) => Number(a.hook === 'post') - Number(b.hook === 'post') || weightOf(a) - weightOf(b) || byName(a, b),
  );
}

function inNamespace(body: JsonObject, namespace: string | undefined): JsonObject {
  return setField(body, { path: ['metadata', 'namespace'], value: namespace });
}

/** Whether the deploy creates the object, or writes it otherwise than the last one did. */
export function isRewritten({ live, recorded, earlier }: DeployedObject): boolean {
  return !live || !same(recorded.body, earlier?.recorded.body);
}

/** What is in place when Helm comes to this object. The manifest's objects count as written together. */
export function writtenBefore(
  { ref, hook }: Pick<DeployedObject, 'ref' | 'hook'>,
  { hooks, targets }: Pick<Deploy, 'hooks' | 'targets'>,
): DeployedObject[] {
  const earlierHooks = hook
    ? hooks.slice(
        0,
        hooks.findIndex((other) => other.ref === ref),
      )
    : hooks.filter((other) => other.hook === 'pre');
  return [...earlierHooks, ...(hook === 'pre' ? [] : targets.filter((other) => other.ref !== ref))];
}
