import { attempt, KedgeError } from '../../base/errors.js';
import { setField } from '../../model/manifest/fields.js';
import { dig, type JsonObject, listAt, same, textAt } from '../../model/manifest/json.js';
import { groupOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import { ApiError } from '../../platform/kube/api-client.js';
import type { WriteOptions } from '../../platform/kube/cluster.js';
import { retryWrite } from '../../platform/kube/retry-write.js';
import { isPatchedThreeWay } from '../../sources/helm/client-side.js';
import { threeWayPatch, twoWayPatch } from './client-patch.js';
import { type Deploy, type DeployedObject, isRewritten, writtenBefore } from './deploy.js';

/** What the server says to the request that Helm would send for one object. */
export interface DryRunAnswer {
  /** The object afterwards. With `conflicts`, after they are settled. */
  result?: JsonObject;
  /** The server's spelling of the fields that other managers hold against the apply. */
  conflicts?: string[];
  rejection?: ApiError;
  /** Why the dry run could not be made. */
  untested?: KedgeError;
  /** What a dry run cannot do without, and the deploy itself would create first. */
  awaits?: string;
}

export interface DryRun extends DryRunAnswer {
  target: DeployedObject;
  /** What the server warned of, such as a field that it drops or a pod that Pod Security dislikes. */
  warnings: string[];
  /** Under force, the answer to an ordinary client-side upgrade. */
  unforced?: DryRunAnswer;
  /** A first install may be Helm 3's, which lets through some of what an apply rejects. */
  installsClientSide?: boolean;
}

const HELD_BY_ANOTHER = /exceeded quota|already allocated/;

/** Sends dry runs only. */
export async function dryRunObject(target: DeployedObject, deploy: Deploy): Promise<DryRun> {
  const warnings = new Set<string>();
  const options = { dryRun: true, manager: deploy.manager, onWarning: (text: string) => void warnings.add(text) };
  const answer = await (target.hook && target.live ? askAgain : askAsHelm)(target, deploy, options);
  return { target, ...answer, warnings: [...warnings] };
}

/** A hook is made anew. The server validates and admits it before it finds that the old object has its name. */
async function askAgain(target: DeployedObject, deploy: Deploy, options: WriteOptions): Promise<DryRunAnswer> {
  const answer = await attempt(
    deploy.cluster.create(target.ref, target.sent, { ...options, strict: deploy.serverSide }),
  );
  const meetsOldObject = answer instanceof ApiError && (answer.status === 409 || HELD_BY_ANOTHER.test(answer.message));
  return meetsOldObject ? {} : toAnswer(answer, target, deploy);
}

async function askAsHelm(
  target: DeployedObject,
  deploy: Deploy,
  options: WriteOptions,
): Promise<Omit<DryRun, 'target' | 'warnings'>> {
  // Helm 4 forces only together with --server-side=false.
  const serverSide = deploy.serverSide && !deploy.force;
  const ask = async (request: Promise<JsonObject>): Promise<DryRunAnswer> =>
    toAnswer(await attempt(request), target, deploy);
  const { cluster } = deploy;
  const { ref, sent, live } = target;
  if (serverSide && textAt(sent, 'metadata', 'name')) {
    const first = await ask(cluster.apply(ref, sent, { ...options, strict: true, force: deploy.forcesConflicts }));
    if (first.rejection && !deploy.seen && !live) {
      const { result } = await ask(cluster.create(ref, sent, options));
      return { ...first, installsClientSide: result !== undefined };
    }
    if (!first.conflicts) return first;
    // Validation comes after conflicts, so what else is wrong shows only once they are out of the way.
    return { ...(await ask(cluster.apply(ref, sent, { ...options, strict: true, force: true }))), ...first };
  }
  if (!live) return ask(cluster.create(ref, sent, options));
  const patched = await ask(patchAsHelm(target, live, deploy, options));
  return deploy.force ? { ...(await ask(replaceAsHelm(target, deploy))), unforced: patched } : patched;
}

async function patchAsHelm(
  target: DeployedObject,
  live: JsonObject,
  { cluster }: Deploy,
  options: WriteOptions,
): Promise<JsonObject> {
  const { ref, sent, shape, earlier } = target;
  // Helm takes an adopted object's new manifest for its old one too.
  const original = earlier?.recorded.body ?? sent;
  const isCompiledIn = isPatchedThreeWay(ref, shape);
  const patch = isCompiledIn ? threeWayPatch(original, sent, live, shape) : twoWayPatch(original, sent);
  if (same(patch, {})) return live;
  return cluster.patch(ref, isCompiledIn ? 'strategic-merge' : 'merge', patch, options);
}

/** A controller may write between the read and the replacement, which says nothing about the deploy. */
function replaceAsHelm({ ref, sent }: DeployedObject, { cluster, manager }: Deploy): Promise<JsonObject> {
  return retryWrite(async () => {
    const value = dig(await cluster.get(ref), 'metadata', 'resourceVersion');
    return cluster.replace(ref, setField(sent, { path: ['metadata', 'resourceVersion'], value }), {
      dryRun: true,
      manager,
    });
  });
}

function toAnswer(answer: JsonObject | KedgeError, target: DeployedObject, deploy: Deploy): DryRunAnswer {
  if (!(answer instanceof KedgeError)) return { result: answer };
  if (!(answer instanceof ApiError) || !isAboutTheObject(answer)) return { untested: answer };
  const conflicts = listAt(answer.details, 'details', 'causes').flatMap((cause) =>
    textAt(cause, 'reason') === 'FieldManagerConflict' ? [textAt(cause, 'field') ?? ''] : [],
  );
  if (conflicts.length > 0) return { conflicts };
  if (answer.status === 409) return { untested: answer };
  const awaits = prerequisiteOf(answer, target, deploy);
  return awaits ? { awaits } : { rejection: answer };
}

/** False where the answer is about this account or the server's health, and Helm might get another. */
export function isAboutTheObject({ status, message }: ApiError): boolean {
  if (status >= 500)
    return /failed to create typed patch object|failed calling webhook|conversion webhook for/.test(message);
  if (status === 403) return !/^Missing permission|attempting to grant RBAC permissions/.test(message);
  return status !== 401 && status !== 429 && !/does not support dry.?run/.test(message);
}

/** What the deploy writes before `target`, and the server's refusal rested on. */
function prerequisiteOf({ message, details }: ApiError, target: DeployedObject, deploy: Deploy): string | undefined {
  const { seen, release } = deploy;
  const { ref } = target;
  // helm install --create-namespace makes it.
  const lacksHome = textAt(details, 'details', 'kind') === 'namespaces' && ref.namespace === release.namespace;
  if (lacksHome && !seen && message.includes('not found')) return `Namespace/${release.namespace}`;
  const words = message.split(/[\s"/,]+/);
  const isMissing = (other: DeployedObject): boolean =>
    !other.live &&
    words.includes(other.ref.name) &&
    message.toLowerCase().includes(other.ref.kind.toLowerCase()) &&
    /not found|was found/.test(message);
  const changesItsRule = (other: DeployedObject): boolean =>
    isRewritten(other) &&
    other.ref.namespace === ref.namespace &&
    ((other.ref.kind === 'ResourceQuota' && message.includes('quota') && words.includes(other.ref.name)) ||
      (other.ref.kind === 'LimitRange' && message.includes(' usage per ')));
  return writtenBefore(target, deploy).find(
    (other) => isMissing(other) || changesItsRule(other) || redefines(other, ref),
  )?.name;
}

/** Whether the object is a changed CRD of this kind. */
export function redefines({ ref, recorded, earlier }: DeployedObject, { apiVersion, kind }: ObjectRef): boolean {
  return (
    ref.kind === 'CustomResourceDefinition' &&
    textAt(recorded.body, 'spec', 'group') === groupOf(apiVersion) &&
    textAt(recorded.body, 'spec', 'names', 'kind') === kind &&
    !same(recorded.body.spec, earlier?.recorded.body.spec)
  );
}
