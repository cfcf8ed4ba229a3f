import { afterAll, beforeAll, it } from 'vitest';
import { startControlPlane } from '../../../lab/control-plane.js';
import { uniqueNames } from '../../../lab/gitops/site.js';
import { prepareForStates, restoreState } from '../../../lab/gitops/states.js';
import { PodLab } from '../../../lab/pod-lab.js';
import { waitFor } from '../../../lab/processes.js';
import { userAt } from '../../e2e/gitops/support.js';
import { inspect } from './support.js';

// A control plane of its own, since an Application shows in every scan of its cluster.
let plane, lab;
beforeAll(async () => {
  lab = new PodLab((plane = await startControlPlane({ pods: true })));
  await prepareForStates(lab);
});
afterAll(() => plane.stop());

it.concurrent.for(['argocd-drifted', 'flux-hotfix'])(
  'inspects a release in the state %s, and reaches its pod',
  async (state, { expect }) => {
    const names = uniqueNames();
    await Promise.all([names.namespace, names.fluxNamespace].map((name) => lab.createNamespace(name)));
    await restoreState(lab, state, names);
    const user = userAt(lab, names);
    await user.kubectl('rollout', 'status', 'deployment/web');
    const { metadata } = await waitFor('a pod', async () =>
      (await lab.pods(names.namespace)).find(({ metadata }) => !metadata.deletionTimestamp),
    );
    const look = (name) => inspect(plane.kubeconfig, names.name, name);
    expect(await look('pods')).toContain(metadata.name);
    expect(await look('events')).toContain('Started container app');
    expect(await look('logs')).toContain('starting app');
    expect(await look('findings')).toContain('live-drift');
    const { json } = await user.run('delete-pod', `object=Pod/${metadata.name}`);
    expect(json.result.message).toContain('Kedge checked the pods of Deployment/web.');
  },
);
