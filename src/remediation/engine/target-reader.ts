import { Autoscalers } from '../../analysis/drift/autoscalers.js';
import { withExcuse } from '../../analysis/drift/excuses.js';
import { failedWritesOf } from '../../analysis/drift/failed-writes.js';
import { type Drift, judgeObject } from '../../analysis/drift/judge.js';
import { scanScope } from '../../analysis/drift/scan-scope.js';
import type { AnyScan } from '../../analysis/drift/scan.js';
import { writerFor } from '../../analysis/drift/writer.js';
import { attempt, KedgeError, refusal } from '../../base/errors.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import { textAt, type JsonObject } from '../../model/manifest/json.js';
import { ofKind } from '../../model/manifest/kind-names.js';
import {
  findObject,
  formatObject,
  groupOf,
  identityOf,
  objectIn,
  type ObjectRef,
  parseObject,
  refOf,
} from '../../model/manifest/object-ref.js';
import type { Reconciler } from '../../model/release/reconciler.js';
import { addressOf } from '../../model/run/run.js';
import type { Shape } from '../../model/schema/shape.js';
import type { Config } from '../../platform/config/config.js';
import { type Cluster, placed } from '../../platform/kube/cluster.js';
import { resolveObject } from '../../platform/kube/resolve-object.js';
import type { Release } from '../../sources/helm/release.js';
import type { Scope } from '../../sources/releases/scope.js';
import { otherReleaseOf, OWNED_KINDS, ownerChains } from './owners.js';
import { hasPods } from './pod-changes.js';
import type { RunTarget } from './target.js';

/** An object that a step or a check is about. */
export interface TargetObject {
  /** With its namespace, unless it is cluster-scoped. */
  ref: ObjectRef;
  shape: Shape;
  /** Undefined when it is missing. */
  live: JsonObject | undefined;
  /** Undefined when it is no part of the release. */
  recorded: ManifestObject | undefined;
  /** For a pod, claim or Job that is reached through the release: what owns it, up to the release's own object. */
  owners?: JsonObject[];
}

/** A run's target, as actions and checks look at it. */
export class TargetReader {
  readonly cluster: Cluster;
  /** A check notes here whose pods it has looked at, and what it could not see. */
  readonly coverage = { podsSeen: [] as string[], unchecked: [] as string[], notes: [] as string[] };

  constructor(
    readonly target: RunTarget,
    readonly config: Config,
    /** The release's objects as the run leaves its record. */
    readonly recordedObjects: () => Promise<ManifestObject[]>,
    /** The objects that the run has written. One stays within reach if that write has parted it from its owner. */
    private readonly writtenUids: readonly string[] = [],
  ) {
    this.cluster = target.cluster;
  }

  get release(): Release {
    const { release, declared, hasStaleRecord } = this.target;
    if (release) return release;
    if (!declared) throw new KedgeError('usage', 'This step works on a release, but its runbook has `target: object`.');
    const { tool } = declared.reconciler;
    const state = hasStaleRecord
      ? `that of ${declared.label} is stale: ${tool} has taken its objects over`
      : `${declared.label} has none: ${tool === 'Flux' ? 'Flux has not installed it yet' : 'Argo CD keeps none'}`;
    throw refusal(
      `This fix is made from a Helm record, and ${state}.`,
      `Change it in Git. Run reconcile to have ${tool} deploy what Git has, or pause to stop it from deploying.`,
    );
  }

  /** The target's HelmRelease or Application. */
  get reconciler(): Reconciler | undefined {
    return this.target.release?.reconciler ?? this.target.declared?.reconciler;
  }

  isReconciler(ref: ObjectRef): boolean {
    return !!this.reconciler && identityOf(refOf(this.reconciler.object)) === identityOf(ref);
  }

  /** For a step that has nothing to work on without one. */
  requireReconciler(): Reconciler {
    if (this.reconciler) return this.reconciler;
    throw refusal(
      `Kedge sees no HelmRelease and no Application that deploys ${addressOf(this.target.name)}.`,
      "This is for releases of Flux and Argo CD. If it is one, check that Kedge's account may list that kind.",
    );
  }

  /** The release, as a scan takes it. */
  get scope(): Scope {
    const { release, declared, name } = this.target;
    const which =
      declared && !release?.reconciler
        ? { releases: [], declared: [declared] }
        : { releases: [this.release], declared: [] };
    return { cluster: this.cluster, namespace: name.namespace, single: true, unlisted: [], ...which };
  }

  /** The release as `drift` sees it now. */
  async scan(): Promise<AnyScan> {
    const scans: AnyScan[] = [];
    for await (const scan of scanScope(this.scope, { ignore: this.config.ignore })) scans.push(scan);
    return scans[0]!;
  }

