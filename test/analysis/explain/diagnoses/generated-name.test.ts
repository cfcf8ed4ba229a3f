import { buildObservation } from '../../../../lab/builders/observation.js';
import { generatedName } from '../../../../src/analysis/explain/diagnoses/generated-name.js';
import { service } from '../../../support/objects.js';
import { memcached } from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

const uid = '6f1c2d3e-4a5b-4c6d-8e7f-901a2b3c4d5e';
const suffix = BigInt(`0x${uid.replaceAll('-', '')}`).toString(36);
const owner = { ...memcached, group: 'cache.example.com', namespace: 'shop' };

async function diagnose({ services, others = [], neighbours = [...(services ?? []), ...others], status }) {
  const seen = await buildObservation({ name: `web-${suffix}`, revisions: [{ status }] });
  return generatedName.diagnose(seen, services && { owner, uid, suffix, services, neighbours });
}

const named = (name, spec) => service({ selector: { app: 'web' }, ...spec }, { name, namespace: 'shop' });
const web = named(`web-${suffix}`);
const alias = (name) => `stable-alias name=${name} object=Service/${name}-${suffix}`;
const elsewhere = { selector: { app: 'other' } };

// prettier-ignore
itReports(diagnose, {
  'a Service that clients cannot name, with an alias': [{ services: [web] }, { code: 'generated-name', severity: 'warning', subject: 'name', summary: says(`Service/web-${suffix}`, 'Memcached/web is created again'), cause: says('UID of shop/Memcached/web'), evidence: says(uid, suffix), remedies: [alias('web')], advice: omits('name=') }],
  'that renaming is no fix': [{ services: [web] }, { advice: says('Do not rename') }],
  'a release without such a Service only as information': [{ services: [] }, { severity: 'info', summary: says("release's name"), remedies: [], advice: says('call the release web', 'Do not rename') }],
  'that another name is needed when the plain one is taken': [{ services: [web], others: [named('web', elsewhere)] }, { remedies: [], advice: says('a name that no Service has') }],
  'no more than three aliases': [{ services: ['a', 'b', 'c', 'd'].map((name) => named(`${name}-${suffix}`)) }, { remedies: ['a', 'b', 'c'].map(alias) }],
  'no alias whose name the server would refuse': [{ services: [named(`1st-${suffix}`)] }, { remedies: [] }],
  'no alias of a Service without a selector': [{ services: [named(`web-${suffix}`, { selector: undefined })] }, { remedies: [] }],
  'no alias of a Service that is gone': [{ services: [web], neighbours: [] }, { remedies: [] }],
  'no write while a revision is pending': [{ services: [web], status: 'pending-install' }, { remedies: [], advice: says('Once revision 1 is no longer pending') }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'a name that is not proven to be generated': {},
  'a fixed name for the same pods': { services: [web], others: [named('cache')] },
  'an ExternalName that points at the Service': { services: [web], others: [named('cache', { type: 'ExternalName', externalName: `web-${suffix}.shop.svc.cluster.local` })] },
});
