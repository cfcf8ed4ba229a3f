import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { helmMajors } from '../../../lab/lab.js';
import { runConfirmed } from '../../support/in-process.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';

const template = `apiVersion: v1
kind: Service
metadata:
  name: web
  {{- with .Values.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: LoadBalancer
  {{- with .Values.ip }}
  loadBalancerIP: {{ . }}   # reserved
  {{- end }}
  ports:
    {{- if .Values.metrics }}
    - {name: metrics, port: 9090}
    {{- end }}
    - name: http
      port: {{ .Values.port | default 80 }}
`;

/** Revision 1 has everything, and revision 2 nothing. */
async function stage(major, env) {
  const [namespace, chart] = await Promise.all([lab.namespace('repair'), lab.chart(template)]);
  const helm = (verb, ...args) => lab.helm(major, [...verb.split(' '), 'app', ...args, '-n', namespace], env);
  const upgrade = (sets) => helm('upgrade --install --reset-values', chart, '--set', sets, '--labels', 'team=web');
  await upgrade('ip=203.0.113.9,metrics=true,annotations.a=first,annotations.b=second');
  await upgrade('port=80');
  return {
    namespace,
    helm,
    upgrade,
    spec: async () => (await lab.get(namespace, 'service/web')).spec,
    restore: (field, ...rest) =>
      runConfirmed(['run', 'restore-field', `${namespace}/app`, 'object=Service/web', `field=${field}`, ...rest]),
    undo: (id) => runConfirmed(['undo', id, '-n', namespace]),
  };
}

describe.concurrent.each(helmMajors)('on Helm %i', (major) => {
  it('restores a value, a map and a list item until the record is as it was, under the ConfigMap driver', async () => {
    const { namespace, helm, restore, spec, upgrade } = await stage(major, { HELM_DRIVER: 'configmap' });
    const [first, before] = [await helm('get manifest', '--revision', '1'), await spec()];
    for (const field of ['spec.loadBalancerIP', 'metadata.annotations', 'spec.ports[name=metrics]'])
      expect((await restore(field)).json.state).toBe('succeeded');
    expect(await helm('get manifest')).toBe(first);
    expect(JSON.parse(await helm('get values', '-o', 'json'))).toEqual({
      ip: '203.0.113.9',
      annotations: { a: 'first', b: 'second' },
      port: 80,
    });
    expect(await spec()).toMatchObject({
      clusterIP: before.clusterIP,
      loadBalancerIP: '203.0.113.9',
      ports: [{ name: 'metrics' }, before.ports[0]],
    });
    const { labels } = (await lab.get(namespace, 'configmap/sh.helm.release.v1.app.v5')).metadata;
    expect(Object.keys(labels)).toEqual(['createdAt', 'modifiedAt', 'name', 'owner', 'status', 'team', 'version']);

    await upgrade('ip=203.0.113.10,annotations.a=changed');
    expect((await spec()).ports.map(({ name }) => name)).toEqual(['http']);
    expect((await kedge(['drift', `${namespace}/app`])).code).toBe(0);
  });

  it('undoes a repair, also from under a later one, but not once the field has changed since that run', async () => {
    const { helm, restore, undo, spec, upgrade } = await stage(major);
    const before = [await helm('get manifest'), await helm('get values'), await spec()];
    const ip = (await restore('spec.loadBalancerIP')).json;
    const port = (await restore('spec.ports[name=metrics]')).json;
    expect((await undo(ip.id)).json).toMatchObject({ state: 'succeeded', undoes: ip.id });
    expect(await helm('get manifest')).toContain('metrics');
    expect((await undo(port.id)).json.state).toBe('succeeded');
    expect([await helm('get manifest'), await helm('get values'), await spec()]).toEqual(before);

    const again = (await restore('spec.loadBalancerIP', 'from=1')).json;
    await upgrade('ip=203.0.113.10');
    expect(await undo(again.id)).toMatchObject({
      code: 1,
      error: expect.stringContaining('has changed since that run'),
    });
  });
});

it.concurrent("keeps a record's unknown keys and large integers, and leaves older manifests alone", async () => {
  const { namespace, restore } = await stage(4);
  const name = (number) => `secret/sh.helm.release.v1.app.v${number}`;
  const read = async (number) =>
    gunzipSync(Buffer.from(atob((await lab.get(namespace, name(number))).data.release), 'base64')).toString();
  const edited = (await read(2)).replace('"config":{', '"future":{"a":1.50},"config":{"id":9007199254740993,');
  await lab.kubectl([
    '-n',
    namespace,
    'patch',
    name(2),
    '-p',
    JSON.stringify({ stringData: { release: gzipSync(edited).toString('base64') } }),
  ]);
  expect((await restore('spec.loadBalancerIP')).json.state).toBe('succeeded');
  expect(await read(3)).toContain('"future":{"a":1.50},"config":{"id":9007199254740993,');
  expect(JSON.parse(await read(2))).toEqual({
    ...JSON.parse(edited),
    info: { ...JSON.parse(edited).info, status: 'superseded' },
  });
  expect(await read(2)).toContain('9007199254740993');
});

it.concurrent('refuses to repair on top of a failed or a pending revision', async () => {
  const { namespace, restore, upgrade } = await stage(3);
  await expect(upgrade('port=99999')).rejects.toThrow('UPGRADE FAILED');
  expect((await restore('spec.loadBalancerIP')).error).toContain('Run finish-upgrade or rollback first');
  await lab.kubectl([
    '-n',
    namespace,
    'label',
    '--overwrite',
    'secret/sh.helm.release.v1.app.v3',
    'status=pending-upgrade',
  ]);
  expect((await restore('spec.loadBalancerIP')).error).toContain('unstick');
  await lab.kubectl(['-n', namespace, 'delete', 'service/web']);
  expect((await kedge(['drift', `${namespace}/app`])).stdout).toMatch(/not in the cluster\.\n.*\n$/);
  expect((await kedge(['run', 'reapply', `${namespace}/app`, 'object=Service/web', '--yes'])).stderr).toContain(
    'unstick',
  );
});
