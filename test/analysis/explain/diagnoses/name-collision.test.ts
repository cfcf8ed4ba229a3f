import { buildObservation, buildScope } from '../../../../lab/builders/observation.js';
import { nameCollision } from '../../../../src/analysis/explain/diagnoses/name-collision.js';
import { resource } from './flux.js';
import { byOperator, forbidden, memcached } from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

const plain = { revisions: [{ chartName: 'memcached' }] };

async function diagnose({ release = byOperator(plain), problems = [], ...facts }) {
  const about = await buildObservation(release);
  const rival = resource(memcached.apiVersion, 'Redis', {}, facts);
  return nameCollision.diagnose(buildScope([about]), [...problems, { about, rival }]);
}

const reporting = (message) => ({
  status: { conditions: [{ type: 'Initialized' }, { type: 'ReleaseFailed', message }] },
});
const duplicate = reporting('duplicate release name: found existing release with name "web" for chart "memcached"');
const deployed = (name) => ({ status: { deployedRelease: { name } } });

// prettier-ignore
itReports(diagnose, {
  'a resource that no operator has touched, as unproven': [{}, { code: 'name-collision', severity: 'warning', subject: 'shop/Redis/web', about: 'shop/web', summary: says('Redis/web may never be deployed', 'Memcached/web already uses'), cause: says('cannot tell whether'), evidence: says('chart memcached', 'has no status'), remedies: [], advice: says('another name', 'Do not uninstall') }],
  'a resource whose operator complains of the name': [duplicate, { severity: 'critical', summary: says('Redis/web cannot be deployed'), cause: omits('cannot tell whether'), evidence: says('reports: duplicate release name') }],
  'two resources that share the release, and warns against deleting either': [deployed('web'), { severity: 'critical', summary: says('Redis/web and Memcached/web both claim'), evidence: says('names the same release'), advice: says('Do not delete either') }],
  'a name that a plain Helm release holds': [{ ...duplicate, release: plain }, { summary: says('another deploy already uses') }],
  'a kind that could not be listed as unchecked': [{ ...deployed('other'), problems: [forbidden] }, { unchecked: forbidden.message }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'a resource with a release of another name': deployed('web-redis'),
  'a resource that failed for another reason': reporting('chart not found'),
  'the only resource that claims the release': { ...deployed('web'), release: plain },
  'a resource that the release itself installed': { annotations: { 'meta.helm.sh/release-name': 'web', 'meta.helm.sh/release-namespace': 'shop' } },
  'a child of another resource': { ownerReferences: [memcached] },
});
