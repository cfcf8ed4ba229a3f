import { it } from 'vitest';
import { argoCdIncidents } from '../../../lab/gitops/argocd-incidents.js';
import { fluxProgram } from '../../../lab/gitops/flux.js';
import { fluxIncidents } from '../../../lab/gitops/flux-incidents.js';
import { recordState } from '../../../lab/gitops/states.js';
import { cases } from './cases.js';
import { openSite } from './support.js';

it.concurrent.for(Object.entries({ ...fluxIncidents, ...argoCdIncidents }))(
  '%s',
  async ([incident, stage], { skip, expect }) => {
    skip(incident in fluxIncidents && !fluxProgram('helm'));
    const { site, user } = await openSite();
    await stage(site);
    if (process.env.KEDGE_RECORD_STATES) await recordState(incident, site);
    await cases[incident]({ ...user, poll: expect.poll });
  },
);
