import { remember } from '../../base/collections.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { type JsonObject, textAt } from '../../model/manifest/json.js';
import { linkTo } from '../../model/manifest/link.js';
import { type Cluster, secrets } from '../../platform/kube/cluster.js';

const IN_CLUSTER = /^https:\/\/kubernetes\.default(\.svc(\.cluster\.local)?)?(:443)?\/?$/;

/** The cluster that an Application deploys to, as it names it. */
export function destinationOf(application: JsonObject): string {
  const part = (key: string): string | undefined => textAt(application, 'spec', 'destination', key);
  return part('server') || part('name') || 'no cluster';
}

/** Those that deploy to the cluster on which they lie. */
export async function localApplications(cluster: Cluster, all: readonly JsonObject[]): Promise<JsonObject[]> {
  const own = cluster.context.cluster.server.replace(/\/$/, '');
  const registered = new Map<string, Promise<Map<string, string>>>();
  const isLocal = async (application: JsonObject): Promise<boolean> => {
    const destination = destinationOf(application);
    if (destination === 'in-cluster') return true;
    const home = textAt(application, 'status', 'controllerNamespace') || linkTo(application).namespace;
    const server = destination.includes('://')
      ? destination
      : (await remember(registered, home, () => serversByName(cluster, home))).get(destination);
    return server !== undefined && (IN_CLUSTER.test(server) || server.replace(/\/$/, '') === own);
  };
  const verdicts = await Promise.all(all.map(isLocal));
  return all.filter((_, index) => verdicts[index]);
}

/** Argo CD keeps a Secret for each cluster that has a name. Where those cannot be read, no name counts as this cluster's. */
async function serversByName(cluster: Cluster, namespace: string): Promise<Map<string, string>> {
  const labelSelector = 'argocd.argoproj.io/secret-type=cluster';
  const found = await attempt(cluster.list(secrets, { namespace, labelSelector }));
  const text = (secret: JsonObject, key: string): string =>
    Buffer.from(textAt(secret, 'data', key) ?? '', 'base64').toString();
  return new Map(
    (found instanceof KedgeError ? [] : found).map((secret) => [text(secret, 'name'), text(secret, 'server')]),
  );
}
