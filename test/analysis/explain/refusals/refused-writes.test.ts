import { describe, expect, it } from 'vitest';
import { tracePasted } from '../../../../src/analysis/explain/refusals/refused-writes.js';
import { Masker } from '../../../../src/model/masking/masker.js';
import { fullAccess } from '../../../../src/platform/kube/access.js';
import { parseHelmErrors } from '../../../../src/sources/helm/helm-error.js';
import { omits, says } from '../diagnoses/table.js';
import { inCluster, lookupOf, ofRelease, unanswered, webhook, widgetCrd } from './lookup.js';

function trace(text, objects, forbidden) {
  const site = {
    lookup: lookupOf(objects, forbidden),
    masker: new Masker(fullAccess),
    now: new Date(0),
    namespace: 'shop',
    name: 'web',
  };
  return tracePasted(parseHelmErrors(`Error: UPGRADE FAILED: ${text}`)[0], site);
}

const checker = inCluster('Service', 'gate/checker');
const endpoints = (ready) =>
  inCluster(
    'EndpointSlice',
    'gate/checker-x',
    { endpoints: [{ conditions: { ready } }] },
    { labels: { 'kubernetes.io/service-name': 'checker' } },
  );
const deleted = { deletionTimestamp: '2026-03-01T10:00:00Z', finalizers: ['example.com/cleanup'] };
const quota = (hard) =>
  inCluster('ResourceQuota', 'shop/team', { spec: { hard: { secrets: hard } }, status: { used: { secrets: '2' } } });
const records = [1, 2].map((number) =>
  inCluster('Secret', `shop/sh.helm.release.v1.web.v${number}`, {}, { labels: { owner: 'helm' } }),
);
const noRecord =
  'create: failed to create: secrets "sh.helm.release.v1.web.v3" is forbidden: exceeded quota: team, requested: secrets=1, used: secrets=2, limited: secrets=2';
const terminating =
  'create: failed to create: secrets "sh.helm.release.v1.web.v1" is forbidden: unable to create new content in namespace shop because it is being terminated';
const denied = (reason) =>
  `failed to create resource: admission webhook "check.example.com" denied the request: ${reason}`;
const hostTaken = denied('host "shop.example.com" and path "/" is already defined in ingress shop/legacy');
const portTaken =
  'Service "web" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated';
const lacksRight = (user) =>
  `failed to create resource: jobs.batch is forbidden: User "${user}" cannot create resource "jobs" in API group "batch" in the namespace "shop"`;
const ci = 'system:serviceaccount:shop:ci';
const role = (...verbs) => [
  inCluster('RoleBinding', 'shop/deploy', {
    roleRef: { kind: 'Role', name: 'deploy' },
    subjects: [{ kind: 'ServiceAccount', name: 'ci' }],
  }),
  inCluster('Role', 'shop/deploy', { rules: [{ apiGroups: ['batch'], resources: ['jobs'], verbs }] }),
];
const insecure = 'pods "debug" is forbidden: violates PodSecurity "restricted:latest": runAsNonRoot != true';
const enforcing = (level) => [
  inCluster('Namespace', 'shop', {}, { labels: { 'pod-security.kubernetes.io/enforce': level } }),
];
const unconverted =
  'conversion webhook for example.com/v1, Kind=Widget failed: Post "https://checker.gate.svc:443/convert": service "checker" not found';
const converting = inCluster('CustomResourceDefinition', 'widgets.example.com', {
  spec: { conversion: { webhook: webhook().webhooks[0] } },
});
const unknownField =
  'error validating "": error validating data: ValidationError(Widget.spec): unknown field "shape" in com.example.v1.Widget.spec';
const bypass = [{ runbook: 'bypass-webhook' }];

