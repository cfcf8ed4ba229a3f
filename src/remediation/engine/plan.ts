import { sha256 } from '../../base/hash.js';
import type { OwnershipChange } from '../../model/field-ownership/ownership-change.js';
import type { Path } from '../../model/manifest/field-path.js';
import type { FieldEdit } from '../../model/manifest/fields.js';
import { canonicalJson, type JsonObject } from '../../model/manifest/json.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import type { Inputs, Run, TargetName } from '../../model/run/run.js';
import { compareObject, isHarmless } from '../../model/schema/compare.js';
import type { Shape } from '../../model/schema/shape.js';
import type { Propagation } from '../../platform/kube/cluster.js';
import type { RecordRef } from '../../sources/helm/record-ref.js';
import type { FieldWrite } from './field-writes.js';

export interface Update {
  verb: 'update';
  ref: ObjectRef;
  uid: string;
  fields: FieldWrite[];
  /** Field ownership. Journals store it under this key. */
  claims: OwnershipChange;
  /** The server would refuse the old values again, as for a claim that has grown. */
  oneWay?: true;
}

export interface Creation {
  verb: 'create';
  ref: ObjectRef;
  body: JsonObject;
  claims: OwnershipChange;
  /** A Job that is made for what it does. Deleting it would take none of that back. */
  oneWay?: true;
}

export interface Deletion {
  verb: 'delete';
  ref: ObjectRef;
  uid: string;
  /** For a pod: the workload that is to make a new one. */
  replacedBy?: ObjectRef;
}

/** Deletes an object and creates it anew. Once the new one exists, nothing before it is taken back. */
export interface Recreation extends Omit<Creation, 'verb'> {
  verb: 'recreate';
  uid: string;
  propagation: Propagation;
  /** How long the old one may take to go. */
  timeoutMs: number;
  /** The old one, to put back if the new one cannot be created. */
  previous: JsonObject;
}

/** Changes the status of the newest record in place. */
export interface StatusChange {
  verb: 'status';
  from: string;
  to: string;
}

/** Asks Flux or Argo CD to act now. The controller consumes it, so it is neither read back nor taken back. */
export interface ControllerRequest {
  verb: 'request';
  ref: ObjectRef;
  uid: string;
  /** The first marks the object as asked, so that a resumed run does not ask twice. */
  edits: [FieldEdit, ...FieldEdit[]];
  /** A field that shows that the controller is busy with another request. */
  busyAt?: Path;
}

/** A check of the registry, with its values filled in. */
export interface CheckCall {
  check: string;
  with: JsonObject;
}

export interface Wait extends CheckCall {
  verb: 'wait';
  timeoutMs: number;
  /** Without it, a wait that fails reverts the run. */
  ifNotReady?: 'stop';
}

export interface PodWait {
  verb: 'wait';
  workloads: ObjectRef[];
  /** A controller deploys meanwhile, so the wait is for the workloads that the release has by then. */
  ofRelease?: true;
  timeoutMs: number;
  /** `revert` holds only where the run broke pods that were ready. Otherwise the run stops, and its writes stay. */
  ifNotReady: 'stop' | 'revert';
}

/** Every action comes down to these, so applying, resuming and reverting are written once. */
export type Write = Update | Creation | Deletion | Recreation | StatusChange | ControllerRequest | Wait | PodWait;

/** Both records are whole JSON texts, since Helm may prune the old one before anyone asks to undo. */
export interface NewRevision {
  number: number;
  copies: number;
  record: string;
  /** The revision that Helm would have upgraded from. */
  previous: { number: number; status: string; record: string };
}

/** Not masked: it lives only in memory and in the journal. */
export interface Plan {
  runbook: Run['runbook'];
  undoes?: string;
  target: TargetName;
  server: string;
  inputs: Inputs;
  /** The target's HelmRelease or Application, which checks read. No digest covers it. */
  reconciler?: ObjectRef;
  /** Its results go to Slack without free text, whoever finishes the run. No digest covers it. */
  hidesFreeText?: true;
  /** The release's newest record when this was planned. A plan that only steers a controller has none. */
  newest?: Pick<RecordRef, 'namespace' | 'release' | 'number' | 'status' | 'storage' | 'uid' | 'resourceVersion'>;
  revision?: NewRevision;
  /** Deletions are last, but for the waits for pods that end the run. */
  writes: Write[];
  checks: CheckCall[];
}

export function isPodWait(write: Write): write is PodWait {
  return 'workloads' in write;
}

export function startsJob(write: Write): write is Creation & { oneWay: true } {
  return write.verb === 'create' && write.oneWay === true;
}

/** How many writes come before the closing waits. Those revert nothing, so the revision is deployed ahead of them. */
export function appliedAt(writes: readonly Write[]): number {
  return writes.findLastIndex((write) => write.verb !== 'wait' || write.ifNotReady !== 'stop') + 1;
}

/** Whether the new revision copies one from before the newest. */
export function rollsBack({ revision, newest }: Plan): boolean {
  return revision !== undefined && revision.copies < newest!.number;
}

/** What an approval covers. Status churn, resource versions and managedFields do not move it. */
export function digestOf(plan: Plan): string {
  // The waits of an undo follow from the run that it names.
  const covered = plan.undoes ? plan.writes.filter(({ verb }) => verb !== 'wait') : plan.writes;
  const writes = covered.map((write) => ({ ...write, claims: undefined, previous: undefined }));
  const newest = plan.newest && { ...plan.newest, resourceVersion: undefined };
  return `sha256:${sha256(canonicalJson({ ...plan, reconciler: undefined, hidesFreeText: undefined, newest, writes }))}`;
}

/** Whether a value that the creation set has changed. What the server and controllers add does not count. */
export function changedSinceCreation({ body }: Creation, live: JsonObject, shape: Shape): boolean {
  return compareObject(withStoredData(body), live, shape).some(
    (difference) => !isHarmless(difference) && !['added', 'extended'].includes(difference.kind),
  );
}
