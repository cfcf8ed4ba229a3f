import type { V1Pod } from '@kubernetes/client-node';
import { writeFiles } from './files.js';
import { logFolder } from './kubelet/logs.js';
import { Lab } from './lab.js';
import { waitFor } from './processes.js';

/** A lab whose control plane was started with `pods`. */
export class PodLab extends Lab {
  /** Waits for the default ServiceAccount, without which pods are refused. */
  override async createNamespace(name: string): Promise<void> {
    await super.createNamespace(name);
    await waitFor('the default ServiceAccount', () => this.kubectl(['-n', name, 'get', 'serviceaccounts', '-o=name']));
  }

  async pods(namespace: string): Promise<V1Pod[]> {
    return (await this.get<{ items: V1Pod[] }>(namespace, 'pods')).items;
  }

  /** Waits for a pod with a container that is held up for this reason, such as `CrashLoopBackOff`. */
  podWaiting(namespace: string, reason: string): Promise<V1Pod> {
    const waits = ({ status }: V1Pod): boolean =>
      [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].some(
        ({ state }) => state?.waiting?.reason === reason,
      );
    return waitFor(`a pod in ${reason}`, async () => (await this.pods(namespace)).find(waits));
  }

  /** Sets the log of every pod, present or future, whose name starts with `podPrefix`. */
  async setLog(namespace: string, podPrefix: string, text: string): Promise<void> {
    await writeFiles(logFolder(this.plane.folder, namespace), { [podPrefix]: text });
  }
}
