import { expect } from 'vitest';
import { installCrds } from '../../../lab/incidents/crds.js';
import { runbookText } from '../../support/files.js';
import { podLab } from '../../support/lab.js';
import { terminalUser } from '../../support/terminal-user.js';

export const user = terminalUser({ kubeconfig: podLab.plane.kubeconfig });

/** Release `app` in a new namespace of the lab with pods. */
export async function newRelease(major) {
  const namespace = await podLab.namespace('fix');
  const helm = (...args) => podLab.tryHelm(major, [...args, '-n', namespace]);
  const chartOf = (objects, files = {}) =>
    podLab.folder({
      'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
      'templates/all.yaml': objects.map((object) => JSON.stringify(object)).join('\n---\n'),
      ...files,
    });
  const tryDeploy = async (objects, flags = [], files = {}) =>
    helm('upgrade', '--install', 'app', await chartOf(objects, files), '--disable-openapi-validation', ...flags);
  return {
    namespace,
    address: `${namespace}/app`,
    helm,
    chartOf,
    kubectl: (...args) => podLab.kubectl(['-n', namespace, ...args]),
    get: (object) => podLab.get(namespace, object),
    pods: () => podLab.pods(namespace),
    /** Helm waits only until a new CRD is established, and a busy server may list its kind later than that. */
    async installCrds(files) {
      const crds = Object.values(files).map((text) => JSON.parse(text));
      await installCrds(podLab, crds);
    },
    async deploy(...args) {
      const { code, stderr } = await tryDeploy(...args);
      expect(code, stderr).toBe(0);
    },
    failDeploy: async (...args) => expect(await tryDeploy(...args)).toMatchObject({ code: 1 }),
  };
}

export function workload(kind, labels, spec = {}, container = {}) {
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name: 'web' },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1', ...container }] } },
      ...spec,
    },
  };
}

export function job(image, annotations) {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image }] } };
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'seed', annotations },
    spec: { backoffLimit: 0, template },
  };
}

export const uidsOf = (objects) => objects.map(({ metadata }) => metadata.uid).sort();
export const titlesOf = ({ plan }) => plan.steps.map(({ title }) => title.replace(/web-[\w-]+/, 'web-*'));

/** Its schedule is so rare that no test meets a run. */
export function cronJob(name, image, metadata = {}, spec = {}) {
  const jobTemplate = { metadata, spec: job(image).spec };
  return {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name },
    spec: { schedule: '0 0 29 2 *', jobTemplate, ...spec },
  };
}

/** Someone whose team has runbooks with these bodies, by name. */
export async function teamMember(bodies) {
  const files = Object.entries(bodies).map(([name, body]) => [`${name}.yaml`, runbookText(name, body)]);
  return terminalUser({
    kubeconfig: podLab.plane.kubeconfig,
    runbookFolders: [await podLab.folder(Object.fromEntries(files))],
  });
}
