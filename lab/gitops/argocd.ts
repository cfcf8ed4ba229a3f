import { mkdir } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { type Crd, installCrds } from '../incidents/crds.js';
import { objectYaml } from '../incidents/objects.js';
import { applyAs } from '../incidents/staging.js';
import type { Lab } from '../lab.js';
import { freePort, startDaemon, waitFor } from '../processes.js';
import { tools, toolsFolder } from '../tools.js';
import { startValkey } from '../valkey.js';

export const ARGOCD_NAMESPACE = 'argocd';
export const ARGOCD_API = 'argoproj.io/v1alpha1';

/** They take any field. As in Argo CD's own, an Application has no status subresource. */
export function installArgoCdCrds(lab: Lab): Promise<void> {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const crds = ['Application', 'AppProject', 'ApplicationSet'].map((kind): Crd => {
    const plural = `${kind.toLowerCase()}s`;
    const subresources = kind === 'ApplicationSet' ? { status: {} } : undefined;
    const versions = [{ name: 'v1alpha1', served: true, storage: true, schema, subresources }];
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.argoproj.io` },
      spec: { group: 'argoproj.io', scope: 'Namespaced', names: { kind, plural }, versions },
    };
  });
  return installCrds(lab, crds);
}

/** Argo CD's application controller, ApplicationSet controller and repo server. */
export async function startArgoCd(lab: Lab): Promise<{ stop(): Promise<void> }[]> {
  // Its metrics listen on every address, and no flag stops that.
  if (Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ internal }) => !internal)))
    throw new Error('Argo CD runs only in a network namespace that has loopback alone. Use scripts/test --real.');
  await Promise.all([installArgoCdCrds(lab), lab.createNamespace(ARGOCD_NAMESPACE)]);
  const labels = { 'app.kubernetes.io/part-of': 'argocd' };
  const anywhere = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] };
  await applyAs(lab, 'lab', ARGOCD_NAMESPACE, [
    objectYaml('v1', 'ConfigMap', { name: 'argocd-cm', labels }, {}),
    objectYaml('v1', 'Secret', { name: 'argocd-secret', labels }, { stringData: { 'server.secretkey': 'lab' } }),
    objectYaml(ARGOCD_API, 'AppProject', { name: 'default' }, { spec: anywhere }),
  ]);

  const folder = join(lab.plane.folder, 'argocd');
  await mkdir(folder);
  const env = {
    ...lab.env,
    PATH: `${toolsFolder}:${process.env.PATH}`,
    HOME: folder,
    TMPDIR: folder,
    // With this, the destination https://kubernetes.default.svc means $KUBECONFIG.
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_ASK_PASS_SOCK: join(folder, 'ask.sock'),
    ARGOCD_TLS_DATA_PATH: folder,
    ARGOCD_SSH_DATA_PATH: folder,
    ARGOCD_PLUGINSOCKFILEPATH: folder,
  };
  const start = (component: string, flags: string[]): ReturnType<typeof startDaemon> =>
    startDaemon(tools.argocd, flags, join(lab.plane.folder, `argocd-${component}.log`), {
      ...env,
      ARGOCD_BINARY_NAME: `argocd-${component}`,
    });
  const valkey = await startValkey();
  const redis = `--redis=${new URL(valkey.url).host}`;
  const [port, health] = await Promise.all([freePort(), freePort()]);
  const listens = ['--address=127.0.0.1', `--port=${port}`, '--metrics-address=127.0.0.1', `--metrics-port=${health}`];
  const repoServer = start('repo-server', [...listens, redis, '--disable-tls']);
  await waitFor("Argo CD's repo server", () => fetch(`http://127.0.0.1:${health}/healthz`).catch(() => false));
  const common = [`--namespace=${ARGOCD_NAMESPACE}`, '--repo-server-plaintext'];
  return [
    start('application-controller', [...common, redis, `--repo-server=127.0.0.1:${port}`]),
    start('applicationset-controller', [
      ...common,
      `--argocd-repo-server=127.0.0.1:${port}`,
      '--metrics-addr=0',
      '--probe-addr=0',
      `--webhook-addr=127.0.0.1:${await freePort()}`,
    ]),
    repoServer,
    valkey,
  ];
}
