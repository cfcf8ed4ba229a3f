import { job, newRelease, user, workload } from '../../remediation/actions/support.js';
import { podLab } from '../../support/lab.js';
import { configMap, deployment, secret, service } from '../../support/objects.js';

const object = (apiVersion, kind, name, rest) => ({ apiVersion, kind, metadata: { name }, ...rest });
const rbac = (kind, name, rest) => object('rbac.authorization.k8s.io/v1', kind, name, rest);
const admission = (kind, name, rest) => object('admissionregistration.k8s.io/v1', kind, name, rest);
const web = (container, spec, labels = { app: 'web' }) => workload('Deployment', labels, spec, container);
const size = (storage, rest) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } }, ...rest });
const claim = (storage, rest, name = 'data') =>
  object('v1', 'PersistentVolumeClaim', name, { spec: size(storage, rest) });
const database = (storage, rest, labels) =>
  workload(
    'StatefulSet',
    { app: 'db' },
    { volumeClaimTemplates: [{ metadata: { name: 'data', labels }, spec: size(storage, rest) }] },
  );
const binding = (role) =>
  rbac('RoleBinding', 'reader', {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role },
  });
const budget = object('policy/v1', 'PodDisruptionBudget', 'web', {
  spec: { minAvailable: 1, selector: { matchLabels: { app: 'web' } } },
});
const variables = (list) => list.split(' ').map((pair) => ({ name: pair[0], value: pair.slice(2) }));
const only = (namespace) => ({ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } });
const configMaps = {
  apiGroups: [''],
  apiVersions: ['v1'],
  operations: ['CREATE', 'UPDATE'],
  resources: ['configmaps'],
};
const bound = (app, name = 'data') => app.kubectl('wait', `pvc/${name}`, '--for=jsonpath={.status.phase}=Bound');
const patch = (app, name, body) => app.kubectl('patch', name, '-p', JSON.stringify(body));
const inContainer = (container) => ({ spec: { template: { spec: { containers: [{ name: 'web', ...container }] } } } });
const acceptsConfigMaps = (app) =>
  app.kubectl('create', 'configmap', 'probe', '--from-literal=mode=new', '--dry-run=server').then(
    () => true,
    () => false,
  );

const crd = (namespace, properties) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `widgets.${namespace}.example.com`, {
    spec: {
      group: `${namespace}.example.com`,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } } },
        },
      ],
    },
  });
const widget = (namespace, spec) => object(`${namespace}.example.com/v1`, 'Widget', 'web', { spec });
const text = { type: 'string' };
const crds = (namespace, properties) => ({ 'crds/widget.yaml': JSON.stringify(crd(namespace, properties)) });

const deadWebhook = (namespace) =>
  admission('ValidatingWebhookConfiguration', namespace, {
    webhooks: [
      {
        name: `check.${namespace}.example.com`,
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { service: { namespace, name: 'checker' } },
        rules: [configMaps],
        ...only(namespace),
      },
    ],
  });

async function quota(app, hard) {
  await app.create(object('v1', 'ResourceQuota', 'team', { spec: { hard } }));
  await app.kubectl('wait', 'resourcequota/team', '--for=jsonpath={.status.used}');
}

/**
 * Each deploys `before`, runs `meanwhile`, and deploys `after`, which the server refuses. The findings are `code` and
 * any `besides`, and hold all that it `says`. Then `fixes` are the buttons to press, or `clear` takes the obstacle away
 * by hand. Apart from a rollback, it may offer only those and `offers`.
 */
