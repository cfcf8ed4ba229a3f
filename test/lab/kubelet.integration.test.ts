import { describe, it } from 'vitest';
import { podLab } from '../support/lab.js';

const container = (image, more = {}) => ({ name: 'app', image, ...more });
const pod = (name, spec) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name, labels: { app: name } }, spec });

async function stage(...items) {
  const namespace = await podLab.namespace('kubelet');
  const kubectl = (...args) => podLab.kubectl(['-n', namespace, ...args]);
  await podLab.kubectl(['-n', namespace, 'create', '-f-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const table = async () =>
    (await kubectl('get', 'pods', '--no-headers'))
      .split('\n')
      .flatMap((row) => (row ? row.split(/ +/, 3).join(' ') : []));
  return { namespace, kubectl, table };
}

describe.concurrent('the played kubelet', () => {
  it('gives each pod the status that its tag asks for, and serves its log', async ({ expect }) => {
    const { namespace, kubectl, table } = await stage(
      pod('a', { initContainers: [container('web:1', { name: 'init' })], containers: [container('web:1')] }),
      pod('b', { containers: [container('web:2-crash-3')] }),
      pod('c', { containers: [container('web:missing')] }),
      pod('d', { containers: [container('web:unready')] }),
      pod('e', { initContainers: [container('web:crash', { name: 'init' })], containers: [container('web:1')] }),
      pod('f', { restartPolicy: 'Never', containers: [container('web:oom')] }),
      pod('g', { restartPolicy: 'Never', containers: [container('web:1')] }),
    );
    await podLab.setLog(namespace, 'b', 'one\ntwo\n');
    await expect
      .poll(table)
      .toEqual([
        'a 1/1 Running',
        'b 0/1 CrashLoopBackOff',
        'c 0/1 ImagePullBackOff',
        'd 0/1 Running',
        'e 0/1 Init:CrashLoopBackOff',
        'f 0/1 OOMKilled',
        'g 0/1 Completed',
      ]);
    expect(await kubectl('logs', 'b', '--previous', '--tail=1')).toBe('two\n');
    await expect(kubectl('logs', 'c')).rejects.toThrow('waiting to start: trying and failing to pull image');
    await kubectl('delete', 'pods', '--all');
  });

  it('holds a pod until its claim, its Secret and its key exist', async ({ expect }) => {
    const env = [{ name: 'MODE', valueFrom: { configMapKeyRef: { name: 'settings', key: 'mode' } } }];
    const volumes = [
      { name: 'tls', secret: { secretName: 'tls' } },
      { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
    ];
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const { kubectl, table } = await stage(
      { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } },
      pod('a', {
        volumes,
        containers: [container('web:1', { env, volumeMounts: [{ name: 'tls', mountPath: '/t' }] })],
      }),
    );
    await expect.poll(() => kubectl('get', 'events')).toContain('for volume "tls" : secret "tls" not found');
    await kubectl('create', 'secret', 'generic', 'tls');
    await expect.poll(table).toEqual(['a 0/1 CreateContainerConfigError']);
    await kubectl('patch', 'configmap/settings', '-p', '{"data":{"mode":"fast"}}');
    await expect.poll(table).toEqual(['a 1/1 Running']);
    await kubectl('patch', 'pvc/data', '-p', '{"spec":{"resources":{"requests":{"storage":"2Gi"}}}}');
    await expect.poll(() => kubectl('get', 'pvc/data', '-o=jsonpath={.status.capacity.storage}')).toBe('2Gi');
  });
});
