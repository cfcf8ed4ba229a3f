import { createHash } from 'node:crypto';
import { dig, type JsonObject, textAt, type Value } from '../../model/manifest/json.js';
import { type Link, linkTo } from '../../model/manifest/link.js';
import type { ReleaseName } from '../../model/release/marks.js';

export const SOURCE_GROUP = 'source.toolkit.fluxcd.io';
export const helmReleases = { group: 'helm.toolkit.fluxcd.io', kind: 'HelmRelease' } as const;
export const kustomizations = { group: 'kustomize.toolkit.fluxcd.io', kind: 'Kustomization' } as const;
export const helmCharts = { group: SOURCE_GROUP, kind: 'HelmChart' } as const;

const LONGEST_RELEASE_NAME = 53;

export function isOfKind(object: JsonObject, { group, kind }: Pick<Link, 'group' | 'kind'>): boolean {
  const link = linkTo(object);
  return link.group === group && link.kind === kind;
}

/** The HelmRelease or Kustomization that applied the object, by the labels that each puts on what it applies. */
export function appliedBy(object: JsonObject): Link | undefined {
  for (const { group, kind } of [helmReleases, kustomizations]) {
    const [name, namespace] = ['name', 'namespace'].map((key) =>
      textAt(object, 'metadata', 'labels', `${group}/${key}`),
    );
    if (name) return { group, kind, name, namespace: namespace ?? linkTo(object).namespace };
  }
  return undefined;
}

/** What a HelmRelease, a HelmChart or a Kustomization takes its content from. */
export function sourceOf(object: JsonObject): Link | undefined {
  const reference: Value =
    dig(object, 'spec', 'chartRef') ??
    dig(object, 'spec', 'chart', 'spec', 'sourceRef') ??
    dig(object, 'spec', 'sourceRef');
  const [kind, name, namespace] = ['kind', 'name', 'namespace'].map((key) => textAt(reference, key));
  if (!kind || !name) return undefined;
  return { group: SOURCE_GROUP, kind, name, namespace: namespace || linkTo(object).namespace };
}

/** The HelmChart that helm-controller makes for a HelmRelease with `spec.chart`. It lies beside the source. */
export function generatedChartOf(helmRelease: JsonObject): Link | undefined {
  const [own, source] = [linkTo(helmRelease), sourceOf(helmRelease)];
  if (!source || !dig(helmRelease, 'spec', 'chart')) return undefined;
  return { ...helmCharts, namespace: source.namespace, name: `${own.namespace}-${own.name}` };
}

/** Where a HelmRelease keeps its Helm record. Undefined when that is on another cluster. */
export function recordOf(helmRelease: JsonObject): ReleaseName | undefined {
  if (dig(helmRelease, 'spec', 'kubeConfig')) return undefined;
  const spec = (key: string): string | undefined => textAt(helmRelease, 'spec', key) || undefined;
  const own = linkTo(helmRelease);
  const name = spec('releaseName') ?? [spec('targetNamespace'), own.name].filter(Boolean).join('-');
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 12);
  return {
    namespace: spec('storageNamespace') ?? own.namespace,
    name: name.length > LONGEST_RELEASE_NAME ? `${name.slice(0, 40)}-${hash}` : name,
  };
}
