import { inject, it } from 'vitest';
import { argoCdIncidents } from '../../../lab/gitops/argocd-incidents.js';
import { fluxProgram } from '../../../lab/gitops/flux.js';
import { fluxIncidents } from '../../../lab/gitops/flux-incidents.js';
import { Site } from '../../../lab/gitops/site.js';
import { recordState } from '../../../lab/gitops/states.js';
import { podLab } from '../../support/lab.js';
import { cases } from './cases.js';
import { userAt } from './support.js';

it.concurrent.for(Object.entries({ ...fluxIncidents, ...argoCdIncidents }))(
  '%s',
  async ([incident, stage], { skip, expect }) => {
    skip(incident in fluxIncidents && !fluxProgram('helm'));
    const site = await Site.open(podLab, inject('gitServer'));
    await stage(site);
    if (process.env.KEDGE_RECORD_STATES) await recordState(incident, site);
    await cases[incident]({ ...userAt(podLab, site.names), poll: expect.poll });
  },
);
