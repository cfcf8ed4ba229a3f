import { buildObservation } from '../../../../../lab/builders/observation.js';
import {
  outsideNeeds,
  referenceMissing,
} from '../../../../../src/analysis/explain/diagnoses/references/reference-missing.js';
import { deployment, secret } from '../../../../support/objects.js';
import { itIsQuietAbout, itReports, says } from '../table.js';

async function diagnose({ objects, found }) {
  const seen = await buildObservation({ revisions: [{ objects }] });
  return referenceMissing.diagnose(
    seen,
    outsideNeeds(seen).map((each) => ({ ...each, found })),
  );
}

function web({ optional, readyReplicas = 1 } = {}) {
  const env = [{ name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'login', key: 'token', optional } } }];
  const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas };
  return { ...deployment({}, { env }), status };
}
const external = { apiVersion: 'external-secrets.io/v1', kind: 'ExternalSecret', metadata: { name: 'login' } };

// prettier-ignore
itReports(diagnose, {
  'a Secret that is gone': [{ objects: [web()] }, { code: 'reference-missing', severity: 'info', summary: says('Deployment/web', 'Secret/login does not exist'), evidence: says('variable TOKEN') }],
  'a key that is gone': [{ objects: [web()], found: secret({ other: 'x' }) }, { summary: says('has no key token') }],
});

itIsQuietAbout(diagnose, {
  'a Secret with the key': { objects: [web()], found: secret({ token: 'x' }) },
  'an optional one': { objects: [web({ optional: true })] },
  'one of the release': { objects: [web(), secret({ token: 'x' })] },
  'one that a controller makes again': { objects: [web(), external] },
  'pods that already fail': { objects: [web({ readyReplicas: 0 })] },
});
