import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseHelmErrors } from '../../../src/sources/helm/helm-error.js';

const service = (name) => ({ kind: 'Service', name, group: '' });
const blanked = (name) =>
  `failed to replace object: Service "${name}" is invalid: spec.clusterIP: Invalid value: "": field is immutable`;
const selector =
  'Deployment.apps "web" is invalid: spec.selector: Invalid value: {"matchLabels":{"app":"y"}}: field is immutable';
const claim = (diff) =>
  `failed to replace object: PersistentVolumeClaim "logs" is invalid: spec: Forbidden: spec is immutable after creation except resources.requests for bound claims\n@@ -9,7 +9,7 @@\n  },\n${diff}\n  "VolumeMode": "Filesystem",\n`;
const applying = 'conflict occurred while applying object shop/web apps/v1, Kind=Deployment: Apply failed with';
const web = { kind: 'Deployment', name: 'web', group: 'apps' };

const cases = {
  'joined replacements': [
    `${blanked('agones-allocator')} && ${blanked('agones-ping')}`,
    ['agones-allocator', 'agones-ping'].map((name) => ({
      type: 'replace-failed',
      object: service(name),
      fields: ['spec.clusterIP'],
    })),
  ],
  'a replacement on 1.21': [
    'failed to replace object: Service "a" is invalid: spec.clusterIPs[0]: Invalid value: []string(nil): primary clusterIP can not be unset',
    [{ type: 'replace-failed', object: service('a'), fields: ['spec.clusterIPs[0]'] }],
  ],
  'a replaced claim': [
    claim('- "VolumeName": "pv-1",\n+ "VolumeName": "",'),
    [{ type: 'replace-failed', fields: ['spec.volumeName'] }],
  ],
  'a replaced claim that also changes class': [
    claim('- "VolumeName": "pv-1",\n+ "VolumeName": "",\n- "StorageClassName": "a",\n+ "StorageClassName": "b",'),
    [{ type: 'immutable-field', fields: ['spec'], forced: true }],
  ],
  'a new cluster IP under force': [
    'failed to replace object: Service "a" is invalid: spec.clusterIP: Invalid value: "None": field is immutable',
    [{ type: 'immutable-field', fields: ['spec.clusterIP'], forced: true }],
  ],
  'a selector under force': [
    `failed to replace object: ${selector}`,
    [{ type: 'immutable-field', object: web, fields: ['spec.selector'], forced: true }],
  ],
  'a selector on Helm 3': [
    `cannot patch "web" with kind Deployment: ${selector}`,
    [{ type: 'immutable-field', object: web, fields: ['spec.selector'], forced: false }],
  ],
  'a selector on Helm 4': [
    `server-side apply failed for object shop/web apps/v1, Kind=Deployment: ${selector}`,
    [{ type: 'immutable-field', object: { ...web, namespace: 'shop' } }],
  ],
  'a StatefulSet': [
    `cannot patch "db" with kind StatefulSet: StatefulSet.apps "db" is invalid: spec: Forbidden: updates to statefulset spec for fields other than 'replicas' and 'template' are forbidden`,
    [{ type: 'immutable-field', object: { kind: 'StatefulSet', name: 'db' }, fields: ['spec'] }],
  ],
  'an immutable field among other complaints': [
    'RoleBinding.rbac.authorization.k8s.io "a:b" is invalid: [subjects[0].name: Required value, roleRef: Invalid value: {"Name":"x"}: cannot change roleRef]',
    [{ type: 'immutable-field', object: { kind: 'RoleBinding', name: 'a:b' }, fields: ['roleRef'] }],
  ],
  'one conflict': [
    `${applying} 1 conflict: conflict with "kubectl-set" using apps/v1: .spec.template.spec.containers[name="app"].image`,
    [{ type: 'apply-conflict', manager: 'kubectl-set', fields: ['spec.template.spec.containers[name=app].image'] }],
  ],
  'conflicts with two managers': [
    `${applying} 3 conflicts: conflicts with "kubectl" with subresource "scale" using apps/v1:\n- .spec.replicas\nconflicts with "argocd":\n- .metadata.labels.app.kubernetes.io/version\n- .spec.paused`,
    [
      { object: { ...web, namespace: 'shop' }, manager: 'kubectl', subresource: 'scale', fields: ['spec.replicas'] },
      { manager: 'argocd', fields: ['metadata.labels["app.kubernetes.io/version"]', 'spec.paused'] },
    ],
  ],
  'an object of another release': [
    'Unable to continue with update: ConfigMap "flags" in namespace "shop" exists and cannot be imported into the current release: invalid ownership metadata; annotation validation error: key "meta.helm.sh/release-name" must equal "billing": current value is "other"',
    [
      {
        type: 'not-importable',
        release: 'billing',
        object: { kind: 'ConfigMap', name: 'flags', namespace: 'shop' },
        owner: { name: 'other' },
        why: expect.stringMatching(/^invalid ownership metadata/),
      },
    ],
  ],
  'an unmarked cluster-scoped object': [
    'unable to continue with install: ClusterRole "reader" in namespace "" exists and cannot be imported into the current release: invalid ownership metadata; annotation validation error: missing key "meta.helm.sh/release-name": must be set to "billing"',
    [{ type: 'not-importable', release: 'billing', object: { kind: 'ClusterRole', namespace: undefined } }],
  ],
  'a removed API': [
    'unable to build kubernetes objects from current release manifest: resource mapping not found for name: "backups" namespace: "" from "": no matches for kind "CronJob" in version "batch/v1beta1"\nensure CRDs are installed first',
    [{ type: 'no-matches', kind: 'CronJob', apiVersion: 'batch/v1beta1', name: 'backups', manifest: 'current' }],
  ],
  'a pending revision': [
    'another operation (install/upgrade/rollback) is in progress',
    [{ type: 'operation-in-progress' }],
  ],
  'force on a server-side release': [
    'invalid operation: cannot use server-side apply and force replace together',
    [{ type: 'force-with-server-side' }],
  ],
  'an invalid value that is not immutable': [
    'cannot patch "web" with kind Deployment: Deployment.apps "web" is invalid: spec.replicas: Invalid value: -1: must be greater than or equal to 0',
    [{ type: 'unrecognised', object: web }],
  ],
  'a timeout': ['context deadline exceeded', [{ type: 'unrecognised', text: 'context deadline exceeded' }]],
};

