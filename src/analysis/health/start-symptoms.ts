import { unique } from '../../base/collections.js';
import { textAt } from '../../model/manifest/json.js';
import { aboutPod, type Container } from './containers.js';
import { PATIENCE_MS, type Symptom } from './health.js';
import type { Circumstances } from './snapshot.js';
import { createdAt } from './workload.js';

const PULL_FAILURES = [
  'ErrImagePull',
  'ImagePullBackOff',
  'InvalidImageName',
  'ErrImageNeverPull',
  'ImageInspectError',
  'RegistryUnavailable',
  'SignatureValidationFailed',
];
const START_FAILURES = [
  'CreateContainerConfigError',
  'CreateContainerError',
  'RunContainerError',
  'PostStartHookError',
];

/** What a busy node or a slow network causes, and the next try usually gets past. */
const PASSING =
  /QPS exceeded|time(d ?)?out|deadline exceeded|context canceled|connection re(set|fused)|unexpected EOF|\b50[234] |is reserved for/i;

/** Why the kubelet cannot start a container at all. */
export function startSymptom(container: Container, { now, quote }: Circumstances): Symptom | undefined {
  const { name, label, pod, spec, status, events } = container;
  const reason = textAt(status, 'state', 'waiting', 'reason') ?? '';
  const message = textAt(status, 'state', 'waiting', 'message') ?? '';
  const overdue = now - createdAt(pod) > PATIENCE_MS;
  if (PULL_FAILURES.includes(reason)) {
    const image = quote(textAt(spec, 'image') ?? textAt(status, 'image') ?? '');
    // During the back-off, an older kubelet keeps the registry's answer only in an event.
    const answer = events.findLast((event) => event.message.startsWith('Failed to pull image'))?.message;
    const noSecret = events.findLast((event) => event.reason === 'FailedToRetrieveImagePullSecret')?.message;
    return {
      reason: 'image-pull',
      decisive: !PASSING.test(answer ?? message),
      overdue,
      container: name,
      culprit: image,
      summary: `${label} cannot pull image ${image} (${reason})`,
      evidence: unique([answer ?? message, noSecret]).flatMap((text) => (text ? [aboutPod(pod, quote(text))] : [])),
    };
  }
  if (!START_FAILURES.includes(reason)) return undefined;
  const missing = missingConfig(message);
  return {
    reason: missing ? 'missing-config' : 'cannot-start',
    decisive: !PASSING.test(message),
    overdue,
    container: name,
    culprit: missing?.culprit,
    summary: `${label} ${missing ? `needs ${missing.what}` : 'cannot be started'} (${reason})`,
    evidence: message ? [aboutPod(pod, quote(message))] : [],
  };
}

/** The Secret, ConfigMap or key that a message of the kubelet says is not there. */
export function missingConfig(message: string): { culprit: string; what: string } | undefined {
  const [, key, holder] = /couldn't find key ([\w.-]{1,253}) in (\w+ [\w.-]+\/[\w.-]{1,253})/.exec(message) ?? [];
  if (holder) {
    const culprit = holder.replace(/ .*\//, '/');
    return { culprit, what: `the key ${key}, which ${culprit} does not have` };
  }
  const [, kind, name] = /\b(secret|configmap)s? "([\w.-]{1,253})" not found/i.exec(message) ?? [];
  if (!kind) return undefined;
  const culprit = `${kind.toLowerCase() === 'secret' ? 'Secret' : 'ConfigMap'}/${name}`;
  return { culprit, what: `${culprit}, which does not exist` };
}
