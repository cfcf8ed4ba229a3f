import { describe, expect, it } from 'vitest';
import { parsePath } from '../../../src/model/manifest/field-path.js';
import { describeCause, findCauseAt } from '../../../src/sources/values/cause.js';
import { DEFAULTS } from './shop-chart.js';
import { CONTAINER, objectOf, renderingOf, shop } from './support.js';

function causeOf(before, after, place) {
  const [kind, field] = place.split(' ');
  const { ref } = objectOf(after, kind) ?? objectOf(before, kind);
  return findCauseAt(before, after, ref, field ? parsePath(field) : []);
}

/** As a subchart's objects are: the record has their defaults, and not their templates. */
const withoutTemplates = ({ values, objects }) => ({ ...renderingOf({ values, defaults: DEFAULTS }), objects });

const DEBUG = { name: 'DEBUG', value: 'verbose' };
/** They change along with every value below, and cause none of it. */
const DECOYS = { retries: 3, unread: { enabled: true } };

// prettier-ignore
const CHANGES = [
  [{ replicaCount: 3 }, {}, 'Deployment spec.replicas', "value replicaCount went missing, so the chart's default applies"],
  [{}, { image: { tag: '2.0' } }, `Deployment ${CONTAINER}.image`, 'value image.tag was set'],
  [{ logLevel: 'warn' }, { logLevel: 'debug' }, `Deployment ${CONTAINER}.args`, 'value logLevel changed'],
  [{}, { metrics: { enabled: true } }, `Deployment ${CONTAINER}.args`, 'value metrics.enabled was set'],
  [{ service: { ranges: ['192.0.2.0/24'] } }, {}, 'Service spec.loadBalancerSourceRanges', 'value service.ranges went missing'],
  [{}, { podAnnotations: { team: 'shop' } }, 'Deployment spec.template.metadata.annotations.team', 'value podAnnotations.team was set'],
  [{ extraEnv: [DEBUG, ...DEFAULTS.extraEnv] }, { extraEnv: DEFAULTS.extraEnv }, `Deployment ${CONTAINER}.env[name=DEBUG]`, 'value extraEnv[name=DEBUG] went missing'],
  [{ ingress: { enabled: true } }, { ingress: { enabled: false } }, 'Ingress', 'value ingress.enabled changed'],
  [{}, { token: 'another-token' }, 'Secret data.token', 'value token was set'],
];

describe.each([
  ['certain', (rendering) => rendering],
  ['likely', withoutTemplates],
])('a cause that is %s', (confidence, stored) => {
  const between = (old, fresh, place) => causeOf(stored(shop(old)), stored(shop({ ...DECOYS, ...fresh })), place);

  it.each(CHANGES)('is found from %j to %j', (old, fresh, place, words) => {
    const cause = between(old, fresh, place);
    expect(cause).toMatchObject({ kind: 'value', confidence });
    expect(describeCause(cause)).toContain(words);
  });

  it.each(['Secret data.password', 'ConfigMap data.cookie', 'Deployment spec.template.metadata.annotations.checksum'])(
    'is not made up for %s',
    (place) => {
      expect(between({}, { logLevel: 'debug' }, place).kind).toBe('unproven');
      expect(causeOf(stored(shop()), stored(shop({ retries: 2 })), place).kind).toBe('unproven');
    },
  );
});

it('names every value that a change needed', () => {
  const cause = causeOf(shop(), shop({ image: { repository: 'acme/new', tag: '2' } }), `Deployment ${CONTAINER}.image`);
  expect(describeCause(cause)).toBe('the supplied values image.repository and image.tag were set');
});

it('names the chart when the values that changed with it do not matter', () => {
  const after = shop({ retries: 2 }, { chartVersion: '2.0.0', defaults: { ...DEFAULTS, replicaCount: 2 } });
  expect(describeCause(causeOf(shop(), after, 'Deployment spec.replicas'))).toBe(
    'the chart changed from 1.0.0 to 2.0.0; the supplied values that changed do not affect it',
  );
});

it('says so when it goes by resemblance', () => {
  const [before, after] = [shop(), shop({ logLevel: 'debug' })].map(withoutTemplates);
  expect(describeCause(causeOf(before, after, `Deployment ${CONTAINER}.args`))).toMatch(/\(the likely cause\)$/);
});

it("does not blame a subchart's object on a value that it cannot see", () => {
  const inSubchart = ({ objects, ...rest }) => ({
    ...rest,
    objects: objects.map((object) => ({ ...object, template: 'app/charts/db/templates/all.yaml' })),
  });
  const [before, after] = [shop(), shop({ logLevel: 'debug' })].map(inSubchart);
  expect(causeOf(before, after, `Deployment ${CONTAINER}.args`).kind).toBe('unproven');
});
