import { runbookText } from '../../support/files.js';
import { deployArgs } from '../../analysis/drift/support.js';
import { podLab } from '../../support/lab.js';
import { terminalUser } from '../../support/terminal-user.js';

export function workload(kind, image, spec = {}, container = {}) {
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image, ...container }] } };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name: 'web' },
    spec: { replicas: 1, selector: { matchLabels: labels }, template, ...spec },
  };
}

/** Release `app` where pods run, and someone at a terminal whose team has these runbooks. */
export async function releaseWithPods(bodies = {}) {
  const files = Object.entries(bodies).map(([name, body]) => [`${name}.yaml`, runbookText(name, body)]);
  const [namespace, folder] = await Promise.all([podLab.namespace('wait'), podLab.folder(Object.fromEntries(files))]);
  const user = terminalUser({ kubeconfig: podLab.plane.kubeconfig, runbookFolders: [folder] });
  const release = `${namespace}/app`;
  const kubectl = (...args) => podLab.kubectl(['-n', namespace, ...args]);
  return {
    namespace,
    release,
    user,
    kubectl,
    async deploy(...objects) {
      const chart = await podLab.chart(objects.map((object) => JSON.stringify(object)).join('\n---\n'));
      await podLab.helm(4, deployArgs(namespace, chart));
    },
    rolledOut: (object = 'deployment/web') => kubectl('rollout', 'status', object),
    image: (object = 'deployment/web') =>
      kubectl('get', object, '-o=jsonpath={.spec.template.spec.containers[0].image}'),
    statuses: async () =>
      (await kubectl('get', 'secrets', '-l', 'owner=helm', '-o=jsonpath={.items[*].metadata.labels.status}')).split(
        ' ',
      ),
    run: (runbook, ...inputs) => user.command('run', runbook, release, ...inputs, '--yes'),
  };
}
