import { groupBy, unique } from '../../base/collections.js';
import { attempt, describeError, hasCode, KedgeError } from '../../base/errors.js';
import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { refOf } from '../../model/manifest/object-ref.js';
import { allowsNamespace } from '../../platform/kube/access.js';
import type { Resource } from '../../platform/kube/discovery.js';
import type { OptionalReads } from '../../platform/kube/optional-reads.js';
import type { ClusterScope } from '../../platform/kube/scope-reader.js';
import { overlapsWindow, type TimeWindow } from './event.js';
import { listAcross } from './list-across.js';
import { type Dependent, findOwner, type WarningOwner, withDependents } from './owners.js';
import { toWarning, type Warning } from './warning-events.js';

export type ApiKind = Pick<Resource, 'apiVersion' | 'kind'>;

const EVENTS: Resource = { apiVersion: 'v1', kind: 'Event', plural: 'events', namespaced: true };

/** What an operator, or a person with `kubectl create job --from`, may have made under any name. */
export const POD_MAKERS: ApiKind[] = [
  ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => ({ apiVersion: 'apps/v1', kind })),
  { apiVersion: 'batch/v1', kind: 'Job' },
];
export const MADE_KINDS = ['Pod', 'ReplicaSet', 'Job', 'PersistentVolumeClaim'];

/** What lies around a scope's releases: warnings, and the metadata of objects. Each place is listed once. */
export class TimelineSurroundings {
  /** Why a list failed, other than for lack of permission. */
  readonly unread = new Set<string>();
  private readonly warnings = new Map<string, Warning[]>();
  private hasAllWarnings = false;
  private readonly claimed = new Set<Warning>();
  private readonly dependents = new Map<string, Dependent[]>();

  constructor(
    private readonly scope: ClusterScope,
    private readonly window: TimeWindow,
    private readonly optional: OptionalReads,
  ) {}

  /** Those in the window. */
  async warningsIn(wanted: readonly string[]): Promise<Warning[]> {
    const namespaces = this.allowed(wanted).filter((namespace) => !this.warnings.has(namespace));
    if (!this.hasAllWarnings && namespaces.length > 0) {
      const clusterWide = this.scope.namespace === undefined && this.warnings.size === 0;
      const options = { namespaces, clusterWide, fieldSelector: 'type=Warning' };
      const { items, problems, spansCluster } = await listAcross(this.scope.cluster, EVENTS, options, (event) =>
        [toWarning(event)].filter(({ first, last }) => overlapsWindow(this.window, first, last)),
      );
      this.hasAllWarnings = spansCluster;
      this.report(problems, 'list events', 'show warnings');
      for (const namespace of namespaces) this.warnings.set(namespace, []);
      for (const [namespace, some] of groupBy(items, (each) => each.namespace)) this.warnings.set(namespace, some);
    }
    return unique(wanted).flatMap((namespace) => this.warnings.get(namespace) ?? []);
  }

  /** Shows `see` the metadata of every object of these kinds, and keeps who made which. */
  async survey(
    kinds: readonly ApiKind[],
    wanted: readonly string[],
    benefit: string,
    see: (object: JsonObject) => void = () => {},
  ): Promise<void> {
    const { cluster, namespace } = this.scope;
    const namespaces = this.allowed(wanted);
    // The selector leaves out Helm's records.
    const options = {
      namespaces,
      clusterWide: namespace === undefined,
      metadataOnly: true,
      labelSelector: 'owner!=helm',
    };
    const lists = await Promise.all(
      kinds.map(async ({ apiVersion, kind }) => {
        const resource = await attempt(cluster.discovery.resource(apiVersion, kind));
        if (resource instanceof KedgeError) this.report([resource], `list ${kind}`, benefit);
        if (!resource || resource instanceof KedgeError || !resource.namespaced) return [];
        const { items, problems } = await listAcross(cluster, resource, options, (object) => {
          see(object);
          return POD_MAKERS.some((maker) => maker.kind === kind) ? dependentsOf(object) : [];
        });
        this.report(problems, `list ${resource.plural}`, benefit);
        return items;
      }),
    );
    for (const each of namespaces) this.dependents.set(each, []);
    for (const [each, some] of groupBy(lists.flat(), (made) => made.namespace ?? '')) this.dependents.set(each, some);
  }

  /** The warnings about these objects and what they have made, and all their owners. */
  async about(objects: readonly WarningOwner[]): Promise<{ warnings: Warning[]; owners: WarningOwner[] }> {
    const namespaces = unique(objects.flatMap(({ namespace }) => namespace ?? []));
    const all = await this.warningsIn(namespaces);
    const open = all.filter(
      (warning) =>
        MADE_KINDS.includes(warning.kind) && !this.dependents.has(warning.namespace) && !findOwner(warning, objects),
    );
    if (this.scope.single && open.length > 0)
      await this.survey(
        POD_MAKERS,
        open.map(({ namespace }) => namespace),
        "show the warnings of an operator's pods",
      );
    if (all.length === 0) return { warnings: [], owners: [] };
    const owners = withDependents(
      objects,
      namespaces.flatMap((namespace) => this.dependents.get(namespace) ?? []),
    );
    const warnings = all.filter((warning) => findOwner(warning, owners));
    for (const warning of warnings) this.claimed.add(warning);
    return { warnings, owners };
  }

  /** How many of the scope's warnings were about nothing that was asked for. */
  countUnclaimed(): number {
    const { namespace } = this.scope;
    const all = namespace === undefined ? [...this.warnings.values()].flat() : (this.warnings.get(namespace) ?? []);
    return all.filter((warning) => !this.claimed.has(warning)).length;
  }

  private allowed(namespaces: readonly string[]): string[] {
    return unique(namespaces).filter((namespace) => allowsNamespace(this.scope.cluster.access, namespace));
  }

  private report(problems: readonly KedgeError[], permission: string, benefit: string): void {
    for (const problem of problems) {
      if (hasCode(problem, 'forbidden')) this.optional.lack(permission, benefit);
      else this.unread.add(describeError(problem));
    }
  }
}

function dependentsOf(object: JsonObject): Dependent[] {
  const { kind, name, namespace } = refOf(object);
  return listAt(object, 'metadata', 'ownerReferences').map((reference) => ({
    kind,
    name,
    namespace,
    owner: { kind: textAt(reference, 'kind') ?? '', name: textAt(reference, 'name') ?? '', namespace },
  }));
}