describe('a pasted refusal, without a record', () => {
  // prettier-ignore
  it.each(Object.entries({
    'a webhook that an uninstalled release left': [unanswered(), [webhook({}, ofRelease('gate', 'gate'))], { code: 'webhook-unavailable', stands: true, evidence: says('ValidatingWebhookConfiguration/gate', 'gate/Service/checker, which does not exist', 'release gate/gate'), remedies: bypass }],
    'a webhook whose pods are not ready': [unanswered(), [webhook(), checker, endpoints(false)], { stands: true, advice: says('Get the pods') }],
    'a webhook that is back': [unanswered(), [webhook(), checker, endpoints(true)], { stands: false, remedies: [] }],
    'a webhook that timed out, although its pods are ready': [unanswered('context deadline exceeded'), [webhook(), checker, endpoints(true)], { stands: undefined, advice: says('firewall') }],
    'a webhook without a caBundle': [unanswered('tls: failed to verify certificate: x509: certificate signed by unknown authority'), [webhook(), checker, endpoints(true)], { stands: true, evidence: says('caBundle is empty') }],
    'a webhook at a URL, without its credentials': [unanswered('connection refused'), [webhook({ clientConfig: { url: 'https://ann:sesame@127.0.0.1:1/check' } })], { stands: undefined, evidence: omits('sesame'), remedies: bypass }],
    'a mutating webhook, with what a bypass loses': [unanswered(), [webhook({}, {}, 'MutatingWebhookConfiguration')], { advice: says('without the changes that the webhook would make') }],
    "the release's own webhook": [unanswered(), [webhook({}, ofRelease('web'))], { stands: true, remedies: [], advice: says('set it back') }],
    'a webhook that is gone': [unanswered(), [], { stands: false }],
    'a conversion webhook': [unconverted, [converting], { code: 'webhook-unavailable', stands: true, remedies: [], advice: says('Do not delete the CRD') }],
    'a denial': [denied('images must be signed'), [webhook()], { code: 'object-rejected', stands: undefined, cause: says('images must be signed'), evidence: says('ValidatingWebhookConfiguration/gate'), remedies: [] }],
    'a host that another Ingress has': [hostTaken, [inCluster('Ingress', 'shop/legacy', { spec: { rules: [{ host: 'shop.example.com' }] } }, ofRelease('old'))], { stands: true, evidence: says('release shop/old') }],
    'a host that is free again': [hostTaken, [], { stands: false }],
    'a node port in another namespace': [portTaken, [inCluster('Service', 'billing/api', { spec: { ports: [{ nodePort: 30080 }] } })], { stands: true, problem: 'billing/Service/api has node port 30080' }],
    "a quota that Helm's records fill": [noRecord, [quota('2'), ...records], { stands: true, evidence: says('2 of 2', '--history-max') }],
    'a quota that was raised': [noRecord, [quota('9')], { stands: false }],
    'a namespace that is being deleted': [terminating, [inCluster('Namespace', 'shop', {}, deleted)], { stands: true, evidence: says('example.com/cleanup') }],
    'a namespace that was created again': [terminating, [inCluster('Namespace', 'shop')], { stands: false }],
    'a missing PriorityClass': ['pods "debug" is forbidden: no PriorityClass with name urgent was found', [inCluster('PriorityClass', 'high')], { stands: true, evidence: says('The cluster has high') }],
    'Pod Security': [insecure, enforcing('restricted'), { stands: true, cause: says('runAsNonRoot') }],
    'Pod Security that was lowered': [insecure, enforcing('baseline'), { stands: false }],
    "a ServiceAccount's missing right": [lacksRight(ci), role('get'), { stands: true, evidence: says('Role/deploy') }],
    'a right that was granted': [lacksRight(ci), role('create'), { stands: false }],
    "a person's right, which a group may give": [lacksRight('ann'), role('get'), { stands: undefined }],
    'a role that grants more than the deployer holds': [`roles.rbac.authorization.k8s.io "web" is forbidden: user "${ci}" (groups=["system:authenticated"]) is attempting to grant RBAC permissions not currently held:\n{APIGroups:[""], Resources:["pods"], Verbs:["get" "list"]}`, role('get'), { stands: true, cause: says('get pods and list pods') }],
        "a field that a CRD lacks, in Helm 3's words": [unknownField, [widgetCrd('color')], { code: 'crd-outdated', subject: 'CustomResourceDefinition/widgets.example.com', cause: says('crds/'), evidence: says('still lacks spec.shape'), stands: true }],
    "a field that the CRD has by now, in Helm 4's words": ['failed to create typed patch object (shop/web; example.com/v1, Kind=Widget): .spec.shape: field not declared in schema', [widgetCrd('shape')], { code: 'crd-outdated', stands: false }],
    'a field of a CRD that is not there': [unknownField, [], { code: 'crd-outdated', stands: undefined }],
    'an unknown field of a built-in kind': ['error validating data: ValidationError(Deployment.spec): unknown field "replica" in io.k8s.api.apps.v1.DeploymentSpec', [], { code: 'object-rejected', problem: says('spec.replica') }],
    'a variable that is set twice': ['failed to create typed patch object (shop/web; apps/v1, Kind=Deployment): .spec.template.spec.containers[name="web"].env: duplicate entries for key [name="PORT"]', [], { problem: says('env has [name=PORT] twice') }],
    'a ConfigMap that is too large': ['ConfigMap "big" is invalid: []: Too long: may not be more than 1048576 bytes', [], { cause: says('1024 KiB') }],
    'two fields that exclude each other': ['Deployment.apps "web" is invalid: spec.template.spec.volumes[0].secret: Forbidden: may not specify more than 1 volume type', [], { advice: says('remove the other from the live object'), stands: undefined }],
  }))('traces %s', async (_name, [text, objects, expected]) => {
    const obstacle = await trace(text, objects);
    expect({ ...obstacle, evidence: obstacle.evidence.join('\n') }).toMatchObject(expected);
  });

  it.each([
    [unanswered(), 'ValidatingWebhookConfiguration'],
    [unconverted, 'CustomResourceDefinition'],
    [denied('no'), 'MutatingWebhookConfiguration'],
    [hostTaken, 'Ingress'],
    [portTaken, 'Service'],
    [noRecord, 'ResourceQuota'],
    [terminating, 'Namespace'],
    [lacksRight(ci), 'ClusterRoleBinding'],
  ])('gives no verdict on "%s" without the right to read a %s', async (text, kind) => {
    expect((await trace(text, [], [kind])).stands).toBeUndefined();
  });

  it.each([
    'context deadline exceeded',
    'pre-upgrade hooks failed: 1 error occurred: * job migrate failed: BackoffLimitExceeded',
    'create: failed to create: namespaces "shop" not found',
    'create: failed to create: Secret "sh.helm.release.v1.web.v1" is invalid: data: Too long: may not be more than 1048576 bytes',
  ])('is not what Helm means by: %s', async (text) => {
    expect(await trace(text)).toBeUndefined();
  });
});
