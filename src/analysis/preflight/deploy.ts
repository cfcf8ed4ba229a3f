import { KedgeError } from '../../base/errors.js';
import { helmManagerOf } from '../../model/field-ownership/managers.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { setField } from '../../model/manifest/fields.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { formatObject, identityOf } from '../../model/manifest/object-ref.js';
import { Masker } from '../../model/masking/masker.js';
import { type ReleaseName, withOwnershipMarks } from '../../model/release/marks.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { type LiveObject, readLive } from '../../sources/helm/live-objects.js';
import { isPending } from '../../sources/helm/record-ref.js';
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
}

/** The next `helm upgrade --install`, as far as reading shows it. Nothing in it is masked. */
export interface Deploy extends Intent {
  /** It can persist nothing. */
  cluster: Cluster;
  optional: Observer['optional'];
  /** Undefined for an install. */
  seen: Observation | undefined;
  masker: Masker;
  serverSide: boolean;
  /** Helm first turns its own client-side field ownership into server-side ownership. */
  convertsOwnership: boolean;
  manager: string;
  deployedAt: number;
  /** Whether a runbook can run on the release now. */
  repairable: boolean;
  /** What to call the next manifest. */
  source: string;
  targets: DeployedObject[];
  /** What Helm deletes, unless it is marked to be kept. */
  leaving: LiveObject[];
}

export async function readDeploy(observer: Observer, intent: Intent): Promise<Deploy> {
  const { observations, candidate } = observer.scope;
  const { release } = intent;
  const [observed] = observations;
  const seen = observed?.baseline && observed;
  const label = `${release.namespace}/${release.name}`;
  if (observed?.release.baseline && !seen)
    throw new KedgeError('corrupt-record', `The upgrade of ${label} cannot be judged without its record.`);
  if (!seen && !candidate) {
    const hint = 'Pass the rendered manifest with --against.';
    throw new KedgeError('not-found', `${label} has no deployed revision to stand for the next one.`, { hint });
  }
  const cluster = observer.cluster.with({ readOnly: true });
  const objects = candidate ? await readLive(cluster, release.namespace, candidate) : seen!.objects;
  const masker = observed?.masker ?? new Masker();
  masker.learnObjects([...objects.flatMap(({ recorded, live }) => [recorded.body, live])]);

  const earlier = new Map(seen?.objects.map((object) => [identityOf(object.ref), object]));
  const refs = objects.map(({ ref }) => ref);
  const targets = objects.map((object): DeployedObject => {
    const { ref, recorded } = object;
    const sent = setField(withOwnershipMarks(recorded.body, release), {
      path: ['metadata', 'namespace'],
      value: ref.namespace,
    });
    return { ...object, name: formatObject(ref, release.namespace, refs), sent, earlier: earlier.get(identityOf(ref)) };
  });
  for (const ref of refs) earlier.delete(identityOf(ref));

  const deployedAt = observed?.release.newest.modifiedAt ?? 0;

  return {
    ...intent,
    cluster,
    optional: observer.optional,
    seen,
    masker,
    // Helm 4 takes its method from the newest revision, and installs server-side.
    serverSide: !seen || seen.history.at(-1)?.revision.applyMethod === 'ssa',
    convertsOwnership: seen?.baseline?.applyMethod !== 'ssa',
    manager: helmManagerOf(seen?.objects ?? [], deployedAt),
    deployedAt,
    repairable: seen !== undefined && !isPending(seen.release.newest.status),
    source: candidate ? 'the new manifest' : `revision ${seen!.baseline!.number}`,
    targets,
    leaving: [...earlier.values()],
  };
}
