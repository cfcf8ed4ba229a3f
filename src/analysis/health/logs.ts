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
const LINES_ABOVE = 90;
const BYTES_READ = 256 * 1024;
const LINES_SHOWN = 10;
const LINE_CHARACTERS = 200;

const ENDINGS: ProblemReason[] = ['crash', 'out-of-memory', 'liveness-probe', 'startup-probe'];

/** Whether the container ends of it, so that the log of its last run tells why. */
export function endsContainer({ reason }: Pick<Problem, 'reason'>): boolean {
  return ENDINGS.includes(reason);
}

/** Adds the last lines of the log of the first container that crashed. A log that cannot be had costs nothing else. */
export async function withLastLines(
  cluster: Cluster,
  health: WorkloadHealth,
  { masker, optional }: { masker: Masker; optional: OptionalReads },
): Promise<WorkloadHealth> {
  const pods = Object.values(health.pods ?? {}).flat() as JsonObject[];
  const crashedIn = ({ reason, pods: [name], container }: Problem): Container | undefined =>
    containersOf(pods.find((pod) => endsContainer({ reason }) && objectName(pod) === name) ?? {}).find(
      ({ name, status }) =>
        name === container && (dig(status, 'state', 'terminated') ?? dig(status, 'lastState', 'terminated')),
    );
  const problem = health.problems.find(crashedIn);
  if (!problem) return health;
  const container = crashedIn(problem)!;
  const log = await readLastLines(cluster, { container, previous: isPrevious(container) }, { masker, optional });
  const evidence = Array.isArray(log) ? log.map((line) => `Log of ${container.name}: ${line}`) : log ? [log] : [];
  const problems = health.problems.map((each) =>
    each === problem ? { ...each, evidence: [...each.evidence, ...evidence] } : each,
  );
  return { ...health, problems };
}

function isPrevious({ status }: Container): boolean {
  return dig(status, 'state', 'terminated') === undefined;
}

/** Which end of which log. */
export interface LogTail {
  container: Container;
  /** The log of the run before the current one. */
  previous: boolean;
  lines?: number;
}

export function logCommand({ container, previous }: LogTail): string {
  const { namespace, name } = refOf(container.pod);
  return `kubectl logs -n ${namespace} ${name} -c ${container.name}${previous ? ' --previous' : ''}`;
}

/** The masked lines, or a sentence on why there are none. Undefined where `optional` tells, or the pod has no node. */
export async function readLastLines(
  cluster: Cluster,
  tail: LogTail,
  { masker, optional }: { masker: Masker; optional: OptionalReads },
): Promise<string[] | string | undefined> {
  const { container, previous, lines = LINES_SHOWN } = tail;
  if (!cluster.access.readsLogs)
    return `Logs are not shown here, since allowLogs is not set for this environment. Run: ${logCommand(tail)}`;
  const request = { container: container.name, previous, tailLines: lines + LINES_ABOVE, limitBytes: BYTES_READ };
  const log = await attempt(
    optional.read(cluster.log(refOf(container.pod), request), 'get pods/log', "show a crashed container's last lines"),
  );
  // The API server answers with nothing for a pod that has no node.
  if (log === undefined || (log === '' && !dig(container.pod, 'spec', 'nodeName'))) return undefined;
  // The kubelet answers 200 with this text when the runtime has dropped the container.
  if (log instanceof KedgeError || log.startsWith('unable to retrieve container logs for '))
    return `Its log could not be read. Try: ${logCommand(tail)}`;
  // The server keeps the start, so the end of a log this long is missing, and its last line may end within a secret.
  if (Buffer.byteLength(log) >= BYTES_READ) return `Its last lines are too long to show. Run: ${logCommand(tail)}`;
  const masked = maskLog(log, [masker, await maskerOfPod(cluster, container.pod)], lines);
  return masked.length > 0 ? masked : 'Its log is empty.';
}

/** The last lines of a log, safe to show. */
export function maskLog(log: string, maskers: readonly Masker[], lines: number = LINES_SHOWN): string[] {
  const known = (text: string): string => maskers.reduce((masked, masker) => masker.known(masked), text);
  return new Masker()
    .log(known(withoutControls(known(log))))
    .split('\n')
    .filter((line) => line.trim() !== '')
    .slice(-lines)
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