  /** The release's Deployments, StatefulSets and DaemonSets. */
  async servers(): Promise<ObjectRef[]> {
    return (await this.recordedObjects())
      .filter(({ ref }) => hasPods(ref) && ref.apiVersion === 'apps/v1')
      .map(({ ref }) => ({ ...ref, namespace: ref.namespace ?? this.target.name.namespace }));
  }

  name(ref: ObjectRef): string {
    return formatObject(ref, this.target.name.namespace);
  }

  /** As `recordedObject`, or else a pod, a claim or a Job that one of the release's objects owns. */
  async object(text: string | undefined): Promise<TargetObject> {
    const recorded = await attempt(this.recordedObject(text));
    if (!(recorded instanceof KedgeError)) return recorded;
    if (recorded.code !== 'not-found' || text === undefined || this.target.object) throw recorded;
    const home = this.target.name.namespace;
    const { kind, group, name, namespace = home } = parseObject(text);
    const [type] = ofKind(kind, OWNED_KINDS, (each) => each);
    const objects = await this.recordedObjects();
    const isBeside = objects.some(({ ref }) => (ref.namespace ?? home) === namespace);
    if (!type || !isBeside || (group !== undefined && group !== groupOf(type.apiVersion))) throw recorded;
    const subject = await this.read({ ...type, namespace, name });
    return subject.live ? this.withOwners(subject, subject.live, objects) : this.missing(subject);
  }

  /** A pod that is named and is not there. A check may be waiting for it. */
  protected missing(subject: TargetObject): Promise<TargetObject> {
    return Promise.resolve(subject);
  }

  private async withOwners(subject: TargetObject, live: JsonObject, objects: ManifestObject[]): Promise<TargetObject> {
    const own = this.target.name;
    const isRecorded = (object: JsonObject): boolean => !!objectIn(objects, refOf(object), own.namespace);
    const chains = await ownerChains(this.cluster, live, (each) => isRecorded(each) || !!otherReleaseOf(each, own));
    const tops = chains.map((chain) => chain.at(-1)!);
    const name = this.name(subject.ref);
    const other = tops.map((top) => otherReleaseOf(top, own)).find(Boolean);
    if (other) throw refusal(`${name} belongs to release ${other}.`, 'Run this on that release.');
    const stranger = tops.find((top) => !isRecorded(top));
    if (!stranger) return { ...subject, owners: chains[0]!.slice(1) };
    if (this.writtenUids.includes(textAt(live, 'metadata', 'uid')!)) return subject;
    throw refusal(
      stranger === live
        ? `No workload of ${addressOf(own)} owns ${name}.`
        : `${name} belongs to ${this.name(refOf(stranger))}, which is no part of ${addressOf(own)}.`,
      'Matching labels are not enough. To reach it, use a runbook with `target: object`.',
    );
  }

  /** One of the release's objects. A runbook that runs on an object may leave it out, or name one beside it. */
  async recordedObject(text: string | undefined): Promise<TargetObject> {
    const { release, object, name } = this.target;
    if (object) return this.read(text === undefined ? object : await resolveObject(this.cluster, name.namespace, text));
    if (text === undefined)
      throw new KedgeError('usage', 'This step needs an object.', { hint: 'Add object=Kind/name.' });
    const place = release ? `The record of ${release.label}` : addressOf(name);
    return this.read(findObject(text, await this.recordedObjects(), name.namespace, place).ref);
  }

  async read(unplaced: ObjectRef): Promise<TargetObject> {
    const home = this.target.name.namespace;
    const resource = await this.cluster.resourceOf(unplaced);
    const ref = placed(unplaced, resource, home);
    const [shape, live] = await Promise.all([this.cluster.connection.schemas.shapeOf(resource), this.readLive(ref)]);
    const objects = this.target.object || this.isReconciler(ref) ? [] : await this.recordedObjects();
    const recorded = objects.findLast((object) => identityOf(placed(object.ref, resource, home)) === identityOf(ref));
    return { ref, shape, live, recorded };
  }

  protected readLive(ref: ObjectRef): Promise<JsonObject | undefined> {
    return this.cluster.get(ref);
  }

  /** How a release's object differs from the record. What `drift` would set aside has its reason in `ignored`. */
  async driftOf({ ref, shape, live, recorded }: TargetObject): Promise<Drift[]> {
    const { release } = this;
    if (!recorded)
      throw refusal(`The record of ${release.label} has no ${this.name(ref)} to compare with.`, 'Name its workload.');
    const context = {
      release,
      neighbours: [],
      writer: writerFor(release, undefined),
      autoscalers: new Autoscalers(this.cluster, false),
      failedWrites: failedWritesOf(release, (ref) => release.revision(ref)),
    } as const;
    const drifts = await judgeObject({ ref, shape, live, recorded }, context);
    return drifts.map((drift) => withExcuse(drift, release, this.config.ignore));
  }
}
