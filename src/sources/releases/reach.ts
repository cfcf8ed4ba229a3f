import { type Link, linkTo } from '../../model/manifest/link.js';
import { type Access, allowsNamespace } from '../../platform/kube/access.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import { applications, destinationNamespaceOf } from '../argocd/application.js';
import { targetNamespaceOf } from '../flux/helm-release.js';
import { generatedChartOf, helmReleases, recordOf, SOURCE_GROUP, sourceOf } from '../flux/links.js';
import { listReconcilers } from './reconcilers.js';

/**
 * A release is authorised by the namespace of its objects. So whoever may see `shop` also reaches the HelmRelease or
 * Application that deploys there, and may read its Helm records and its source. `account` is the cluster without `limits`.
 */
export function reachOfReleases(account: Cluster, limits: Access): NonNullable<Access['reachesBeyond']> {
  let known: Promise<{ writable: Link[]; readable: Link[] }> | undefined;
  return async ({ group, kind, namespace, name }, isWrite) => {
    const isRecord = group === '' && ['Secret', 'ConfigMap'].includes(kind);
    if (!isRecord && ![applications.group, helmReleases.group, SOURCE_GROUP].includes(group)) return false;
    // A record goes by its release's name.
    const wanted =
      isRecord && name !== undefined ? (/^sh\.helm\.release\.v1\.(.+)\.v\d+$/.exec(name)?.[1] ?? '') : name;
    const { writable, readable } = await (known ??= findReach(account, limits));
    return [...writable, ...(isWrite ? [] : readable)].some(
      (link) =>
        link.group === group &&
        link.kind === kind &&
        link.namespace === namespace &&
        (wanted ?? link.name) === link.name,
    );
  };
}

async function findReach(account: Cluster, limits: Access): Promise<{ writable: Link[]; readable: Link[] }> {
  const [flux = [], argo = []] = await Promise.all(
    [helmReleases, applications].map(async (kind) => {
      const listing = await listReconcilers(account, kind);
      const targetOf = kind === helmReleases ? targetNamespaceOf : destinationNamespaceOf;
      return listing.objects.filter((object) => allowsNamespace(limits, targetOf(object)));
    }),
  );
  // A HelmRelease can name any namespace for its records or its source, so it opens only its own.
  const readable = flux.flatMap((helmRelease) => {
    const record = recordOf(helmRelease);
    const records = record ? ['Secret', 'ConfigMap'].map((kind) => ({ group: '', kind, ...record })) : [];
    return [...records, sourceOf(helmRelease), generatedChartOf(helmRelease)].filter(
      (link): link is Link => link?.namespace === linkTo(helmRelease).namespace,
    );
  });
  return { writable: [...flux.filter(recordOf), ...argo].map(linkTo), readable };
}
