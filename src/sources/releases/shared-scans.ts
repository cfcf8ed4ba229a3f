import pLimit, { type LimitFunction } from 'p-limit';
import { setMaxListeners } from 'node:events';
import { remember } from '../../base/collections.js';
import { textAt } from '../../model/manifest/json.js';
import type { KubeContext } from '../../platform/kube/kubeconfig.js';
import { cacheKey } from '../helm/record-cache.js';
import { releasesIn, type Scope } from './scope.js';

/** A scan of no more releases than this is quick, and never waits for another. */
const FEW_RELEASES = 20;

interface SharedScan {
  result: Promise<unknown>;
  /** Of each caller. The scan is called off once all of them have given up. */
  signals: (AbortSignal | undefined)[];
  stop: AbortController;
}

const queues = new WeakMap<KubeContext, { inTurn: LimitFunction; waiting: Map<string, SharedScan> }>();

/**
 * Wide scans of one cluster take turns, so that their memory does not add up and later ones find the records cached.
 * Those that wait with the same `question`, access and releases are made once. None joins a scan that has begun,
 * so no answer is older than its question.
 */
export function shareScan<Result>(
  scope: Scope,
  question: unknown,
  scan: (scope: Scope) => Promise<Result>,
): Promise<Result> {
  if (releasesIn(scope).length <= FEW_RELEASES) return scan(scope);
  const { cluster } = scope;
  const { inTurn, waiting } = remember(queues, cluster.context, () => ({ inTurn: pLimit(1), waiting: new Map() }));
  const key = JSON.stringify([question, cluster.access, scope.namespace, scope.unlisted, versionsIn(scope)]);
  const shared: SharedScan = remember(waiting, key, () => {
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    const result = inTurn(() => {
      if (waiting.get(key)?.stop === stop) waiting.delete(key);
      return scan({ ...scope, cluster: cluster.with({ signal: stop.signal }) });
    });
    return { result, signals: [], stop };
  });

  const leave = (): void => {
    if (!shared.signals.every((signal) => signal?.aborted)) return;
    if (waiting.get(key) === shared) waiting.delete(key);
    shared.stop.abort();
  };
  shared.signals.push(cluster.signal);
  cluster.signal?.addEventListener('abort', leave);
  leave();
  return shared.result.finally(() => cluster.signal?.removeEventListener('abort', leave)) as Promise<Result>;
}

function versionsIn(scope: Scope): unknown[] {
  return [
    scope.releases.map(({ history }) => history.map(cacheKey).join()),
    releasesIn(scope).map(({ label, reconciler }) => [
      label,
      textAt(reconciler?.object, 'metadata', 'resourceVersion'),
    ]),
  ];
}
