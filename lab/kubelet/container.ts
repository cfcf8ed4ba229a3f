import { createHash, randomBytes } from 'node:crypto';
import type { V1Container, V1ContainerStatus, V1Probe } from '@kubernetes/client-node';
import { type Behavior, behaviorOf, fullImageName, imageNameError, pullError } from './behavior.js';
import { logText } from './logs.js';
import type { PodWorker } from './pod-worker.js';
import { envError } from './references.js';

/** A real kubelet takes half a minute over the first restarts. Later ones keep its pace. */
const quickRestarts = 3;

/** One container's life, from the pull to its last exit. */
export class PlayedContainer {
  readonly behavior: Behavior;
  private readonly status: V1ContainerStatus;

  constructor(
    private readonly worker: PodWorker,
    readonly spec: V1Container,
    /** A service runs until it is stopped; a task exits by itself. */
    private readonly role: 'service' | 'task',
  ) {
    this.behavior = behaviorOf(spec);
    this.status = worker.status.of(spec);
  }

  /** Resolves once a service is running, or a task has ended for good. False if it failed. */
  async run(): Promise<boolean> {
    await this.pull();
    await this.worker.waitForConfig(
      () => envError(this.worker.api, this.worker.pod.metadata!.namespace!, this.spec),
      async (message) => {
        await this.event('Warning', 'Failed', `Error: ${message}`);
        await this.wait('CreateContainerConfigError', message);
      },
    );
    for (;;) {
      await this.start();
      const exit = await this.work();
      if (!exit) return true;
      this.terminate(...exit);
      if (exit[0] === 0 && this.role === 'task') return true;
      if (this.role === 'task' && this.worker.pod.spec!.restartPolicy === 'Never') return false;
      await this.backOff();
    }
  }

  terminate(exitCode: number, reason: string = exitCode === 0 ? 'Completed' : 'Error'): void {
    const { containerID, state } = this.status;
    if (!state?.running) return;
    const quotesLog = exitCode !== 0 && this.spec.terminationMessagePolicy === 'FallbackToLogsOnError';
    const message = quotesLog ? logText(this.worker.folder, this.worker.pod, this.spec).slice(-2048) : undefined;
    const terminated = { exitCode, reason, message, containerID, ...state.running, finishedAt: new Date() };
    const ready = exitCode === 0 && this.role === 'task' && !this.worker.pod.spec!.containers.includes(this.spec);
    Object.assign(this.status, { state: { terminated }, started: false, ready });
  }

  private async pull(): Promise<void> {
    const { image = '' } = this.spec;
    const invalid = imageNameError(image);
    while (invalid) {
      await this.event('Warning', 'InspectFailed', invalid);
      await this.event('Warning', 'Failed', 'Error: InvalidImageName');
      await this.wait('InvalidImageName', invalid);
      await this.worker.sleep(300);
    }
    const error = pullError(this.behavior, image);
    if (!error && this.behavior.slow === undefined) return;
    await this.event('Normal', 'Pulling', `Pulling image "${image}"`);
    await this.worker.status.publish();
    await this.worker.sleep(this.behavior.slow ?? 0);
    if (!error) return;
    await this.event('Warning', 'Failed', `Failed to pull image "${image}": ${error}`);
    await this.event('Warning', 'Failed', 'Error: ErrImagePull');
    await this.wait('ErrImagePull', error);
    for (;;) {
      await this.event('Normal', 'BackOff', `Back-off pulling image "${image}"`);
      await this.event('Warning', 'Failed', 'Error: ImagePullBackOff');
      await this.wait('ImagePullBackOff', `Back-off pulling image "${image}": ErrImagePull: ${error}`);
      await this.worker.sleep(300);
    }
  }

  private async start(): Promise<void> {
    const image = fullImageName(this.spec.image!);
    if (this.status.containerID) this.status.restartCount++;
    Object.assign(this.status, {
      image,
      imageID: `${image.replace(/[:@][^/]*$/, '')}@sha256:${createHash('sha256').update(image).digest('hex')}`,
      containerID: `containerd://${randomBytes(32).toString('hex')}`,
      state: { running: { startedAt: new Date() } },
      started: true,
    });
    await this.event('Normal', 'Started', `Started container ${this.spec.name}`);
  }

  /** The exit code and its reason, or nothing from a service that stays up. */
  private async work(): Promise<[code: number, reason?: string] | undefined> {
    const { crash, oom, unhealthy, unready, busy } = this.behavior;
    if (busy) {
      this.status.ready = this.role === 'task' && this.worker.pod.spec!.containers.includes(this.spec);
      await this.worker.status.publish();
      await this.worker.sleep(busy);
    }
    if (crash !== undefined) return [crash];
    if (oom !== undefined) return [137, 'OOMKilled'];
    if (unhealthy !== undefined) {
      await this.event('Warning', 'Unhealthy', `Liveness probe failed: ${this.probeError(this.spec.livenessProbe)}`);
      await this.event('Normal', 'Killing', `Container ${this.spec.name} failed liveness probe, will be restarted`);
      return [137];
    }
    if (this.role === 'task') return [0];
    if (unready) await this.failProbes(unready);
    this.status.ready = true;
    return undefined;
  }

  private async failProbes(seconds: number): Promise<void> {
    const { startupProbe, readinessProbe } = this.spec;
    const message = `${startupProbe ? 'Startup' : 'Readiness'} probe failed: ${this.probeError(startupProbe ?? readinessProbe)}`;
    this.status.started = !startupProbe;
    for (let failures = 1, left = seconds; left > 0; failures++) {
      await this.event('Warning', 'Unhealthy', message);
      if (failures < 3) continue;
      if (failures === 3) await this.worker.status.publish();
      const pause = Math.min(left, 10 * (failures - 2));
      await this.worker.sleep(pause);
      left -= pause;
    }
    this.status.started = true;
  }

  private probeError(probe: V1Probe | undefined): string {
    if (!probe?.tcpSocket) return 'HTTP probe failed with statuscode: 503';
    const { port } = probe.tcpSocket;
    const number = this.spec.ports?.find(({ name }) => name === port)?.containerPort ?? port;
    return `dial tcp ${this.worker.status.podIP}:${number}: connect: connection refused`;
  }

  private async backOff(): Promise<void> {
    const { name, namespace, uid } = this.worker.pod.metadata!;
    const pod = `${name}_${namespace}(${uid})`;
    const seconds = Math.min(10 * 2 ** Math.max(this.status.restartCount - 1, 0), 300);
    const pause = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60}s`;
    this.status.lastState = this.status.state;
    await this.event('Warning', 'BackOff', `Back-off restarting failed container ${this.spec.name} in pod ${pod}`);
    if (this.status.restartCount < quickRestarts) return;
    await this.wait('CrashLoopBackOff', `back-off ${pause} restarting failed container=${this.spec.name} pod=${pod}`);
    await this.worker.sleep(seconds);
  }

  private wait(reason: string, message: string): Promise<unknown> {
    this.status.state = { waiting: { reason, message } };
    return this.worker.status.publish();
  }

  private async event(type: 'Normal' | 'Warning', reason: string, message: string): Promise<void> {
    await this.worker.status.event(type, reason, message, this.spec);
    this.worker.signal.throwIfAborted();
  }
}
