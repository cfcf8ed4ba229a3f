import { afterAll, beforeAll, expect, it } from 'vitest';
import { buildConfig } from '../../lab/builders/observation.js';
import { startControlPlane } from '../../lab/control-plane.js';
import { uniqueNames } from '../../lab/gitops/site.js';
import { prepareForStates, restoreState } from '../../lab/gitops/states.js';
import { helmMajors } from '../../lab/lab.js';
import { PodLab } from '../../lab/pod-lab.js';
import { waitFor } from '../../lab/processes.js';
import { loadFleet } from '../../src/platform/clusters/fleet.js';
import { callCommand } from '../support/in-process.js';

const template = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "web:{{ .Values.tag }}"}]
`;

// A control plane of its own, since it needs the CRDs of Flux and Argo CD.
let plane, lab;
beforeAll(async () => {
  lab = new PodLab((plane = await startControlPlane({ pods: true })));
  await prepareForStates(lab);
});
afterAll(() => plane.stop());

async function timeline(...words) {
  const config = buildConfig();
  const { json } = await callCommand(['timeline', ...words], {
    config,
    fleet: () => loadFleet(config, { env: lab.env }),
  });
  return { ...json, titles: (type) => json.events.filter((each) => each.type === type).map(({ title }) => title) };
}

it.each(helmMajors)('tells a failed upgrade of Helm %i, its rollback, and the pods that are gone', async (major) => {
  const [namespace, chart] = await Promise.all([lab.namespace('timeline'), lab.chart(template)]);
  const helm = (...args) => lab.tryHelm(major, [...args, '-n', namespace]);
  await helm('install', 'web', chart, '--set=tag=1', '--wait');
  await helm('upgrade', 'web', chart, '--set=tag=2', '--wait');
  await helm('upgrade', 'web', chart, '--set=tag=missing', '--wait', '--timeout=4s');
  await helm('rollback', 'web', '2', '--wait', '--history-max=3');
  await waitFor('the failing pod to go', async () => !JSON.stringify(await lab.pods(namespace)).includes('missing'));
  await lab.kubectl(['-n', namespace, 'rollout', 'restart', 'deployment/web']);
  await lab.kubectl(['-n', namespace, 'scale', 'deployment/web', '--replicas', major === 3 ? '0' : '3']);

  const found = await timeline(`${namespace}/web`);
  expect(found.titles('revision')).toEqual([
    'Upgrade succeeded (revision 2)',
    'Upgrade failed (revision 3)',
    'Rollback to revision 2 succeeded (revision 4)',
  ]);
  expect(found.titles('warning')).toEqual([expect.stringMatching(/^Warning Failed on Pod\/web-.* of Deployment\/web/)]);
  expect(found.titles('edit')).toEqual(['Deployment/web restarted with kubectl-rollout']);
  expect(found.undated).toMatchObject([{ summary: expect.stringMatching(/scaled .* is now [03], deployed as 2/) }]);
  expect(found.notes).toContainEqual(expect.stringContaining('no longer stores revision 1 '));

  await helm('uninstall', 'web', '--keep-history');
  expect((await timeline('-n', namespace)).titles('revision').slice(-2)).toEqual([
    'Deploy began, and its result has been overwritten (revision 4)',
    'The release was uninstalled',
  ]);
});

it.each([
  ['flux-rolled-back', /^Rollback to revision \d by Flux succeeded/],
  ['flux-render-failed', /HelmRelease.*InstallFailed/],
  ['argocd-sync-failed', /^Argo CD failed to sync/],
  ['argocd-drifted', /^Deployment\/web edited with kubectl-set/],
])('tells what a real controller left of %s, by name and across the cluster', async (incident, title) => {
  const names = uniqueNames();
  await Promise.all([names.namespace, names.fluxNamespace].map((name) => lab.createNamespace(name)));
  await restoreState(lab, incident, names);
  for (const place of [[`${names.namespace}/${names.name}`], ['-A']]) {
    const { events, unchecked } = await timeline(...place);
    const own = events.filter(({ release }) => release?.endsWith(names.name));
    expect(own.map((event) => event.title)).toContainEqual(expect.stringMatching(title));
    expect(unchecked).toEqual([]);
  }
});
