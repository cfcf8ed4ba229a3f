import { expect, it } from 'vitest';
import { buildObservation, buildScope } from '../../../lab/builders/observation.js';
import { gapsOfDiagnosis, gapsOfRelease } from '../../../src/analysis/explain/gaps.js';
import { perRelease } from '../../../src/analysis/explain/observation/diagnosis.js';
import { KedgeError } from '../../../src/base/errors.js';
import { scanCovers } from '../../../src/workflows/reports/scan.js';
import { configMap } from '../../support/objects.js';
import { finding, scan } from '../../support/scans.js';

const revisions = [{ objects: [configMap({ mode: 'safe' })] }];
const denied = new KedgeError('forbidden', 'No access.');
const codes = { 'live-drift': '' };

/** The releases in which a finding that is gone counts as resolved. */
const resolvedWith = (gaps) => ['web', 'api'].filter((name) => scanCovers(scan([], { gaps }), finding(name)));

it('doubts only the release in which a diagnosis could not read', async () => {
  const observations = await Promise.all(['web', 'api'].map((name) => buildObservation({ name, revisions })));
  const observe = async ({ release }) => release.name === 'web' && Promise.reject(denied);
  const results = await perRelease({ codes, observe, diagnose: () => [] }).run({ scope: buildScope(observations) });
  expect(results).toMatchObject([{ message: 'shop/web: No access.' }]);
  expect(resolvedWith(gapsOfDiagnosis({ codes }, results))).toEqual(['api']);
});

it("doubts every release after any other error, even if its text starts with a release's name", () => {
  expect(resolvedWith(gapsOfDiagnosis({ codes }, [new KedgeError('forbidden', 'shop/web: No access.')]))).toEqual([]);
});

it("doubts only the diagnosis's own codes", () => {
  expect(resolvedWith(gapsOfDiagnosis({ codes: { 'stuck-pending': '' } }, [denied]))).toEqual(['web', 'api']);
});

// prettier-ignore
it.each([
  ['nothing, when all was read', { revisions }, []],
  ['everything, when an object was not', { revisions, reads: { 'ConfigMap/settings': { problem: denied } } }, [{ release: 'shop/web' }]],
  ['drift alone, when its API is no longer served', { revisions, reads: { 'ConfigMap/settings': { problem: denied, unserved: {} } } }, [{ release: 'shop/web', codes: ['live-drift'] }]],
  ['drift alone, when nothing is deployed yet', { revisions: [{ status: 'pending-install' }] }, [{ release: 'shop/web', codes: ['live-drift'] }]],
])('doubts of a release %s', async (_name, spec, gaps) => {
  expect(gapsOfRelease(await buildObservation(spec))).toEqual(gaps);
});
