import { describe, expect } from 'vitest';
import { itIsQuietAbout, itReports, omits, says } from '../diagnoses/table.js';
import { claim, database, explained, ingress, keep, object, predicted, shop, workload } from './shop.js';

const stored = (persistence = {}, rest = {}) => shop({ persistence: { enabled: true, ...persistence }, ...rest });
const ownClaim = [stored(), stored({ existingClaim: 'web' })];
const newChart = (before, after) => [{ objects: before }, { objects: after, chartVersion: '2.0.0' }];
const volume = (policy, phase) =>
  object('v1', 'PersistentVolume', 'pv-1', {
    spec: { persistentVolumeReclaimPolicy: policy, claimRef: { namespace: 'shop', name: 'web' } },
    status: { phase },
  });
const terminating = claim('web', { volumeName: 'pv-1' }, { deletionTimestamp: '2026-03-01T12:00:01Z' });
const recreated = claim('web', {}, { creationTimestamp: '2026-03-01T13:00:00Z' });
const crd = (name, metadata = {}) => object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', name, {}, metadata);
const balancer = (name) => object('v1', 'Service', name, { spec: { type: 'LoadBalancer' } });
const route = object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'web', { spec: { hostnames: ['a.example.com'] } });
const web = ingress('web', 'a.example.com');
const login = object('v1', 'Secret', 'login');
const reading = (optional = false) =>
  workload('Deployment', 'web', { container: { envFrom: [{ secretRef: { name: 'login', optional } }] } });
const deleted = (subject, rest = {}) => ({ code: 'object-deleted', subject, ...rest });
const ofClaim = (rest) => deleted('PersistentVolumeClaim/web', { severity: 'critical', remedies: [], ...rest });

// prettier-ignore
describe('deleted objects', () => {
  itReports(explained, {
    'a claim that is Terminating': [{ revisions: ownClaim, outside: [terminating], volumes: [volume('Delete', 'Bound')] }, ofClaim({
      summary: says('which Deployment/web still uses', 'its data is deleted when the last pod'),
      cause: says('persistence.existingClaim now names an object that the chart itself had created'),
      advice: says('Do not restart the pods', 'kubectl patch pv pv-1', 'Retain', '{"uid":null}'),
      rulesOut: [{ runbook: 'restart' }, { runbook: 'rollback', inputs: { to: 1 } }],
    })],
    'a claim whose volume survives': [{ revisions: ownClaim, volumes: [volume('Retain', 'Released')] }, ofClaim({ summary: says('still on the volume pv-1') })],
    'a claim whose volume is gone': [ownClaim, ofClaim({ summary: says('any data on it is gone'), advice: says('backup') })],
    'a claim that may not be read': [{ revisions: ownClaim, mayRead: false }, ofClaim({ summary: omits('is gone'), evidence: says('could not be listed') })],
    'a claim that is still needed, however long ago': [{ revisions: ownClaim, daysLater: 90 }, ofClaim({})],
    'a claim that a rollback created again, empty': [{ revisions: [...ownClaim, { ...stored(), description: 'Rollback to 1' }], outside: [recreated], volumes: [volume('Retain', 'Released')] }, ofClaim({ evidence: says('it is a new one') })],
    'a new claim with the old volume gone, as a note': [{ revisions: ownClaim, outside: [recreated] }, ofClaim({ severity: 'info', summary: says('cannot see whether the data was restored') })],
    'a renamed claim': [[stored(), stored({}, { fullnameOverride: 'shop' })], ofClaim({ cause: says('fullnameOverride'), evidence: says('PersistentVolumeClaim/shop in its place') })],
    'persistence that fell back to an emptyDir': [[stored(), shop({ tag: '2.0' })], ofClaim({ cause: says('persistence.enabled went missing'), evidence: says('new pods start without their stored data') })],
    'CRDs as one finding': [newChart([crd('a.example.com'), crd('b.example.com')], []), deleted('CustomResourceDefinition/a.example.com', { remedies: [], evidence: says('b.example.com') })],
    'a Namespace': [newChart([object('v1', 'Namespace', 'jobs')], []), deleted('Namespace/jobs', { remedies: [] })],
    'an Ingress that a new chart leaves out': [newChart([web], []), deleted('Ingress/web', { summary: says('a.example.com'), remedies: ['rollback to=1'] })],
    'a renamed load balancer': [newChart([balancer('a')], [balancer('b')]), deleted('Service/a', { advice: says('new address') })],
    'a StatefulSet': [newChart([database()], []), deleted('StatefulSet/db', { severity: 'warning' })],
    'a Secret that pods still need': [{ revisions: [{ objects: [login, reading()] }, { objects: [reading()], values: { existingSecret: 'login' } }], problems: { 'Deployment/web': { reason: 'missing-config', culprit: 'Secret/login' } } }, deleted('Secret/login', { cause: says('existingSecret'), remedies: ['rollback to=1'], explains: expect.arrayContaining([{ code: 'workload-failing', subject: 'Deployment/web' }]) })],
  });

  itIsQuietAbout(explained, {
    'persistence switched off': [stored(), stored({ enabled: false }, { tag: '2.0' })],
    'a move to another claim': [stored(), stored({ existingClaim: 'restored' })],
    'a kept claim': { revisions: [stored({ keep: true }), stored({ keep: true, existingClaim: 'web' })], outside: [claim('web', {}, keep)] },
    'a claim that was annotated by hand': { revisions: ownClaim, outside: [claim('web', {}, keep)] },
    'a claim bound to its volume again': { revisions: ownClaim, outside: [{ ...recreated, spec: { volumeName: 'pv-1' } }], volumes: [volume('Retain', 'Bound')] },
    'a kept CRD that may not be read': { revisions: newChart([crd('a.example.com', keep)], []), mayRead: false },
    'CRDs switched off': [{ objects: [crd('a.example.com')] }, { values: { installCRDs: false }, chartVersion: '2.0.0' }],
    'a subchart switched off': [{ objects: [database('web-postgresql')] }, { values: { postgresql: { enabled: false } }, chartVersion: '2.0.0' }],
    'another mode of the same chart': [{ objects: [database()] }, { values: { architecture: 'standalone' } }],
    'another mode, with a new chart': { revisions: [{ objects: [database()] }, { values: { architecture: 'standalone' }, chartVersion: '2.0.0', templates: { 'templates/db.yaml': '{{- if eq .Values.architecture "replication" }}' } }], source: 'shop/templates/db.yaml' },
    'a renamed Ingress': newChart([web], [ingress('shop', 'a.example.com')]),
    'an Ingress that became a route': newChart([web], [route]),
    'a host that another Ingress serves': { revisions: newChart([web], []), outside: [ingress('edge', 'a.example.com')] },
    'an Ingress created again by hand': { revisions: newChart([web], []), outside: [web] },
    'an Ingress that came back': [...newChart([web], []), { objects: [web] }],
    'a Secret that is optional': newChart([login, reading(true)], [reading(true)]),
    'objects that nothing needs': newChart([login, object('v1', 'Service', 'metrics'), workload('Deployment', 'old')], []),
  });

  itReports(predicted, {
    'a claim beforehand': [ownClaim, ofClaim({ summary: says('The upgrade deletes', 'still uses'), advice: says('resource-policy=keep') })],
  });
});

