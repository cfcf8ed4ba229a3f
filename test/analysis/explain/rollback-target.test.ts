import { expect, it } from 'vitest';
import { buildObservation } from '../../../lab/builders/observation.js';
import { rollbackOptions } from '../../../src/analysis/explain/failures/rollback-target.js';
import { deployment } from '../../support/objects.js';
import { byFlux, claim, hook } from './diagnoses/releases.js';
import { says } from './diagnoses/table.js';

const web = (tag, rest = {}) => ({ objects: [deployment({}, { image: `web:${tag}` })], ...rest });
const failed = (tag, description = 'Upgrade "web" failed: no') => web(tag, { status: 'failed', description });
const sized = (storage) => ({ objects: [{ ...claim(), spec: { resources: { requests: { storage } } } }] });
const of = (...revisions) => ({ revisions });

// prettier-ignore
it.each([
  ['the revision before a deployed one', of(web(1), web(2), web(3)), 2, []],
  ['the deployed revision after a failure', of(web(1), web(2), failed(3)), 2, []],
  ['the deployed revision after a failure of the same objects', of(web(1), failed(1)), 1, []],
  ['nothing for a first revision', of(web(1)), undefined, []],
  ['no failed revision', of(web(1), failed(2), web(3)), 1, []],
  ['no failed revision that a rollback marked superseded', of(web(1), { ...failed(2), status: 'superseded' }, web(3)), 1, []],
  ['no revision that was rolled back', of(web(1), web(2), web(3), web(2, { description: 'Rollback to 2' })), 1, [says('revision 3 was itself rolled back', 'revision 2 has the same objects as revision 4')]],
  ['none that Kedge rolled back', of(web(1), web(2), web(1, { description: 'Kedge rollback@1.0.0, run r1, asked by ann' })), undefined, [says('No rollback is offered', 'revision 2 was itself rolled back')]],
  ['neither side of a failed rollback', of(web(1, { status: 'superseded' }), web(2, { status: 'superseded' }), failed(1, 'Rollback "web" failed: no')), undefined, [says('revision 2 was itself rolled back', 'revision 1 is what revision 3 failed to roll back to')]],
  ['the last good revision after a rollback to it was refused', of(web(1), failed(2), failed(1, 'Rollback "web" failed: no')), 1, []],
  ['not the revision that a rollback waited for in vain', of(web(1), failed(2), failed(1, 'Rollback "web" failed: context deadline exceeded')), undefined, [says('revision 1 is what revision 3 failed to roll back to')]],
  ['none that would shrink a claim', of(sized('1Gi'), sized('2Gi')), undefined, [says('spec.resources.requests.storage of PersistentVolumeClaim/logs')]],
  ['none with an API that is gone', { ...of(web(1), web(2)), unserved: new Set(['Deployment at apps/v1']) }, undefined, [says('no longer serves')]],
  ['none that the caller knows to be broken', { ...of(web(1), web(2), web(3)), isBroken: ({ revision }) => (revision.number === 2 ? 'has the same pods' : undefined) }, 1, [says('revision 1, because revision 2 has the same pods')]],
  ['Helm for a revision with rollback hooks', of(web(1, hook('pre-rollback')), web(2)), undefined, [says('use helm rollback')]],
  ['Git under Flux', byFlux(of(web(1), web(2))), undefined, [says('in Git')]],
])('offers %s', async (_name, { isBroken, unserved, ...spec }, to, caveats) => {
  const options = rollbackOptions(await buildObservation(spec), { isBroken, unserved });
  expect(options).toMatchObject({ remedies: to ? [{ runbook: 'rollback', inputs: { to } }] : [], caveats });
});
