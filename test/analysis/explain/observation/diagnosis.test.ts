import { expect, it } from 'vitest';
import { buildObservation, buildScope } from '../../../../lab/builders/observation.js';
import { guarded, perRelease, perScope } from '../../../../src/analysis/explain/observation/diagnosis.js';

const observer = async () => ({
  scope: buildScope(
    await Promise.all(['web', 'db'].map((name) => buildObservation({ name, revisions: [{ objects: [] }] }))),
  ),
});

async function run(diagnosis) {
  const seen = await observer();
  return guarded(diagnosis, seen.scope, (diagnosis.run ?? diagnosis.runOnSummary)(seen));
}

it('keeps the answers of other releases when a diagnosis throws on one', async () => {
  const diagnosis = perRelease({
    codes: { odd: '' },
    diagnose({ release }) {
      if (release.name === 'web') throw new TypeError('x is undefined');
      return [{ code: 'odd' }];
    },
  });
  expect(await run(diagnosis)).toMatchObject([
    { release: 'shop/web', message: 'shop/web: The check for odd failed: x is undefined.' },
    { code: 'odd', about: { release: { name: 'db' } } },
  ]);
});

it('reports a diagnosis of the whole scope that throws as unchecked', async () => {
  const diagnosis = perScope({
    codes: { odd: '' },
    observe: () => Promise.reject(new RangeError('too deep')),
    diagnose: () => [],
  });
  expect(await run(diagnosis)).toMatchObject([{ message: 'The check for odd failed: too deep.' }]);
});
