import { dig, isObject, type JsonObject, listAt } from '../../model/manifest/json.js';

/** The runtime wrote these messages: the container never ran, so it has no log. */
const NEVER_RAN: unknown[] = ['StartError', 'ContainerCannotRun'];

/** Removes, in place, each termination message that the kubelet may have copied from a container's log. */
export function dropLogText(pod: JsonObject): void {
  for (const [specs, statuses] of [
    ['containers', 'containerStatuses'],
    ['initContainers', 'initContainerStatuses'],
    ['ephemeralContainers', 'ephemeralContainerStatuses'],
  ] as const) {
    for (const status of listAt(pod, 'status', statuses)) {
      const spec = listAt(pod, 'spec', specs).find((each) => dig(each, 'name') === dig(status, 'name'));
      if (dig(spec, 'terminationMessagePolicy') !== 'FallbackToLogsOnError') continue;
      for (const ended of [dig(status, 'state', 'terminated'), dig(status, 'lastState', 'terminated')])
        if (isObject(ended) && !NEVER_RAN.includes(ended.reason)) delete ended.message;
    }
  }
}
