import { Autoscalers } from '../../analysis/drift/autoscalers.js';
import { failedWritesOf } from '../../analysis/drift/failed-writes.js';
import { ignoreReason } from '../../analysis/drift/ignore-rules.js';
import { type Drift, judgeObject } from '../../analysis/drift/judge.js';
import { KedgeError } from '../../base/errors.js';
import type { ManifestObject } from '../../model/manifest/documents.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { findObject, formatObject, identityOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import type { Shape } from '../../model/schema/shape.js';
import type { Config } from '../../platform/config/config.js';
import { type Cluster, placed } from '../../platform/kube/cluster.js';
import { resolveObject } from '../../platform/kube/resolve-object.js';
import type { Release } from '../../sources/helm/release.js';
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
}

/** A run's target, as actions and checks look at it. */
export class TargetReader {
  readonly cluster: Cluster;
  /** A check notes here whose pods it has looked at, and what it could not see. */
  readonly coverage = { podsSeen: [] as string[], unchecked: [] as string[] };

  constructor(
    readonly target: RunTarget,
    readonly config: Config,
    /** The release's objects as the run leaves its record. */
    readonly recordedObjects: () => Promise<ManifestObject[]>,
  ) {
    this.cluster = target.cluster;
  }

  get release(): Release {
    if (this.target.release) return this.target.release;
    throw new KedgeError('usage', 'This step works on a release, but its runbook has `target: object`.');
  }

  name(ref: ObjectRef): string {
    return formatObject(ref, this.target.name.namespace);
  }

  /** One of the release's objects. A runbook that runs on an object may leave it out, or name one beside it. */
  async object(text: string | undefined): Promise<TargetObject> {
    const { release, object, name } = this.target;
    if (object) return this.read(text === undefined ? object : await resolveObject(this.cluster, name.namespace, text));
    if (text === undefined)
      throw new KedgeError('usage', 'This step needs an object.', { hint: 'Add object=Kind/name.' });
    return this.read(
      findObject(text, await this.recordedObjects(), name.namespace, `The record of ${release!.label}`).ref,
    );
  }

  async read(unplaced: ObjectRef): Promise<TargetObject> {
    const home = this.target.name.namespace;
    const resource = await this.cluster.resourceOf(unplaced);
    const ref = placed(unplaced, resource, home);
    const [shape, live] = await Promise.all([this.cluster.connection.schemas.shapeOf(resource), this.cluster.get(ref)]);
    const objects = this.target.release ? await this.recordedObjects() : [];
    const recorded = objects.findLast((object) => identityOf(placed(object.ref, resource, home)) === identityOf(ref));
    return { ref, shape, live, recorded };
  }

  /** How a release's object differs from the record. What `drift` would set aside has its reason in `ignored`. */
  async driftOf({ ref, shape, live, recorded }: TargetObject): Promise<Drift[]> {
    const { release } = this;
    const context = {
      release,
      neighbours: [],
      applyMethod: 'csa',
      deployedAt: release.newest.modifiedAt,
      autoscalers: new Autoscalers(this.cluster, false),
      failedWrites: failedWritesOf(release, (ref) => release.revision(ref)),
    } as const;
    const drifts = await judgeObject({ ref, shape, live, recorded: recorded! }, context);
    return drifts.map((drift) => {
      const subject = { release, object: ref, path: drift.path, manager: drift.by, bodies: [live, recorded!.body] };
      return { ...drift, ignored: drift.ignored ?? ignoreReason(this.config.ignore, subject) };
    });
  }
}
