import { expect, it } from 'vitest';
import { buildObservation } from '../../../../lab/builders/observation.js';
import { fixNotInSource } from '../../../../src/analysis/explain/diagnoses/fix-not-in-source.js';
import { configMap, service } from '../../../support/objects.js';
import { failed, has, ip, lacks, restored, running, signed } from './repaired-releases.js';
import { says } from './table.js';

const withIp = { values: { service: { loadBalancerIP: ip } } };
const owes = (id, sourceChange) => ({ severity: 'info', subject: `run ${id}`, sourceChange });
const kept = {
  ...has,
  objects: [service({ loadBalancerIP: ip, sessionAffinity: 'ClientIP' })],
  ...signed('keep-live@1.1.0', 'r2'),
};
const conf = (pool) => `pool=${pool}\npassword=third-hunter4\n`;
const rollback = signed('rollback@1.1.0', 'r3');
const secret = (stringData, data) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData, data });

// prettier-ignore
const findings = {
  'a restored field, with its age and its value': [[has, lacks, restored], [{ ...owes('r1', withIp), summary: says('from 20 hours ago') }]],
  'each of two runs by itself': [[has, lacks, restored, kept], [owes('r1', withIp), owes('r2', { values: null, notes: [says('spec.sessionAffinity')] })]],
  'a stage under the name of its run': [[has, lacks, { ...has, ...signed('mend@1.0.0', 'r1-2') }], [owes('r1', withIp)]],
  'a fix that a failed deploy has not replaced': [[has, lacks, restored, { ...lacks, ...failed }], [owes('r1', withIp)]],
  'a fix that --atomic went back to': [[has, lacks, restored, { ...lacks, ...failed }, { ...has, description: 'Rollback to 3' }], [owes('r1', withIp)]],
  'a fix after one that was reverted': [[has, lacks, { ...kept, status: 'failed' }, restored], [owes('r1', withIp)]],
  'a fix whose undo was undone': [[has, lacks, restored, { ...lacks, ...signed('undo of r1 (restore-field)', 'r4') }, { ...has, ...signed('undo of r4 (restore-field)', 'r5') }], [owes('r1', withIp)]],
  'a rollback, with the values that it went back to': [[running('1.0'), running('1.1'), running('1.0', rollback)], [owes('r3', { values: { image: { tag: '1.0' } }, confidence: 'certain' })]],
  'a rollback of a failed upgrade, under any name': [[running('1.0'), running('1.1', failed), running('1.0', signed('go-back@1.0.0', 'r3'))], [{ summary: says('a rollback from 20 hours ago (run r3)') }]],
  'a second rollback with the values of the first': [[running('1.0'), running('1.1', failed), running('1.0', rollback), running('1.2', failed), running('1.0', signed('rollback@1.1.0', 'r5'))], [owes('r5', { values: { image: { tag: '1.0' } } })]],
  'a rollback to another chart': [[running('1.0'), running('1.1', { values: running('1.0').values, chartVersion: '2.0.0' }), running('1.0', rollback)], [owes('r3', { values: null, notes: ['Take the chart back from 2.0.0 to 1.0.0.'] })]],
  "a rollback that removes a value, with the chart's default": [[running('1.0', { values: {}, defaults: { image: { tag: '1.0' } } }), running('1.1'), running('1.0', { values: {}, ...rollback })], [owes('r3', { values: { image: { tag: '1.0' } } })]],
  'a rollback to a repaired revision as two fixes': [[has, lacks, restored, { objects: [service({ type: 'NodePort' })], values: { type: 'NodePort' } }, { ...has, ...rollback }], [owes('r3', { values: {}, remove: ['type'] }), owes('r1', withIp)]],
  'a kept password, masked': [[{ objects: [secret({ password: 'first-hunter2' })], values: { word: 'first-hunter2' } }, { objects: [secret({}, { password: btoa('second-hunter3') })], values: { word: 'first-hunter2' }, ...signed('keep-live@1.1.0', 'r2') }], [owes('r2', { values: { word: '(masked)' } })]],
  'a short part of a Secret, masked': [[{ objects: [secret({ door: '12' })], values: { door: '12' } }, { objects: [secret({ door: '34' })], values: { door: '12' }, ...signed('keep-live@1.1.0', 'r2') }], [owes('r2', { values: { door: '(masked)' } })]],
  'a file with only its password masked': [[{ objects: [configMap({ conf: conf(5) })], values: { conf: conf(5) } }, { objects: [configMap({ conf: conf(9) })], values: { conf: conf(5) }, ...signed('keep-live@1.1.0', 'r2') }], [owes('r2', { values: { conf: 'pool=9\npassword=(masked)\n' } })]],
};

it.each(Object.entries(findings))('reports %s', async (_name, [revisions, expected]) => {
  const found = fixNotInSource.diagnose(await buildObservation({ revisions }));
  expect(found).toMatchObject(expected);
  expect(JSON.stringify(found)).not.toMatch(/hunter/);
});

// prettier-ignore
const quiet = {
  'a release that Kedge has not touched': [has, lacks, has],
  'a fix that a deploy has rendered': [has, lacks, restored, has],
  'a fix that was undone': [has, lacks, restored, { ...lacks, ...signed('undo of r1 (restore-field)', 'r4') }],
  'a rollback that was undone': [running('1.0'), running('1.1'), running('1.0', rollback), running('1.1', signed('undo of r3 (rollback)', 'r4'))],
  'a finished upgrade': [running('1.0'), running('1.1', failed), running('1.1', signed('finish-upgrade@1.1.0', 'r1'))],
  'a revision whose status Kedge has changed': [has, { ...lacks, description: 'Kedge cancel-uninstall@1.0.0, run r1, asked by alice; was uninstalling' }],
  'an uninstalled release': [has, lacks, { ...restored, status: 'uninstalled' }],
};

it.each(Object.entries(quiet))('is quiet about %s', async (_name, revisions) => {
  expect(fixNotInSource.diagnose(await buildObservation({ revisions }))).toEqual([]);
});

it('names propose only where the config has a repository, and heeds ignore rules', async () => {
  const revisions = [has, lacks, restored];
  const repository = { forge: 'gitea', url: 'http://127.0.0.1/a/b', file: 'values.yaml', tokenEnv: 'TOKEN' };
  const advice = async (config) =>
    fixNotInSource.diagnose(await buildObservation({ revisions, config })).map((each) => each.advice);
  expect(await advice({ repositories: [{ ...repository, release: 'prod/shop/*' }] })).toEqual([says('propose r1')]);
  expect(await advice({ repositories: [{ ...repository, release: 'prod/bank/*' }] })).not.toEqual([says('propose')]);
  expect(await advice({ ignore: [{ field: 'spec.loadBalancerIP', reason: 'Set elsewhere' }] })).toEqual([]);
});
