import { attempt, KedgeError } from '../../base/errors.js';
import type { JsonObject } from '../../model/manifest/json.js';
import type { Link } from '../../model/manifest/link.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { ScopeReader } from '../../platform/kube/scope-reader.js';
import { generatedChartOf, helmCharts, isOfKind, sourceOf } from './links.js';
import { failureOf } from './status.js';

/** One of the objects through which a HelmRelease gets its chart. */
export interface Supplier {
  link: Link;
  /** Undefined when it does not exist. */
  live: JsonObject | undefined;
}

/** The source, and after it the HelmChart, if there is one. */
export async function readSuppliers(reader: ScopeReader, helmRelease: JsonObject): Promise<Supplier[]> {
  const read = async (link: Link | undefined): Promise<Supplier[]> =>
    link ? [{ link, live: await reader.get(link) }] : [];
  const [named, generated] = await Promise.all([read(sourceOf(helmRelease)), read(generatedChartOf(helmRelease))]);
  const chart = named[0]?.live && isOfKind(named[0].live, helmCharts) ? named[0].live : undefined;
  return [...(await read(chart && sourceOf(chart))), ...named, ...generated.filter(({ live }) => live)];
}

/** Where the chart gets stuck on its way. What comes after that only repeats it. */
export function firstFailing(suppliers: readonly Supplier[]): Supplier | undefined {
  return suppliers.find(({ live }) => !live || failureOf(live));
}

/** None where they may not be read. */
export async function readSuppliersIfAllowed(cluster: Cluster, helmRelease: JsonObject): Promise<Supplier[]> {
  const suppliers = await attempt(
    readSuppliers(new ScopeReader({ cluster, namespace: undefined, single: true }), helmRelease),
  );
  if (!(suppliers instanceof KedgeError)) return suppliers;
  if (suppliers.code === 'forbidden') return [];
  throw suppliers;
}
