import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
// The package's entry point takes most of a second to import; this part of it takes none.
import * as entries from '@kubernetes/client-node/dist/config_types.js';
import { KedgeError, suggest } from '../../base/errors.js';
import { limits } from '../../base/limits.js';
import { readTextFile } from '../../base/text-file.js';
import { child, type Json, type JsonObject, listAt, objectAt, textAt } from '../../model/manifest/json.js';
import { parseYaml } from '../../model/manifest/yaml.js';
import { type Impersonation, readImpersonation } from './impersonation.js';

/** Everything needed to reach one cluster as one user. File paths are absolute. */
export interface KubeContext {
  name: string;
  namespace: string | undefined;
  cluster: entries.Cluster;
  user: entries.User;
  /** What the cluster's entry holds for a login plugin. */
  pluginConfig?: Json;
  tokenFile?: string;
  impersonation?: Impersonation;
}

export interface KubeconfigSource {
  /** `--kubeconfig`, which outranks `KUBECONFIG`. */
  path?: string;
  env: NodeJS.ProcessEnv;
  serviceAccountFolder?: string;
}

interface KubeconfigFile {
  folder: string;
  content: Json;
}

const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
const skipInvalid = { onInvalidEntry: entries.ActionOnInvalid.FILTER };

/** Finds a context as kubectl does: the first file to define a name wins. With no file, the pod's own account. */
export async function loadContext(source: KubeconfigSource, wanted?: string): Promise<KubeContext> {
  const listed = source.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const sought = listed.length > 0 ? listed : [join(source.env.HOME ?? homedir(), '.kube', 'config')];
  const paths = source.path ? [source.path] : sought.filter((path) => existsSync(path));
  if (paths.length === 0) {
    // A KUBECONFIG that failed to mount must not turn Kedge on the cluster that it runs in.
    const own = wanted === undefined && listed.length === 0 ? inClusterContext(source) : undefined;
    if (own) return own;
    throw new KedgeError('unreachable', `There is no kubeconfig at ${sought.join(' or ')}.`, {
      hint: 'Set KUBECONFIG where Kedge runs, or run Kedge in a pod with a ServiceAccount.',
      terminalHint: 'You can also pass --kubeconfig.',
    });
  }
  const files = await Promise.all(paths.map(readKubeconfig));
  const contexts = files.flatMap(({ content }) => entries.newContexts(listAt(content, 'contexts'), skipInvalid));
  const name = wanted ?? files.map(({ content }) => textAt(content, 'current-context')).find(Boolean);
  const context = contexts.find((candidate) => candidate.name === name);
  if (!context) {
    const problem = name ? `has no context "${name}"` : 'sets no current context';
    const hint = suggest(
      name ?? '',
      contexts.map((candidate) => candidate.name),
    );
    throw new KedgeError('not-found', `The kubeconfig ${problem}.`, { hint });
  }
  const found = findCluster(files, context.cluster);
  if (!found) {
    throw new KedgeError(
      'not-found',
      `Context "${context.name}" names cluster "${context.cluster}", which has no server.`,
      {
        hint: 'Check it with kubectl config view.',
      },
    );
  }
  return { name: context.name, namespace: context.namespace, ...found, ...findUser(files, context.user) };
}

async function readKubeconfig(path: string): Promise<KubeconfigFile> {
  const text = await readTextFile(path, limits.manifestFileBytes).catch((error: KedgeError) => {
    if ((error.cause as NodeJS.ErrnoException | undefined)?.code !== 'EACCES') throw error;
    throw new KedgeError('forbidden', `User ${process.getuid?.()} may not read the kubeconfig ${path}.`, {
      hint: 'For a container, mount a copy with mode 644 from a folder that only you can enter.',
    });
  });
  const [content = null] = parseYaml(text, { name: path });
  return { folder: dirname(resolve(path)), content };
}

function findEntry(
  files: KubeconfigFile[],
  section: string,
  name: string,
): { entry?: Json; absolute: (path?: string) => string | undefined } {
  const named = ({ content }: KubeconfigFile): Json | undefined =>
    listAt(content, section).find((entry) => textAt(entry, 'name') === name);
  const file = files.find(named);
  return { entry: file && named(file), absolute: (path) => (path && file ? resolve(file.folder, path) : undefined) };
}

function findCluster(files: KubeconfigFile[], name: string): Pick<KubeContext, 'cluster' | 'pluginConfig'> | undefined {
  const { entry, absolute } = findEntry(files, 'clusters', name);
  const [cluster] = entries.newClusters([entry ?? {}], skipInvalid);
  if (!cluster) return undefined;
  const server = cluster.server.includes('://') ? cluster.server : `https://${cluster.server}`;
  const { proxyUrl } = cluster;
  if (proxyUrl && !(/^(https?|socks5h?):\/\//.test(proxyUrl) && URL.canParse(proxyUrl))) {
    throw new KedgeError('invalid-file', `The proxy-url of cluster "${name}" is not a proxy's URL.`, {
      hint: 'Start it with http://, https:// or socks5://.',
    });
  }
  const forPlugin = listAt(entry, 'cluster', 'extensions').find(
    (extension) => textAt(extension, 'name') === 'client.authentication.k8s.io/exec',
  );
  return {
    cluster: { ...cluster, server, caFile: absolute(cluster.caFile) },
    pluginConfig: child(forPlugin, 'extension'),
  };
}

function findUser(files: KubeconfigFile[], name: string): Pick<KubeContext, 'user' | 'tokenFile' | 'impersonation'> {
  const { entry, absolute } = findEntry(files, 'users', name);
  if (name && !entry) {
    throw new KedgeError('not-found', `The kubeconfig has no user "${name}", whom the context names.`, {
      hint: 'Add the file that defines that user to KUBECONFIG.',
    });
  }
  const [user = { name }] = entries.newUsers([entry ?? {}], skipInvalid);
  const exec = user.exec as JsonObject | undefined;
  const command = textAt(exec, 'command');
  return {
    user: {
      ...user,
      certFile: absolute(user.certFile),
      keyFile: absolute(user.keyFile),
      exec: command?.includes('/') ? { ...exec, command: absolute(command) } : exec,
    },
    tokenFile: absolute(textAt(entry, 'user', 'tokenFile')),
    impersonation: readImpersonation(objectAt(entry, 'user'), name),
  };
}

function inClusterContext({
  env,
  serviceAccountFolder = SERVICE_ACCOUNT_FOLDER,
}: KubeconfigSource): KubeContext | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const file = (name: string): string => join(serviceAccountFolder, name);
  if (!host || !existsSync(file('token'))) return undefined;
  const name = 'in-cluster';
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    name,
    namespace: existsSync(file('namespace')) ? readFileSync(file('namespace'), 'utf8').trim() : undefined,
    cluster: { name, server, caFile: file('ca.crt'), skipTLSVerify: false },
    user: { name },
    tokenFile: file('token'),
  };
}
