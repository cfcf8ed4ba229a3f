import { randomBytes } from 'node:crypto';
import type { V1Container, V1ContainerStatus, V1Pod, V1PodCondition } from '@kubernetes/client-node';
import type { NodeApi } from './api.js';

export const nodeName = 'lab';
export const nodeAddress = '127.0.0.1';

export const isSidecar = (container: V1Container): boolean => container.restartPolicy === 'Always';

/** What the kubelet says of one pod: its status and its events. */
export class PodStatus {
  readonly path: string;
  podIP?: string;
  /** Set once no container will be started again. */
  ended?: 'Succeeded' | 'Failed';
  private readonly containers = new Map<string, V1ContainerStatus>();
  private readonly events = new Map<string, { name: string; count: number }>();
  private readonly startTime = new Date();
  private conditions: V1PodCondition[] = [];
  private lastWrite: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly api: NodeApi,
    readonly pod: V1Pod,
  ) {
    this.path = `/api/v1/namespaces/${pod.metadata!.namespace}/pods/${pod.metadata!.name}`;
    const { initContainers = [], containers } = pod.spec!;
    const waiting = { reason: initContainers.length > 0 ? 'PodInitializing' : 'ContainerCreating' };
    for (const { name, image = '' } of [...initContainers, ...containers]) {
      const fresh = { imageID: '', ready: false, started: false, restartCount: 0, state: { waiting }, lastState: {} };
      this.containers.set(name, { name, image, ...fresh });
    }
  }

  of({ name }: { name: string }): V1ContainerStatus {
    return this.containers.get(name)!;
  }

  /** Writes land in the order in which they were asked for. */
  publish(): Promise<unknown> {
    const { initContainers = [], containers } = this.pod.spec!;
    const started = (each: V1Container): boolean => !this.of(each).state!.waiting || !!this.of(each).containerID;
    const status = structuredClone({
      phase: this.ended ?? (containers.every(started) ? 'Running' : 'Pending'),
      startTime: this.startTime,
      hostIP: nodeAddress,
      ...(this.podIP && { podIP: this.podIP, podIPs: [{ ip: this.podIP }] }),
      conditions: this.updateConditions(),
      initContainerStatuses: initContainers.map((each) => this.of(each)),
      containerStatuses: containers.map((each) => this.of(each)),
    });
    const body = { metadata: { uid: this.pod.metadata!.uid }, status };
    const write = (): Promise<unknown> => this.api.send('PATCH', `${this.path}/status`, body);
    return (this.lastWrite = this.lastWrite.then(write, write));
  }

  /** A repeated event raises the count of the first. */
  async event(type: 'Normal' | 'Warning', reason: string, message: string, container?: V1Container): Promise<void> {
    const { name, namespace, uid } = this.pod.metadata!;
    const list = container && this.pod.spec!.containers.includes(container) ? 'containers' : 'initContainers';
    const fieldPath = container && `spec.${list}{${container.name}}`;
    const [key, path, now] = [`${fieldPath} ${message}`, `/api/v1/namespaces/${namespace}/events`, new Date()];
    const earlier = this.events.get(key);
    if (earlier) {
      await this.api.send('PATCH', `${path}/${earlier.name}`, { count: ++earlier.count, lastTimestamp: now });
      return;
    }
    const metadata = { name: `${name}.${randomBytes(8).toString('hex')}` };
    this.events.set(key, { ...metadata, count: 1 });
    await this.api.send('POST', path, {
      metadata,
      involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid, fieldPath },
      source: { component: 'kubelet', host: nodeName },
      reportingComponent: 'kubelet',
      reportingInstance: nodeName,
      ...{ type, reason, message, count: 1, firstTimestamp: now, lastTimestamp: now },
    });
  }

  private updateConditions(): object[] {
    const { initContainers = [], containers } = this.pod.spec!;
    const incomplete = initContainers.filter((each) => !this.of(each)[isSidecar(each) ? 'started' : 'ready']);
    const unready = [...initContainers.filter(isSidecar), ...containers].filter((each) => !this.of(each).ready);
    const unless = (left: V1Container[], reason: string, state: string): Omit<V1PodCondition, 'type'> => {
      const message = `containers with ${state} status: [${left.map(({ name }) => name).join(' ')}]`;
      return left.length === 0 ? { status: 'True' } : { status: 'False', reason, message };
    };
    const ready = this.ended
      ? { status: 'False', reason: this.ended === 'Failed' ? 'PodFailed' : 'PodCompleted' }
      : unless(unready, 'ContainersNotReady', 'unready');
    const initialized = containers.some((each) => this.of(each).containerID);
    this.conditions = [
      { type: 'PodReadyToStartContainers', status: this.podIP && !this.ended ? 'True' : 'False' },
      { type: 'Initialized', ...unless(initialized ? [] : incomplete, 'ContainersNotInitialized', 'incomplete') },
      { type: 'Ready', ...ready },
      { type: 'ContainersReady', ...ready },
    ].map((condition) => {
      const same = this.conditions.find(({ type, status }) => type === condition.type && status === condition.status);
      return { ...condition, lastTransitionTime: same?.lastTransitionTime ?? new Date() };
    });
    // A patch removes a reason only with null.
    return this.conditions.map((condition) => ({ reason: null, message: null, ...condition }));
  }
}
