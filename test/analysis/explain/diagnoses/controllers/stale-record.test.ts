import { buildScope } from '../../../../../lab/builders/observation.js';
import { observeState } from '../../../../../lab/builders/recorded-state.js';
import { staleRecord } from '../../../../../src/analysis/explain/diagnoses/controllers/stale-record.js';
import { hasTakenOver } from '../../../../../src/sources/helm/deployer.js';
import { itIsQuietAbout, itReports, says } from '../table.js';

async function diagnose(edits) {
  const seen = await observeState('argocd-took-over', edits);
  return staleRecord.diagnose(buildScope([], { stale: [seen].filter(({ deployer }) => hasTakenOver(deployer)) }));
}

const TRACKING = 'metadata.annotations["argocd.argoproj.io/tracking-id"]';
const ofAll = (fields) => ({ Deployment: fields, Service: fields, ConfigMap: fields });

itReports(diagnose, {
  'objects that Argo CD tracks by annotation': [
    {},
    {
      cause: says('Argo CD, through Application/web'),
      advice: says('delete secrets -l owner=helm,name=web'),
      remedies: [],
    },
  ],
  'objects that it tracks by label, from another namespace': [
    ofAll({ [TRACKING]: undefined, 'metadata.labels["app.kubernetes.io/instance"]': 'team_shop' }),
    { cause: says('team/Application/shop') },
  ],
});

itIsQuietAbout(diagnose, {
  'a release that Helm has deployed since': { Secret: { 'metadata.labels.modifiedAt': '9999999999' } },
  'one shared object': { Deployment: { [TRACKING]: undefined }, Service: { [TRACKING]: undefined } },
  'a mark that was copied from another object': ofAll({ [TRACKING]: 'web:example.com/Shop:shop/main' }),
  'the instance label that any chart sets': ofAll({
    [TRACKING]: undefined,
    'metadata.managedFields': [],
    'metadata.labels["app.kubernetes.io/instance"]': 'web',
  }),
});
