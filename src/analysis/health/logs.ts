import { attempt, KedgeError } from '../../base/errors.js';
import { truncate } from '../../base/words.js';
import { dig, isObject, type JsonObject, listAt, type Value } from '../../model/manifest/json.js';
import { refOf } from '../../model/manifest/object-ref.js';
import { Masker } from '../../model/masking/masker.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { OptionalReads } from '../../platform/kube/optional-reads.js';
import { type Container, containersOf } from './containers.js';
import type { Problem, ProblemReason, WorkloadHealth } from './health.js';
import { withoutControls } from './quote.js';
import { objectName } from './workload.js';

/** More is read than is shown, so that a private key whose first line is further up is still recognised. */
const LINES_READ = 100;
const BYTES_READ = 256 * 1024;
const LINES_SHOWN = 10;
const LINE_CHARACTERS = 200;

const ENDINGS: ProblemReason[] = ['crash', 'out-of-memory', 'liveness-probe', 'startup-probe'];

/** Adds the last lines of the log of the first container that crashed. A log that cannot be had costs nothing else. */
export async function withLastLines(
  cluster: Cluster,
  health: WorkloadHealth,
  { masker, optional }: { masker: Masker; optional: OptionalReads },
): Promise<WorkloadHealth> {
  const pods = Object.values(health.pods ?? {}).flat() as JsonObject[];
  const crashedIn = ({ reason, pods: [name], container }: Problem): Container | undefined =>
    containersOf(pods.find((pod) => ENDINGS.includes(reason) && objectName(pod) === name) ?? {}).find(
      ({ name, status }) =>
        name === container && (dig(status, 'state', 'terminated') ?? dig(status, 'lastState', 'terminated')),
    );
  const problem = health.problems.find(crashedIn);
  if (!problem) return health;
  const container = crashedIn(problem)!;
  const evidence = cluster.access.readsLogs
    ? await lastLines(cluster, container, masker, optional)
    : [`Logs are not shown here, since allowLogs is not set for this environment. Run: ${logCommand(container)}`];
  const problems = health.problems.map((each) =>
    each === problem ? { ...each, evidence: [...each.evidence, ...evidence] } : each,
  );
  return { ...health, problems };
}

function isPrevious({ status }: Container): boolean {
  return dig(status, 'state', 'terminated') === undefined;
}

function logCommand(container: Container): string {
  const { namespace, name } = refOf(container.pod);
  return `kubectl logs -n ${namespace} ${name} -c ${container.name}${isPrevious(container) ? ' --previous' : ''}`;
}

async function lastLines(
  cluster: Cluster,
  container: Container,
  masker: Masker,
  optional: OptionalReads,
): Promise<string[]> {
  const request = {
    container: container.name,
    previous: isPrevious(container),
    tailLines: LINES_READ,
    limitBytes: BYTES_READ,
  };
  const log = await attempt(
    optional.read(cluster.log(refOf(container.pod), request), 'get pods/log', "show a crashed container's last lines"),
  );
  // The API server answers with nothing for a pod that has no node.
  if (log === undefined || (log === '' && !dig(container.pod, 'spec', 'nodeName'))) return [];
  // The kubelet answers 200 with this text when the runtime has dropped the container.
  if (log instanceof KedgeError || log.startsWith('unable to retrieve container logs for '))
    return [`Its log could not be read. Try: ${logCommand(container)}`];
  // The server keeps the start, so the end of a log this long is missing, and its last line may end within a secret.
  if (Buffer.byteLength(log) >= BYTES_READ)
    return [`Its last lines are too long to show. Run: ${logCommand(container)}`];
  const lines = maskLog(log, [masker, await maskerOfPod(cluster, container.pod)]);
  return lines.length > 0 ? lines.map((line) => `Log of ${container.name}: ${line}`) : ['Its log is empty.'];
}

/** The last lines of a log, safe to show. */
export function maskLog(log: string, maskers: readonly Masker[]): string[] {
  const known = (text: string): string => maskers.reduce((masked, masker) => masker.known(masked), text);
  return new Masker()
    .log(known(withoutControls(known(log))))
    .split('\n')
    .filter((line) => line.trim() !== '')
    .slice(-LINES_SHOWN)
    .map((line) => truncate(line.trimEnd(), LINE_CHARACTERS));
}

/** A program can print any Secret that its pod is given, also one that is no part of the release. */
async function maskerOfPod(cluster: Cluster, pod: JsonObject): Promise<Masker> {
  const { namespace } = refOf(pod);
  const secrets = await Promise.all(
    [...new Set(secretNamesIn(pod.spec))].map((name) =>
      attempt(cluster.get({ apiVersion: 'v1', kind: 'Secret', namespace, name })),
    ),
  );
  return new Masker().learnObjects([pod, ...secrets.map((each) => (each instanceof KedgeError ? undefined : each))]);
}

function secretNamesIn(value: Value): string[] {
  if (!isObject(value)) return listAt(value).flatMap(secretNamesIn);
  return Object.entries(value).flatMap(([key, item]) => {
    const name = /^secret(KeyRef|Ref)?$/.test(key) ? (dig(item, 'name') ?? dig(item, 'secretName')) : undefined;
    return typeof name === 'string' ? [name] : secretNamesIn(item);
  });
}
