import { containersOf } from '../../analysis/health/containers.js';
import {
  createdAt,
  hasPodEnded,
  isPodReady,
  isTerminating,
  numberAt,
  objectName,
} from '../../analysis/health/workload.js';
import { count, describeDuration, truncate } from '../../base/words.js';
import { dig, listAt, textAt, type JsonObject } from '../../model/manifest/json.js';

export const POD_COLUMNS = ['POD', 'STATUS', 'READY', 'RESTARTS', 'AGE'];

/** A pod much as `kubectl get pods` gives it. Each cell has its unit, since a phone shows no columns. */
export function podRow(pod: JsonObject, now: Date): string[] {
  const containers = containersOf(pod);
  const serving = containers.filter(({ label }) => !label.startsWith('init '));
  const ready = serving.filter(({ status }) => status.ready === true).length;
  const restarts = containers.reduce((sum, { status }) => sum + numberAt(status, 'restartCount'), 0);
  return [
    objectName(pod),
    podStatusWord(pod),
    hasPodEnded(pod) ? '-' : `${ready}/${Math.max(serving.length, listAt(pod, 'spec', 'containers').length)} ready`,
    count(restarts, 'restart'),
    `${describeDuration(now.getTime() - createdAt(pod))} old`,
  ];
}

export function podStatusWord(pod: JsonObject): string {
  if (isTerminating(pod)) return 'Terminating';
  const phase = textAt(pod, 'status', 'phase') ?? 'Pending';
  if (phase === 'Succeeded') return 'Completed';
  const held = containersOf(pod).flatMap(({ label, status, staysUp }) => {
    const ended = dig(status, 'state', 'terminated');
    if (ended && !staysUp && numberAt(ended, 'exitCode') === 0) return [];
    const isInit = label.startsWith('init ');
    const reason =
      textAt(status, 'state', 'waiting', 'reason') ?? (ended ? (textAt(ended, 'reason') ?? 'Error') : undefined);
    return isInit ? `Init:${reason ?? 'Running'}` : (reason ?? []);
  });
  const word = textAt(pod, 'status', 'reason') ?? held[0] ?? phase;
  // The containers of a pod on a lost node still say that they are ready.
  return word === 'Running' && !isPodReady(pod) ? 'NotReady' : truncate(word, 40);
}
