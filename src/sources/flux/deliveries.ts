import { attempt, KedgeError } from '../../base/errors.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { formatLink, isSameLink, type Link, linkAddress, linkTo } from '../../model/manifest/link.js';
import type { ScopeReader } from '../../platform/kube/scope-reader.js';
import { appliedBy, helmCharts, isOfKind, sourceOf } from './links.js';

/** A HelmRelease or a Kustomization, and where its content comes from. */
export interface Delivery {
  applier: JsonObject;
  /** The HelmChart that a `chartRef` names. */
  chart?: JsonObject;
  /** Undefined when it cannot be read. */
  source?: JsonObject;
}

export interface FluxLineage {
  /** The first is the HelmRelease itself; the rest apply it, its source, or one another. */
  deliveries: [Delivery, ...Delivery[]];
  /** What could not be followed. */
  problems: KedgeError[];
}

/** Follows a HelmRelease to its source, and both to whatever applies them. */
export async function traceLineage(reader: ScopeReader, helmRelease: JsonObject): Promise<FluxLineage> {
  const problems: KedgeError[] = [];
  const read = async (link: Link): Promise<JsonObject | undefined | null> => {
    const object = await attempt(reader.get(link));
    if (!(object instanceof KedgeError)) return object;
    problems.push(new KedgeError(object.code, `${formatLink(link)}: ${object.message}`, { hint: object.hint }));
    return null;
  };
  const readSource = async (consumer: JsonObject): Promise<JsonObject | undefined> => {
    const link = sourceOf(consumer);
    const source = link && (await read(link));
    if (link && source === undefined) {
      const problem = `${formatLink(link)}, the source of ${formatLink(linkTo(consumer))}, does not exist.`;
      problems.push(new KedgeError('not-found', problem, { hint: 'Flux cannot deploy from it until it does.' }));
    }
    return source ?? undefined;
  };

  const deliveries: Delivery[] = [];
  const appliers = [helmRelease];
  // The Kustomization that Flux is bootstrapped with applies itself.
  const met = new Set([linkAddress(linkTo(helmRelease))]);
  for (const applier of appliers) {
    const named = await readSource(applier);
    const chart = named && isOfKind(named, helmCharts) ? named : undefined;
    const delivery = { applier, chart, source: chart ? await readSource(chart) : named };
    deliveries.push(delivery);
    for (const link of objectsOf(delivery).flatMap((object) => appliedBy(object) ?? [])) {
      if (met.has(linkAddress(link))) continue;
      met.add(linkAddress(link));
      // A label outlives the parent that set it, and a parent that is gone moves nothing.
      const parent = await read(link);
      if (parent) appliers.push(parent);
    }
  }
  return { deliveries: deliveries as FluxLineage['deliveries'], problems };
}

export function objectsOf({ applier, chart, source }: Delivery): JsonObject[] {
  return [applier, chart, source].filter((object) => object !== undefined);
}

/** Whether this is the repository that describes the cluster itself, which is meant to follow a branch. */
export function isBootstrap(source: JsonObject, deliveries: readonly Delivery[]): boolean {
  const [link, parent] = [linkTo(source), appliedBy(source)];
  const feedsItsParent = ({ applier, source: own }: Delivery): boolean =>
    own === source && parent !== undefined && isSameLink(linkTo(applier), parent);
  return (link.name === 'flux-system' && link.namespace === 'flux-system') || deliveries.some(feedsItsParent);
}
