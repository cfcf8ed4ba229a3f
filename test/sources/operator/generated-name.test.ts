import { expect, it } from 'vitest';
import { withoutSuffix } from '../../../src/sources/operator/alias.js';
import { uidSuffix } from '../../../src/sources/operator/generated-name.js';

const suffix = 'eniduuzz7apmkuy4s9kpn37od';

it.each([
  ['f7820eae-5b6e-11e9-bcbb-a8166073449d', suffix],
  ['00000000-0000-0000-0000-000000000124', `${'0'.repeat(14)}84`],
  ['not-a-uid', undefined],
])('gives the UID %s the suffix %s', (uid, expected) => expect(uidSuffix(uid)).toBe(expected));

it.each([
  [`cache-${suffix}`, 'cache'],
  [`cache-${suffix}-redis`, 'cache-redis'],
  [`cache-${suffix.slice(0, 12)}-headless`, 'cache-headless'],
  ['cache-redis', undefined],
])('makes %s stable as %s', (name, expected) => expect(withoutSuffix(name, suffix)).toBe(expected));
