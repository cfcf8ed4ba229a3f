import type { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import type { NodeApi } from './api.js';
import { PlayedContainer } from './container.js';
import { isSidecar, PodStatus } from './pod-status.js';
import { mountError } from './references.js';

/** Takes one pod from its volumes to its deletion. */
export class PodWorker {
  readonly status: PodStatus;
  private readonly stopper = new AbortController();
  readonly signal = this.stopper.signal;
  private readonly init: PlayedContainer[];
  private readonly main: PlayedContainer[];

  constructor(
    readonly api: NodeApi,
    readonly pod: V1Pod,
    readonly folder: string,
    /** Emits `in NAMESPACE` when a Secret or ConfigMap changes there. */
    private readonly configChanges: EventEmitter,
  ) {
    this.status = new PodStatus(api, pod);
    const { initContainers = [], containers, restartPolicy } = pod.spec!;
    this.init = initContainers.map((each) => new PlayedContainer(this, each, isSidecar(each) ? 'service' : 'task'));
    this.main = containers.map(
      (each) => new PlayedContainer(this, each, restartPolicy === 'Always' ? 'service' : 'task'),
    );
  }

  async run(podIP: string): Promise<void> {
    await this.waitForConfig(
      () => mountError(this.api, this.pod),
      async (message) => {
        await this.status.event('Warning', 'FailedMount', message);
        await this.status.publish();
      },
    );
    this.status.podIP = podIP;
    for (const container of this.init) if (!(await container.run())) return this.end('Failed');
    let left = this.main.length;
    const results = await Promise.all(
      this.main.map(async (container) => {
        const succeeded = await container.run();
        if (--left > 0) await this.status.publish();
        return succeeded;
      }),
    );
    this.signal.throwIfAborted();
    if (this.pod.spec!.restartPolicy === 'Always') await this.status.publish();
    else await this.end(results.every(Boolean) ? 'Succeeded' : 'Failed');
  }

  /** Stops the containers within the grace period, then removes the pod. */
  async terminate(graceSeconds: number): Promise<void> {
    if (this.signal.aborted) return;
    this.stop();
    const running = [...this.init, ...this.main].filter(({ spec }) => this.status.of(spec).state?.running);
    for (const { spec } of running)
      await this.status.event('Normal', 'Killing', `Stopping container ${spec.name}`, spec);
    const linger = Math.max(0, ...running.map(({ behavior }) => behavior.linger ?? 0));
    await sleep(Math.min(linger, graceSeconds) * 1000, undefined, { ref: false });
    const interrupted = this.pod.spec!.restartPolicy === 'Always' ? 0 : 143;
    for (const container of running) container.terminate(linger > graceSeconds ? 137 : interrupted);
    const clean = this.main.every(({ spec }) => this.status.of(spec).state?.terminated?.exitCode === 0);
    await this.end(clean ? 'Succeeded' : 'Failed');
    const preconditions = { uid: this.pod.metadata!.uid };
    await this.api.send('DELETE', this.status.path, { gracePeriodSeconds: 0, preconditions });
  }

  stop(): void {
    this.stopper.abort();
  }

  sleep(seconds: number): Promise<void> {
    return sleep(seconds * 1000, undefined, { signal: this.signal, ref: false });
  }

  /** Reports `problem` until a change to a Secret or ConfigMap solves it. */
  async waitForConfig(
    problem: () => Promise<string | undefined>,
    report: (message: string) => Promise<void>,
  ): Promise<void> {
    const topic = `in ${this.pod.metadata!.namespace}`;
    for (;;) {
      let wake = (): void => {};
      const changed = new Promise<void>((resolve) => this.configChanges.once(topic, (wake = resolve)));
      try {
        const message = await problem();
        this.signal.throwIfAborted();
        if (!message) return;
        await report(message);
        await Promise.race([changed, this.sleep(120)]);
      } finally {
        this.configChanges.off(topic, wake);
      }
    }
  }

  private async end(phase: 'Succeeded' | 'Failed'): Promise<void> {
    for (const sidecar of this.init) sidecar.terminate(0);
    this.status.ended ??= phase;
    await this.status.publish();
  }
}
