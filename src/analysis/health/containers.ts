import { dig, isObject, type JsonObject, listAt, objectAt, textAt } from '../../model/manifest/json.js';
import { type ClusterEvent, eventsAbout } from './events.js';
import { objectName } from './workload.js';

export interface Container {
  name: string;
  /** "container web", "init container migrate" or "sidecar proxy". */
  label: string;
  /** It is meant to keep running. */
  staysUp: boolean;
  spec: JsonObject;
  status: JsonObject;
  pod: JsonObject;
  events: ClusterEvent[];
}

/** In the order in which they start. */
export function containersOf(pod: JsonObject, events: readonly ClusterEvent[] = []): Container[] {
  const ofPod = eventsAbout(pod, events);
  const restarts = (textAt(pod, 'spec', 'restartPolicy') ?? 'Always') === 'Always';
  const read = (specs: string, statuses: string, isInit: boolean): Container[] =>
    listAt(pod, 'status', statuses)
      .filter(isObject)
      .map((status) => {
        const name = textAt(status, 'name') ?? '';
        const spec = objectAt(listAt(pod, 'spec', specs).find((each) => dig(each, 'name') === name));
        const isSidecar = isInit && spec.restartPolicy === 'Always';
        return {
          name,
          label: `${isSidecar ? 'sidecar' : isInit ? 'init container' : 'container'} ${name}`,
          staysUp: isSidecar || (!isInit && restarts),
          spec,
          status,
          pod,
          events: ofPod.filter(({ container = name }) => container === name),
        };
      });
  return [...read('initContainers', 'initContainerStatuses', true), ...read('containers', 'containerStatuses', false)];
}

/** The specs, of a pod or a pod template. */
export function everyContainer(pod: JsonObject): JsonObject[] {
  return ['initContainers', 'containers'].flatMap((list) => listAt(pod, 'spec', list)).filter(isObject);
}

/** A line of evidence about a pod. */
export function aboutPod(pod: JsonObject, text: string): string {
  return `Pod/${objectName(pod)}: ${text}`;
}