// prettier-ignore
describe('data left behind', () => {
  const renamed = [{ objects: [database()] }, { objects: [database('shop-db')], values: { fullnameOverride: 'shop' } }];
  const outside = [claim('data-db-0'), claim('data-db-1')];
  const behind = (rest) => ({ code: 'data-left-behind', severity: 'critical', ...rest });

  itReports(explained, {
    'a renamed StatefulSet': [{ revisions: renamed, outside }, behind({ summary: says('replaced StatefulSet/db with StatefulSet/shop-db', 'data-db-0 and data-db-1'), cause: says('fullnameOverride'), remedies: ['rollback to=1'] })],
    'a renamed claim template': [{ revisions: newChart([database()], [database('db', { template: 'storage' })]), outside }, behind({ evidence: says('storage-db-*') })],
    'a kept claim under its old name': [{ revisions: [stored({ keep: true }), stored({ keep: true }, { fullnameOverride: 'shop' })], outside: [claim('web', {}, keep)] }, behind({})],
    'an existing claim that was forgotten': [{ revisions: [stored({ existingClaim: 'mine' }), stored()], outside: [claim('mine')] }, behind({ cause: says('existingClaim went missing'), remedies: [] })],
  });

  itIsQuietAbout(explained, {
    'old claims that have been cleared away': renamed,
    'the old name again': { revisions: [...renamed, renamed[0]], outside },
    'a renamed workload with the same claim': { revisions: [stored({ existingClaim: 'mine' }), stored({ existingClaim: 'mine' }, { fullnameOverride: 'shop' })], outside: [claim('mine')] },
    'another existing claim': { revisions: [stored({ existingClaim: 'mine' }), stored({ existingClaim: 'restored' })], outside: [claim('mine')] },
  });

  itReports(predicted, { 'a renamed StatefulSet beforehand': [renamed, behind({ summary: expect.stringMatching(/^The upgrade replaces/) })] });
});
