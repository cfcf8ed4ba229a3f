import { fieldOwnersOf, managersAt, managersOf } from '../../model/field-ownership/managed-fields.js';
import { isController } from '../../model/field-ownership/managers.js';
import { isSelector, lastKey, type Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { isBlank, type JsonObject } from '../../model/manifest/json.js';
import { objectIn } from '../../model/manifest/object-ref.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import { RELEASE_NAME } from '../../model/release/marks.js';
import { routineReason } from './controllers.js';
import type { DriftContext, Evidence } from './evidence.js';
import { hasFollowed } from './transition.js';

const SCALER = /^(kube-controller-manager|k3s|keda.*|vpa-recommender)$/;

/** Why a difference is no drift, by who wrote it. Undefined when it is. */
export async function reasonToSetAside(evidence: Evidence, context: DriftContext): Promise<string | undefined> {
  const { object, difference, others } = evidence;
  const isReplicaCount = difference.path.length === 2 && difference.path.join('.') === 'spec.replicas';
  const scaler = others.find(
    ({ entry }) => SCALER.test(entry.manager) && (isReplicaCount || entry.subresource === 'scale'),
  );
  if (scaler) return `scaled by an autoscaler, as ${scaler.entry.manager}`;
  if (!isReplicaCount || typeof difference.live !== 'number') return ownershipReason(evidence, context);
  // Scaling to zero leaves no owner, so ownership cannot settle this field.
  const autoscaler = await context.autoscalers.allowing(object.ref, difference.live, context.neighbours);
  if (autoscaler) return `within the bounds of ${autoscaler}`;
  return object.shape.builtIn || difference.live === 0 ? undefined : ownershipReason(evidence, context);
}

async function ownershipReason(evidence: Evidence, context: DriftContext): Promise<string | undefined> {
  const { live, recorded, difference, others } = evidence;
  const { path, kind } = difference;
  if (path[0] === 'rules' && recorded.aggregationRule && live.aggregationRule)
    return 'the control plane aggregates these rules';
  if (lastKey(path) === 'deletionTimestamp') return undefined;
  if (kind === 'removed') return removalReason(evidence);

  const routines = others.map(({ entry }) => routineReason(entry.manager, evidence));
  if (others.length > 0 && routines.every(Boolean)) return routines[0];
  if (kind !== 'added' && kind !== 'extended') return undefined;
  if (isAllocated(evidence)) return 'allocated by the server';
  return others.length > 0 ||
    hasUnseenWriter(evidence) ||
    isLeftOver(evidence) ||
    (await isOfFailedRevision(evidence, context))
    ? undefined
    : 'filled in by the server or by admission';
}

/** Whoever writes back a dump of the whole object, Helm's annotation included, owns what the server had assigned. */
function isAllocated({ live, recorded, difference: { path }, others }: Evidence): boolean {
  // So does whoever renumbers a port, since to the server that makes a new item.
  const port = [...path.slice(0, -1), 'port'];
  const isRenumbered = live.kind === 'Service' && getField(recorded, port) !== getField(live, port);
  if (isRenumbered && lastKey(path) === 'nodePort') return true;
  const assigned =
    /^(nodePort|storageClassName|ingressClassName|nodeName)$/.test(lastKey(path)) ||
    /^\["kubernetes\.io\/pvc?-protection"]$/.test(JSON.stringify(getField(live, path)));
  if (!assigned) return false;
  const dumpers = fieldOwnersOf(live, RELEASE_NAME).map(({ entry }) => entry);
  return others.every(({ entry }) => dumpers.includes(entry));
}

/** Owners cannot be read where there are none, or where they are recorded for another version of the API. */
function hasUnseenWriter({ live, helm, owners }: Evidence): boolean {
  const entries = managersOf(live);
  return (
    entries.length === 0 ||
    (owners.length === 0 &&
      entries.some(
        (entry) =>
          entry.apiVersion !== live.apiVersion &&
          !entry.subresource &&
          !helm.includes(entry) &&
          !isController(entry.manager, live),
      ))
  );
}

/** Helm sent it, but not for this revision: a failed upgrade leaves such fields behind. */
function isLeftOver({ object, recorded, difference: { kind, path }, owners }: Evidence): boolean {
  if (kind !== 'added' || getField(recorded, path) !== undefined || isAddedByHelmHost(path)) return false;
  // A selector is owned as one piece, and the server adds no key to it.
  if (object.shape.builtIn && path[0] === 'spec' && (path[1] === 'selector' || path[1] === 'podSelector'))
    return owners.length > 0;
  // An apply owns only what was sent. An update owns defaults too, but no default is a list item or a map's key.
  const holder = object.shape.at(path.slice(0, -1));
  // A Pod's requests and a LimitRange's amounts are copied from their neighbours.
  const isEntry = isSelector(path.at(-1)) || (holder.builtIn && holder.isMap && !object.shape.at(path).isQuantity);
  return owners.some(({ entry, exact }) => exact && (entry.operation === 'Apply' || isEntry));
}

/** Ownership cannot tell what Helm sent from what was filled in, within a list or after an update. The records can. */
async function isOfFailedRevision(evidence: Evidence, { failedWrites, release }: DriftContext): Promise<boolean> {
  const { object, live, recorded, difference, owners } = evidence;
  if (owners.length === 0) return false;
  return (await failedWrites()).some((objects) => {
    const body = objectIn(objects, object.recorded.ref, release.namespace)?.body;
    const { shape } = object;
    return body && hasFollowed({ wanted: withStoredData(body), earlier: [recorded], live, shape }, difference.path);
  });
}

/** Programs that embed Helm add these on the way to the server, past the record. */
function isAddedByHelmHost(path: Path): boolean {
  return (
    path[0] === 'metadata' &&
    (path[1] === 'ownerReferences' || /^(operator-sdk|helm\.toolkit\.fluxcd\.io)\/|werf\.io\//.test(lastKey(path)))
  );
}

function removalReason({ object, live, difference, helm }: Evidence): string | undefined {
  // Removing a field ends its ownership, so a field that is still owned means that it was never stored.
  if (managersAt(live, difference.path, helm).some(({ exact }) => exact))
    return 'the server accepted it but did not store it';
  const isZero = !difference.recorded || isBlank(difference.recorded);
  if (object.shape.builtIn || !isZero || difference.path[0] === 'metadata') return undefined;
  const rewriter = rewriterOf(live, helm);
  return rewriter && `a zero value, which ${rewriter} drops when it rewrites the object`;
}

function rewriterOf(live: JsonObject, helm: Evidence['helm']): string | undefined {
  return managersOf(live).find(
    (entry) =>
      entry.operation === 'Update' && !entry.subresource && !helm.includes(entry) && isController(entry.manager, live),
  )?.manager;
}
