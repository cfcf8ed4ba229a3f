import { type Meaning, type ErrorReading, stoppedBy } from './meaning.js';

const UNREACHABLE = '[Kk]ubernetes cluster unreachable';

function unreachable(words: string, cause: string, advice: string): ErrorReading {
  const meaning: Meaning = stoppedBy('cluster-access', 'it could not reach the cluster', cause, advice);
  return [new RegExp(`${UNREACHABLE}.*(?:${words})`), () => meaning];
}

/** Helm's errors about reaching the cluster and its own records there. The first match wins. */
export const accessErrors: readonly ErrorReading[] = [
  unreachable(
    '(?:localhost|127\\.0\\.0\\.1):8080|no configuration has been provided',
    'Helm found no kubeconfig, and fell back to its default address.',
    "Set KUBECONFIG in that job, or pass --kubeconfig to helm. In Terraform, configure the provider's kubernetes block.",
  ),
  unreachable(
    'context \\S+ does not exist|context was not found',
    'The kubeconfig has no context of that name.',
    'List them with kubectl config get-contexts on that machine, and correct the --kube-context that helm is given.',
  ),
  unreachable(
    'exec plugin|getting credentials',
    "The kubeconfig's login plugin is missing, out of date, or could not log in.",
    "Install or update the cloud's login plugin on that machine, log in again, and write the kubeconfig again.",
  ),
  unreachable(
    'provide credentials|Unauthorized',
    'The API server answered, but did not accept the credentials. Most often a token has expired.',
    'Log in again, or renew the token or certificate that the deploy uses.',
  ),
  unreachable(
    'x509|tls: ',
    "The API server's certificate does not match the kubeconfig, or one of the certificates has expired.",
    'Fetch the kubeconfig again. Do not turn the check off.',
  ),
  unreachable(
    '',
    'The API server did not answer that machine.',
    "Check the server's address in the kubeconfig, and the VPN, proxy or allow list between them.",
  ),
  [
    /(?:query with labels|failed to (?:create|update|get|list)|list: failed).*\b(secrets|configmaps)(?: sh\.helm\S+)? is forbidden: User (\S+) cannot (\w+) resource(?:.*? in the namespace ([a-z\d-]+))?/,
    ([, resource, user, verb, namespace]) => ({
      code: 'cluster-access',
      summary: `Helm cannot deploy as ${user}, who may not ${verb} ${resource}${namespace ? ` in namespace ${namespace}` : ''}.`,
      cause: `Helm keeps its records as ${resource} in the release's namespace, so every deploy needs them, whatever is in the chart.`,
      advice: `If that is the wrong namespace, pass -n to helm. Otherwise bind a role there that allows get, list, create, update and delete on ${resource}.`,
    }),
  ],
  [
    /could not get information about the resource.* User (\S+) cannot get resource (\S+)/,
    ([, user, resource]) =>
      stoppedBy(
        'cluster-access',
        `${user} may not read ${resource}`,
        'Helm first checks whether each new object of the chart already exists.',
        `Give that account permissions for ${resource}, or turn off the part of the chart that makes them.`,
      ),
  ],
  [
    /could not get apiVersions from Kubernetes|unable to retrieve the complete list of server APIs/,
    (match) =>
      stoppedBy(
        'cluster-access',
        "it could not list the cluster's APIs",
        `An APIService is registered whose server does not answer${/server APIs: (\S+?):? /.exec(match.input)?.[1]?.replace(/^/, ': ') ?? ''}.`,
        'Find it with kubectl get apiservices. Repair its pods, or delete it if its add-on is gone.',
      ),
  ],
  [
    /etcdserver: (?:leader changed|request timed out)|http2: client connection lost|the server is currently unable to handle the request|TLS handshake timeout/,
    () => ({
      code: 'cluster-access',
      summary: 'That deploy lost its connection to the API server before it finished.',
      cause: 'The control plane was restarting, overloaded or unreachable. The chart is not at fault.',
      advice: 'Deploy again. If Helm then says that another operation is in progress, run explain on the release.',
    }),
  ],
];
