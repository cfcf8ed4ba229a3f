import { delimiter, join } from 'node:path';
import { expect, it } from 'vitest';
import { ApiClient } from '../../../src/platform/kube/api-client.js';
import { loadContext } from '../../../src/platform/kube/kubeconfig.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { whoIs } from './support.js';

const { server, certificateAuthority, token } = lab.plane;
const contexts = [{ name: 'prod', context: { cluster: 'prod', user: 'me', namespace: 'shop' } }];
const clusters = [{ name: 'prod', cluster: { server, 'certificate-authority': certificateAuthority } }];

it('merges the files of KUBECONFIG: the first to define a name wins, and paths are relative to it', async () => {
  const folder = await lab.folder({
    empty: '',
    current: '\ufeffcurrent-context: prod\r\nusers: null\r\n',
    'team/users': JSON.stringify({ users: [{ name: 'me', user: { tokenFile: 'token' } }] }),
    'team/token': token,
    rest: JSON.stringify({ 'current-context': 'other', contexts, clusters, users: [{ name: 'me', user: {} }] }),
  });
  const KUBECONFIG = ['missing', 'empty', 'current', 'team/users', 'rest']
    .map((name) => join(folder, name) + delimiter)
    .join('');
  const context = await loadContext({ env: { KUBECONFIG } });
  expect(context).toMatchObject({ name: 'prod', namespace: 'shop' });
  expect(await whoIs(new ApiClient(context, 60_000))).toBe('admin');
});

it.each([
  [{ contexts }, undefined, 'sets no current context'],
  [{ contexts }, 'prd', 'has no context "prd"'],
  [{ contexts }, 'prod', 'names cluster "prod", which has no server'],
  [{ contexts, clusters }, 'prod', 'has no user "me"'],
  [{ contexts, clusters: [{ name: 'prod', cluster: { server, 'proxy-url': 'localhost:1' } }] }, 'prod', 'proxy-url'],
])('names what is wrong with an incomplete kubeconfig (%#)', async (content, wanted, message) => {
  const path = join(await lab.folder({ config: JSON.stringify(content) }), 'config');
  await expect(loadContext({ path, env: {} }, wanted)).rejects.toThrow(message);
});

it("does not fall back on the pod's own cluster when KUBECONFIG names a missing file", async () => {
  const folder = await lab.folder({ token });
  const env = { KUBECONFIG: join(folder, 'unmounted'), KUBERNETES_SERVICE_HOST: '127.0.0.1' };
  await expect(loadContext({ env, serviceAccountFolder: folder })).rejects.toThrow('There is no kubeconfig at');
});

it('says that there is no kubeconfig, and tries no default address', async () => {
  const HOME = await lab.folder({});
  expect(await kedge(['releases'], { env: { HOME, KUBECONFIG: '', KUBERNETES_SERVICE_HOST: '' } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`There is no kubeconfig at ${HOME}/.kube/config.\nSet KUBECONFIG`),
  });
});
