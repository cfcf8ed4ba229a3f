import { expect, it } from 'vitest';
import { refOf } from '../../../../src/model/manifest/object-ref.js';
import { findUnloadedConfig } from '../../../../src/remediation/engine/plan/unloaded-config.js';
import { configMap, deployment } from '../../../support/objects.js';

const refIn = (body, namespace = 'shop') => ({ ...refOf(body), namespace });
const update = (body, path, before, after) => ({ verb: 'update', ref: refIn(body), fields: [{ path, before, after }] });
const settings = configMap({ mode: 'safe' });
const newMode = update(settings, ['data', 'mode'], 'safe', 'fast');
const reading = (key) =>
  deployment({}, { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'settings', key } } }] });
const web = reading('mode');
const mounting = (subPath) =>
  deployment({ volumes: [{ name: 'v', configMap: { name: 'settings' } }] }, { volumeMounts: [{ name: 'v', subPath }] });

// prettier-ignore
it.each([
  ['a key in a variable', web, [newMode], true],
  ['a key that comes with the whole map', web, [update(settings, ['data'], undefined, { mode: 'fast' })], true],
  ['a key of a re-created object', web, [{ verb: 'recreate', ref: refIn(settings), previous: settings, body: configMap({ mode: 'fast' }) }], true],
  ['a file mounted by subPath', mounting('mode'), [newMode], true],
  ['a volume, which the kubelet refreshes', mounting(), [newMode], false],
  ['another key', reading('other'), [newMode], false],
  ['a key that only changes its owner', web, [update(settings, ['data', 'mode'], 'safe', 'safe')], false],
  ['a namesake in another namespace', web, [{ ...newMode, ref: refIn(settings, 'other') }], false],
  ['pods that the plan restarts', web, [newMode, update(web, ['spec', 'template', 'metadata', 'labels', 'a'], undefined, 'b')], false],
  ['pods that Reloader restarts', { ...web, metadata: { name: 'web', annotations: { 'reloader.stakater.com/auto': 'true' } } }, [newMode], false],
  ['no pods', { ...web, spec: { ...web.spec, replicas: 0 } }, [newMode], false],
])('%s', (_what, body, writes, needsRestart) => {
  const found = findUnloadedConfig(writes, [{ ref: refOf(body), body }], 'shop');
  expect(found.flatMap(({ configs }) => configs)).toEqual(needsRestart ? [refIn(settings)] : []);
});
