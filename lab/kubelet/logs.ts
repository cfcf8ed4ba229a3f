import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { V1Container, V1Pod } from '@kubernetes/client-node';
import { behaviorOf } from './behavior.js';
import type { PodStatus } from './pod-status.js';

/** Holds a file for each log that a test has set, named by how its pods' names start. */
export function logFolder(planeFolder: string, namespace: string): string {
  return join(planeFolder, 'pod-logs', namespace);
}

export function logText(planeFolder: string, { metadata }: V1Pod, container: V1Container): string {
  const folder = logFolder(planeFolder, metadata!.namespace!);
  const prefixes = existsSync(folder) ? readdirSync(folder).sort() : [];
  const longest = prefixes.findLast((prefix) => metadata!.name!.startsWith(prefix));
  if (longest) return readFileSync(join(folder, longest), 'utf8');
  const crashes = behaviorOf(container).crash !== undefined;
  return `starting ${container.name}\n${crashes ? 'fatal: cannot open the database: connection refused\n' : ''}`;
}

const waitingReasons: Record<string, string> = {
  ErrImagePull: "image can't be pulled",
  ImagePullBackOff: 'trying and failing to pull image',
};

/** The status and body of the kubelet's answer to a request for a container's log. */
export function logAnswer(folder: string, status: PodStatus, name: string, query: URLSearchParams): [number, Buffer] {
  const { pod } = status;
  const { state, lastState } = status.of({ name });
  const container = `container "${name}" in pod "${pod.metadata!.name}"`;
  if (query.get('previous') === 'true' && !lastState?.terminated) {
    return [400, Buffer.from(`previous terminated ${container} not found`)];
  }
  if (state?.waiting && !lastState?.terminated) {
    const { reason = '' } = state.waiting;
    return [400, Buffer.from(`${container} is waiting to start: ${waitingReasons[reason] ?? reason}`)];
  }
  const spec = [...(pod.spec!.initContainers ?? []), ...pod.spec!.containers].find((each) => each.name === name)!;
  const lines = logText(folder, pod, spec).split(/(?<=\n)/);
  const stamp = query.get('timestamps') === 'true' ? `${new Date().toISOString()} ` : '';
  const tail = lines.slice(Math.max(0, lines.length - Number(query.get('tailLines') ?? Infinity)));
  const body = Buffer.from(tail.map((line) => stamp + line).join(''));
  return [200, body.subarray(0, Number(query.get('limitBytes') ?? body.length))];
}
