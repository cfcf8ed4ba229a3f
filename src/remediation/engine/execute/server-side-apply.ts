import { attempt, KedgeError } from '../../../base/errors.js';
import { appliedConfig } from '../../../model/field-ownership/applied-config.js';
import { managersOf } from '../../../model/field-ownership/managed-fields.js';
import {
  applierOf,
  isSameManager,
  keepsOtherOwners,
  managedFieldsAfter,
  type OwnershipChange,
} from '../../../model/field-ownership/ownership-change.js';
import { dig, isObject, type JsonObject, objectAt, same, type Value } from '../../../model/manifest/json.js';
import type { ObjectRef } from '../../../model/manifest/object-ref.js';
import { withoutChurn, withoutPlaceholders } from '../../../model/schema/churn.js';
import type { Cluster } from '../../../platform/kube/cluster.js';

// A server-side apply under the new manager's name sets values and ownership in one write, so that a racing Helm 4 never
// meets the interim manager. Each function dry-runs it, and gives undefined, with nothing written, if it will not do.

/** No stored object has this version, and the server disregards it on one that it creates. */
const ONLY_IF_ABSENT = '1';

export async function updateByApply(
  cluster: Cluster,
  ref: ObjectRef,
  live: JsonObject,
  wanted: JsonObject,
  claims: OwnershipChange,
): Promise<JsonObject | undefined> {
  const applier = applierOf(claims);
  if (!applier) return undefined;
  const entry = (managedFieldsAfter(live, claims) ?? managersOf(live)).find((each) => isSameManager(each, applier));
  const shape = await cluster.connection.schemas.shapeOf(await cluster.resourceOf(ref));
  // An apply drops whatever its manager held and does not repeat.
  const config = appliedConfig(wanted, entry?.fieldsV1 ?? {}, shape) as JsonObject;
  if (mayBeRounded(config)) return undefined;
  const [uid, resourceVersion] = ['uid', 'resourceVersion'].map((key) => dig(live, 'metadata', key));
  const body = addressed(config, ref, { uid, resourceVersion });
  const options = { manager: applier.manager, force: true };
  const dryRun = await attempt(cluster.apply(ref, body, { ...options, dryRun: true }));
  const isExact =
    !(dryRun instanceof KedgeError) &&
    same(withoutChurn(withoutPlaceholders(dryRun, wanted, live)), withoutChurn(wanted)) &&
    keepsOtherOwners(live, dryRun, claims);
  return isExact ? cluster.apply(ref, body, options) : undefined;
}

export async function createByApply(
  cluster: Cluster,
  ref: ObjectRef,
  whole: JsonObject,
  claims: OwnershipChange,
): Promise<JsonObject | undefined> {
  const manager = applierOf(claims)?.manager;
  if (!manager) return undefined;
  const body = addressed(whole, ref, { resourceVersion: ONLY_IF_ABSENT });
  const dryRun = await attempt(cluster.apply(ref, body, { manager, dryRun: true }));
  return dryRun instanceof KedgeError ? undefined : cluster.apply(ref, body, { manager });
}

function addressed(config: JsonObject, { apiVersion, kind, name }: ObjectRef, guards: JsonObject): JsonObject {
  return { ...config, apiVersion, kind, metadata: { ...objectAt(config, 'metadata'), name, ...guards } };
}

/** Such a number lost digits when it was read, and a dry run's answer would lose the same ones. */
function mayBeRounded(value: Value): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return (Array.isArray(value) || isObject(value)) && Object.values(value).some(mayBeRounded);
}
