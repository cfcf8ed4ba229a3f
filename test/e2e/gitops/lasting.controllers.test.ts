import { describe, it } from 'vitest';
import { deployWithArgoCd, isSynced, push, untilApplication } from '../../../lab/gitops/argocd-incidents.js';
import { deployWithFlux, isReady, patchHelmRelease, untilHelmRelease } from '../../../lab/gitops/flux-incidents.js';
import { fluxProgram } from '../../../lab/gitops/flux.js';
import { IMAGE, webChart } from '../../../lab/gitops/site.js';
import { podLab } from '../../support/lab.js';
import { teamWith } from '../../support/runbook-files.js';
import { IMAGE_FIELD, openSite, userAt } from './support.js';

const step = {
  action: 'patch',
  with: { object: 'Deployment/web', field: IMAGE_FIELD, value: `${IMAGE}:1.0.1-hotfix` },
};

const controllers = {
  Flux: {
    deploy: (site) => deployWithFlux(site),
    spec: { values: { tag: '1.0.1-hotfix' } },
    redeploy: (site) => controllers.Flux.commit(site, { values: { currency: 'USD' } }),
    async commit(site, spec) {
      await patchHelmRelease(site, { spec });
      await untilHelmRelease(site, isReady);
    },
  },
  'Argo CD': {
    deploy: (site) =>
      deployWithArgoCd(site, {
        source: {
          repoURL: site.git.url,
          path: 'chart',
          targetRevision: 'main',
          helm: { valuesObject: { tag: '1.0.0' } },
        },
      }),
    spec: { source: { helm: { valuesObject: { tag: '1.0.1-hotfix' } } } },
    redeploy: (site) => push(site, webChart('1.0.0', { currency: 'USD' })),
    async commit(site, spec) {
      await site.patch('argocd', `application/${site.names.name}`, { spec });
      await untilApplication(site, isSynced);
    },
  },
};

describe.concurrent.for(Object.entries(controllers))('under %s', ([tool, { deploy, spec, redeploy, commit }]) => {
  it.skipIf(tool === 'Flux' && !fluxProgram('helm'))(
    'gives the change to its resource, which ends the debt',
    async ({ expect }) => {
      const { site } = await openSite();
      const user = userAt(podLab, site.names, await teamWith({ hotfix: `steps: ${JSON.stringify([step])}` }));
      const codes = async () => (await user.kedge('explain', user.name)).json.findings.map(({ code }) => code);
      await deploy(site);
      const { json: run } = await user.run('hotfix');
      expect(run.sourceChange.resource.spec).toEqual(spec);
      await expect.poll(codes).toEqual(['live-drift', 'fix-not-in-source']);

      await redeploy(site);
      await expect.poll(user.image).toBe('1.0.0');
      await expect.poll(codes).toEqual(['fix-undone']);

      await commit(site, spec);
      await expect.poll(user.image).toBe('1.0.1-hotfix');
      await expect.poll(codes).toEqual([]);
    },
  );
});