const printed = (error) => `Error: UPGRADE FAILED: ${error}\n`;
const wrapped = (text) => text.replace(/(.{1,60})(?: |$)/gm, '$1\n').split('\n');
const pastings = {
  'as Helm prints it': printed,
  'as a description': (error) => `Upgrade "billing" failed: ${error}`,
  "after Helm 4's log line": (error) =>
    `level=WARN msg="upgrade failed" name=billing error=${JSON.stringify(error)}\n${printed(error)}`,
  'in a CI log': (error) =>
    `$ helm upgrade billing .\n${printed(error)}Error: Process completed with exit code 1.`
      .replace(/^/gm, '2026-01-02T03:04:05.678Z ')
      .replaceAll('\n', '\r\n'),
  "in Terraform's box": (error) =>
    [
      '\x1b[31m╷\x1b[0m',
      ...wrapped(`\x1b[1mError: \x1b[0m${error}`).map((line) => `\x1b[31m│\x1b[0m ${line}`),
      '│   with module.shop.helm_release.billing,',
      '│   on main.tf line 3, in resource "helm_release" "billing":',
      '│    3: resource "helm_release" "billing" {',
      '╵',
    ].join('\n'),
  'through Slack': (error) =>
    `\`\`\`${printed(error)
      .replace(/"([^"]*)"/g, '“$1”')
      .replaceAll('&', '&amp;')}\`\`\``,
  'with its quotes eaten': (error) => printed(error).replace(/["']/g, ''),
};

describe('parseHelmErrors', () => {
  it.each(Object.entries(cases))('reads %s, however it is pasted', (_, [error, expected]) => {
    for (const [how, paste] of Object.entries(pastings))
      expect(parseHelmErrors(paste(error)), how).toMatchObject(expected);
  });

  it('takes the release from a description', () => {
    expect(parseHelmErrors('Release "shop" failed: boom')).toMatchObject([{ release: 'shop', text: 'boom' }]);
  });

  it('keeps an unknown error beside a known one', () => {
    const types = parseHelmErrors(printed(`${blanked('a')} && quota exceeded`)).map(({ type }) => type);
    expect(types).toEqual(['replace-failed', 'unrecognised']);
  });

  it('finds nothing in blank text', () => {
    expect(parseHelmErrors(' \n│ ')).toEqual([]);
  });

  it('answers for an error that was cut anywhere', () => {
    const errors = Object.values(cases).map(([error]) => printed(error));
    const cut = (error, from, length) => {
      const text = error.slice(from % error.length).slice(0, length);
      expect(parseHelmErrors(text).length > 0).toBe(text.trim() !== '');
    };
    fc.assert(fc.property(fc.constantFrom(...errors), fc.nat(), fc.nat(400), cut), { seed: 1, numRuns: 1000 });
  });
});