// prettier-ignore
export const refusals = {
  "a Job's template": () => ({ before: [job('seed:1')], meanwhile: (app) => app.kubectl('wait', 'job/seed', '--for=condition=Complete'), after: [job('seed:{{ .Values.tag }}')], flags: ['--set=tag=2.0.1'], code: 'immutable-field', says: ['image', 'seed:2.0.1', 'supplied value tag', 'runs again'], fixes: ['recreate'] }),
  'the template of a Job that never started': () => ({ before: [job('seed:missing')], after: [job('seed:2')], code: 'immutable-field', besides: ['workload-failing'], says: ['seed:missing'], fixes: ['recreate'] }),
  'a selector that the Service has followed': () => ({ before: [web(), service({ type: 'ClusterIP', selector: { app: 'web' } })], meanwhile: (app) => app.kubectl('rollout', 'status', 'deployment/web'), after: [web({}, {}, { name: 'shop' }), service({ type: 'ClusterIP', selector: { name: 'shop' } })], code: 'immutable-field', says: ['Outage', 'Service/web', 'spec.selector'], fixes: ['recreate'] }),
  "a StatefulSet's larger claims": () => ({ before: [database('1Gi')], meanwhile: (app) => app.kubectl('rollout', 'status', 'statefulset/web'), after: [database('4Gi')], code: 'immutable-field', says: ['volumeClaimTemplates', '4Gi', 'data-web-0', 'orphan'], fixes: ['recreate'] }),
  "a StatefulSet's claims that cannot grow": () => ({ before: [database('1Gi', { storageClassName: 'fixed' })], meanwhile: (app) => app.kubectl('rollout', 'status', 'statefulset/web'), after: [database('4Gi', { storageClassName: 'fixed' })], code: 'immutable-field', says: ['StorageClass/fixed does not allow', 'Keep the size at 1Gi'] }),
  "a StatefulSet's pod management": () => ({ before: [workload('StatefulSet', { app: 'db' })], after: [workload('StatefulSet', { app: 'db' }, { podManagementPolicy: 'Parallel' })], code: 'immutable-field', says: ['spec.podManagementPolicy', 'Parallel'], fixes: ['recreate'] }),
  "a Secret's type": () => ({ before: [secret({ username: 'ann-the-admin' })], after: [{ ...secret({ username: 'ann-the-admin' }), type: 'kubernetes.io/basic-auth' }], code: 'immutable-field', says: ['type', 'basic-auth'], fixes: ['recreate'] }),
  'a frozen ConfigMap and a roleRef': () => ({ before: [{ ...configMap({ mode: 'old' }), immutable: true }, binding('view')], after: [{ ...configMap({ mode: 'new' }), immutable: true }, binding('edit')], code: 'immutable-field', besides: ['immutable-field'], says: ['data.mode', 'roleRef.name'], fixes: ['recreate', 'recreate'] }),
  'a cluster IP': () => ({ before: [service({ type: 'ClusterIP' })], after: [service({ type: 'ClusterIP', clusterIP: 'None' })], code: 'immutable-field', says: ['spec.clusterIP', 'None', 'Do not delete the Service'] }),
  'a claim that was grown by hand': () => ({ before: [claim('1Gi'), configMap({ mode: 'old' })], meanwhile: async (app) => { await bound(app); await patch(app, 'pvc/data', { spec: size('5Gi') }); await app.kubectl('patch', 'pvc/data', '--subresource=status', '-p', '{"status":{"capacity":{"storage":"5Gi"}}}'); }, after: [claim('1Gi'), configMap({ mode: 'new' })], flags: ['--force-conflicts'], code: 'immutable-field', says: ['cannot shrink', 'Set the size to 5Gi'] }),
  "a claim's class": () => ({ before: [claim('1Gi')], meanwhile: bound, after: [claim('1Gi', { storageClassName: 'fixed' })], code: 'immutable-field', says: ['spec.storageClassName', 'Do not delete the claim'] }),
  'a claim that cannot grow': () => ({ before: [claim('1Gi', { storageClassName: 'fixed' })], meanwhile: bound, after: [claim('2Gi', { storageClassName: 'fixed' })], code: 'object-rejected', says: ['StorageClass/fixed does not allow', '2Gi'] }),
  'a variable that was set by hand': () => ({ before: [web()], meanwhile: (app) => app.kubectl('set', 'env', 'deployment/web', 'REGION=eu'), after: [web({ env: [{ name: 'REGION', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }] })], code: 'field-clash', says: ['REGION', 'kubectl-set'], fixes: ['apply-field'] }),
  'a probe that was set by hand': () => ({ before: [web()], meanwhile: (app) => patch(app, 'deployment/web', inContainer({ livenessProbe: { tcpSocket: { port: 80 } } })), after: [web({ livenessProbe: { httpGet: { port: 80 } } })], code: 'field-clash', says: ['livenessProbe.tcpSocket', 'kubectl-patch'], fixes: ['apply-field'] }),
  'a limit that was set by hand': () => ({ before: [web()], meanwhile: (app) => app.kubectl('set', 'resources', 'deployment/web', '--limits=memory=64Mi'), after: [web({ resources: { requests: { memory: '128Mi' } } })], code: 'field-clash', says: ['limits.memory', '64Mi'], fixes: ['apply-field'] }),
  'a probe whose handler was swapped by hand': () => ({ before: [web({ livenessProbe: { httpGet: { port: 80 } } })], meanwhile: (app) => patch(app, 'deployment/web', inContainer({ livenessProbe: { httpGet: null, tcpSocket: { port: 80 } } })), after: [web({ image: 'web:2', livenessProbe: { httpGet: { port: 80 } } })], code: 'field-clash', says: ['tcpSocket'], fixes: ['apply-field'] }),
  'a variable that was pointed at a field by hand': () => ({ before: [web({ env: [{ name: 'REGION', value: 'eu' }] })], meanwhile: (app) => patch(app, 'deployment/web', inContainer({ env: [{ name: 'REGION', value: null, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }] })), after: [web({ image: 'web:2', env: [{ name: 'REGION', value: 'eu' }] })], code: 'field-clash', says: ['valueFrom', 'kubectl-patch'], fixes: ['apply-field'] }),
  'a port that was renumbered by hand': () => ({ before: [service({ type: 'ClusterIP' })], meanwhile: (app) => app.kubectl('patch', 'service/web', '--type=json', '-p', '[{"op":"replace","path":"/spec/ports/0/port","value":8080}]'), after: [service({ type: 'ClusterIP' })], code: 'field-clash', says: ['8080', 'kubectl-patch'], fixes: ['apply-field'] }),
  'a budget that was turned round by hand': () => ({ before: [budget], meanwhile: (app) => patch(app, 'pdb/web', { spec: { minAvailable: null, maxUnavailable: 1 } }), after: [budget], code: 'field-clash', says: ['spec.maxUnavailable'], fixes: ['apply-field'] }),
  'a mount that was added by hand': () => ({ before: [deployment({ volumes: [{ name: 'tmp', emptyDir: {} }] })], meanwhile: (app) => patch(app, 'deployment/web', inContainer({ volumeMounts: [{ name: 'tmp', mountPath: '/debug' }] })), after: [deployment()], code: 'field-clash', says: ['/debug'], fixes: ['apply-field'] }),
  "a label in a StatefulSet's claim template": () => ({ before: [database('1Gi', {}, { chart: 'app-1' })], meanwhile: (app) => app.kubectl('rollout', 'status', 'statefulset/web'), after: [database('1Gi', {}, { chart: 'app-2' })], code: 'immutable-field', says: ['metadata.labels.chart', 'app-2'], fixes: ['recreate'] }),
  'a variable that is set twice': () => ({ before: [web({ env: variables('A=1') })], after: [web({ env: variables('A=3 B=2 A=2') })], code: 'object-rejected', says: ['twice'] }),
  'a resourceVersion in the chart': () => ({ before: [configMap({ mode: 'old' })], after: [{ ...configMap({ mode: 'new' }), metadata: { name: 'settings', resourceVersion: '1' } }], code: 'object-rejected', says: ['has a fixed metadata.resourceVersion, as'] }),
  'a default of the old strategy': () => ({ majors: [4], before: [web()], after: [web({}, { strategy: { type: 'Recreate' } })], code: 'field-clash', says: ['spec.strategy.rollingUpdate'], fixes: ['apply-field'] }),
  'a count that was scaled by hand': () => ({ majors: [4], before: [web({}, { replicas: 1 }), configMap({ mode: 'old' })], meanwhile: (app) => app.kubectl('scale', 'deployment/web', '--replicas=2'), after: [web({ image: 'web:2' }, { replicas: 1 }), configMap({ mode: 'new' })], code: 'ownership-conflict', says: ['spec.replicas', 'mix of versions'], fixes: ['reclaim-fields'] }),
  'a webhook whose Service is gone': (namespace) => ({ before: [configMap({ mode: 'old' }), configMap({ mode: 'old' }, 'flags')], meanwhile: (app) => app.create(deadWebhook(namespace)), isAdmission: true, after: [configMap({ mode: 'new' }), configMap({ mode: 'new' }, 'flags')], code: 'webhook-unavailable', says: [`ValidatingWebhookConfiguration/${namespace}`, 'Service/checker, which does not exist', 'kubectl-create'], fixes: ['bypass-webhook'] }),
  'a webhook without pods, on a first install': (namespace) => ({ meanwhile: (app) => app.create(service({ type: 'ClusterIP', ports: [{ port: 443 }] }, { name: 'checker' }), deadWebhook(namespace)), isAdmission: true, after: [configMap({ mode: 'new' })], code: 'webhook-unavailable', says: ['no pods behind it'], offers: ['bypass-webhook'], clear: (app) => app.kubectl('delete', `validatingwebhookconfiguration/${namespace}`) }),
  'a policy': (namespace) => ({ before: [configMap({ mode: 'old' })], meanwhile: (app) => app.create(admission('ValidatingAdmissionPolicy', namespace, { spec: { matchConstraints: { resourceRules: [configMaps], ...only(namespace) }, validations: [{ expression: "!has(object.data.mode) || object.data.mode != 'new'", message: 'that mode is banned' }] } }), admission('ValidatingAdmissionPolicyBinding', namespace, { spec: { policyName: namespace, validationActions: ['Deny'] } })), isAdmission: true, after: [configMap({ mode: 'new' })], code: 'object-rejected', says: [`ValidatingAdmissionPolicy/${namespace}`, 'that mode is banned', 'data.mode is'], clear: (app) => app.kubectl('delete', `validatingadmissionpolicybinding/${namespace}`) }),
  'a field that only the newer CRD has': (namespace, major) => ({ before: [widget(namespace, { color: 'red' })], filesBefore: crds(namespace, { color: text }), after: [widget(namespace, { color: 'red', shape: 'round' })], files: crds(namespace, { color: text, shape: text }), succeeds: major === 3, code: 'crd-outdated', says: ['spec.shape', 'crds/widget.yaml', `widgets.${namespace}`], fixes: major === 3 ? ['update-crd', 'reapply'] : ['update-crd'] }),
  'a value that only the newer CRD allows': (namespace) => ({ before: [widget(namespace, { color: 'red' })], filesBefore: crds(namespace, { color: { ...text, enum: ['red'] } }), after: [widget(namespace, { color: 'blue' })], files: crds(namespace, { color: { ...text, enum: ['red', 'blue'] } }), code: 'crd-outdated', says: ['spec.color', 'blue'], fixes: ['update-crd'] }),
  'a field that a CRD fixes': (namespace) => ({ before: [widget(namespace, { color: 'red' })], filesBefore: crds(namespace, { color: { ...text, 'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'the paint has dried' }] } }), after: [widget(namespace, { color: 'blue' })], code: 'immutable-field', says: ['spec.color', 'blue'] }),
  'a CRD that was deleted': (namespace) => ({ before: [widget(namespace, { color: 'red' }), configMap({})], filesBefore: crds(namespace, { color: text }), meanwhile: (app) => app.kubectl('delete', `crd/widgets.${namespace}.example.com`), after: [configMap({})], code: 'removed-api', says: ['The CRD of Widget is gone'], offers: ['update-crd'], fixes: ['migrate-api'] }),
  'a CRD that was deleted, and is still needed': (namespace) => ({ before: [widget(namespace, { color: 'red' })], filesBefore: crds(namespace, { color: text }), meanwhile: (app) => app.kubectl('delete', `crd/widgets.${namespace}.example.com`), after: [widget(namespace, { color: 'blue' })], code: 'removed-api', says: [], offers: ['migrate-api'], fixes: ['update-crd'] }),
  'a quota on storage': () => ({ before: [claim('2Gi')], meanwhile: (app) => quota(app, { 'requests.storage': '3Gi' }), after: [claim('2Gi'), claim('2Gi', {}, 'logs')], code: 'object-rejected', says: ['ResourceQuota/team', 'PersistentVolumeClaim/logs', 'PersistentVolumeClaim/data (2Gi)'], clear: (app) => app.kubectl('delete', 'resourcequota/team') }),
  "a quota on a hook's Job": () => ({ before: [configMap({})], meanwhile: (app) => quota(app, { 'count/jobs.batch': '0' }), after: [configMap({}), job('seed:1', { 'helm.sh/hook': 'pre-upgrade' })], code: 'object-rejected', says: ['ResourceQuota/team', 'Job/seed'] }),
  'a LimitRange': () => ({ before: [configMap({})], meanwhile: (app) => app.create(object('v1', 'LimitRange', 'sizes', { spec: { limits: [{ type: 'PersistentVolumeClaim', max: { storage: '1Gi' } }] } })), after: [claim('2Gi')], code: 'object-rejected', says: ['LimitRange/sizes', '2Gi'], clear: (app) => app.kubectl('delete', 'limitrange/sizes') }),
  'a node port that is taken': () => ({ before: [configMap({})], meanwhile: (app) => app.create(service({ type: 'NodePort' }, { name: 'legacy' })), after: async (app) => [service({ type: 'NodePort', ports: [{ port: 80, nodePort: (await app.get('service/legacy')).spec.ports[0].nodePort }] })], code: 'object-rejected', says: ['Service/legacy has node port'], clear: (app) => app.kubectl('delete', 'service/legacy') }),
  'a missing right': (namespace) => ({ before: [secret({})], meanwhile: (app) => app.create(rbac('Role', 'deploy', { rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['*'] }, { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }] }), rbac('RoleBinding', 'deploy', { roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'deploy' }, subjects: [{ kind: 'ServiceAccount', name: 'ci', namespace }] })), after: [secret({}), configMap({})], flags: [`--kube-as-user=system:serviceaccount:${namespace}:ci`], code: 'object-rejected', says: ['configmaps', 'Role/deploy', 'ConfigMap/settings'] }),
  'a namespace that does not exist': (namespace) => ({ before: [secret({})], after: [secret({}), object('v1', 'ConfigMap', 'settings', { metadata: { name: 'settings', namespace: `${namespace}-not` } })], code: 'object-rejected', says: [`Namespace/${namespace}-not still does not exist`] }),
  'a label that is too long': () => ({ before: [configMap({})], after: [{ ...configMap({}), metadata: { name: 'settings', labels: { branch: '{{ .Values.branch }}' } } }], flags: [`--set=branch=${'long-'.repeat(14)}name`], code: 'object-rejected', says: ['metadata.labels.branch', 'supplied value branch', '74 characters'] }),
  'a number in place of text': () => ({ before: [web()], after: [web({ env: [{ name: 'PORT', value: 8080 }] })], code: 'object-rejected', says: ['env[name=PORT].value must be text', 'quote'] }),
  'annotations that are too large': () => ({ before: [configMap({})], after: [{ ...configMap({}), metadata: { name: 'settings', annotations: { dump: 'x'.repeat(270_000) } } }], code: 'object-rejected', says: ['metadata.annotations.dump takes 264 KiB'] }),
};

const remediesOf = (findings) =>
  findings.flatMap(({ remedy, alternatives }) => (remedy ? [remedy, ...alternatives] : []));

/** Stages one of `refusals` with real Helm, and holds what Kedge says and does against it. */
export async function checkRefusal(name, major, expect) {
  const app = await newRelease(major);
  const { namespace, address } = app;
  const { before, meanwhile, after, files, flags = [], ...expected } = refusals[name](namespace, major);
  const create = (...items) =>
    podLab.kubectl(['create', '-n', namespace, '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const admits = (answer) => expected.isAdmission && expect.poll(() => acceptsConfigMaps(app)).toBe(answer);
  const explain = async (...words) => {
    const { findings, unchecked } = await user.explain(address, ...words);
    expect(unchecked).toEqual([]);
    return findings.filter(({ severity }) => severity !== 'info');
  };
  try {
    if (expected.filesBefore) await app.installCrds(expected.filesBefore);
    if (before) await app.deploy(before, [], expected.filesBefore);
    await meanwhile?.({ ...app, create });
    await admits(false);
    const chart = await app.chartOf(Array.isArray(after) ? after : await after(app), files);
    const options = flags.filter((flag) => major === 4 || flag !== '--force-conflicts');
    const deploy = () => app.helm('upgrade', '--install', 'app', chart, '--disable-openapi-validation', ...options);
    const { code, stderr } = await deploy();
    expect(code, stderr).toBe(expected.succeeds ? 0 : 1);

    const codes = [expected.code, ...(expected.besides ?? [])];
    let findings;
    const codesNow = async () => {
      findings = await explain();
      return findings.map((finding) => finding.code);
    };
    await expect.poll(codesNow).toEqual(codes);
    for (const phrase of expected.says) expect(JSON.stringify(findings)).toContain(phrase);
    const allowed = ['rollback', ...(expected.fixes ?? []), ...(expected.offers ?? [])];
    expect(remediesOf(findings).filter(({ runbook }) => !allowed.includes(runbook))).toEqual([]);
    if (!expected.succeeds)
      expect((await explain('--error', stderr)).map((each) => each.subject)).toEqual(
        findings.map((each) => each.subject),
      );

    for (const runbook of expected.fixes ?? []) {
      const find = async () => remediesOf(await explain()).find((remedy) => remedy.runbook === runbook);
      // A new schema takes a moment to be served.
      await expect.poll(find).toBeDefined();
      await user.fix({ ...findings[0], remedy: await find() });
    }
    if (expected.clear) {
      await expected.clear(app);
      expect(await explain()).toMatchObject([{ summary: expect.stringContaining('what blocked it is gone') }]);
    }
    if (!expected.fixes && !expected.clear) return;
    await admits(true);
    await expect.poll(deploy).toMatchObject({ code: 0 });
    expect(await explain()).toEqual([]);
  } finally {
    const kinds = [
      'validatingwebhookconfiguration',
      'validatingadmissionpolicy',
      'validatingadmissionpolicybinding',
      'namespace',
    ];
    await app.kubectl(
      'delete',
      ...kinds.map((kind) => `${kind}/${namespace}`),
      `crd/widgets.${namespace}.example.com`,
      '--ignore-not-found',
      '--wait=false',
    );
  }
}
