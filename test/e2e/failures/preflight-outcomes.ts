import { randomBytes } from 'node:crypto';
import { waitFor } from '../../../lab/processes.js';
import {
  autoscaler,
  claim,
  cpu,
  fromLogin,
  fromSettings,
  front,
  hook,
  job,
  leftOver,
  limitRange,
  object,
  pod,
  web,
  widget,
} from '../../analysis/preflight/objects.js';
import { cluster, newApp } from '../../analysis/preflight/pod-app.js';
import { podLab } from '../../support/lab.js';
import { configMap, secret, service } from '../../support/objects.js';
import { terminalUser } from '../../support/terminal-user.js';

const templated = configMap({ host: '{{ .Values.host }}' });
const generated = secret({ password: '{{ randAlphaNum 16 }}' });
const storing = (claimName) =>
  web(
    { volumeMounts: [{ name: 'data', mountPath: '/data' }] },
    {},
    { volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] },
  );

/** A hand edit is kept, and then the chart renders `mode`. */
const keptHotfix = (mode) => ({
  before: [configMap({ mode: 'safe' })],
  async prepare(app) {
    await app.edit(configMap({}), { data: { mode: 'hot' } });
    await terminalUser({ kubeconfig: podLab.plane.kubeconfig }).run('keep-live', `${app.namespace}/app`);
  },
  next: [configMap({ mode })],
  look: async (app) => (await app.get(configMap({}))).data.mode,
  finds: mode,
});

async function defineWidget(app) {
  const group = `${app.namespace}.example.com`;
  const spec = { type: 'object', properties: { size: { type: 'integer' } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  await app.create(
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `widgets.${group}`, {
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    }),
  );
  await waitFor('Widget to be served', async () => {
    const resource = await cluster.discovery.resource(`${group}/v1`, 'Widget');
    return resource && (await cluster.connection.schemas.shapeOf(resource)).isKnown;
  });
}

async function installDeadWebhook(app) {
  const webhook = {
    name: 'check.example.com',
    clientConfig: { service: { namespace: app.namespace, name: 'gone' } },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': app.namespace } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['services'], operations: ['CREATE'] }],
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await app.create(
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', app.namespace, { webhooks: [webhook] }),
  );
  await app.refusing(front());
}

/**
 * A deploy, what `preflight` says of it, and what Helm and the cluster then do.
 *
 * `before` is installed with `values`, and `prepare` runs. Preflight must give `code` as its one finding, or none without a `code`,
 * and name `says`. Then Helm upgrades to `next`: it fails with `fails`, or succeeds. In the end the controllers
 * report `reports`, or `look` gives `finds`. `helm` is the major that runs in the integration tier; the real tier runs
 * the other, unless it is the `only` one.
 */
export const outcomes = [
  { code: 'stuck-pending', helm: 3, prepare: (app) => app.setStatus('pending-upgrade'), fails: 'another operation' },
  {
    code: 'stuck-uninstalling',
    helm: 4,
    prepare: (app) => app.setStatus('uninstalling'),
    fails: 'has no deployed releases',
  },
  {
    code: 'no-deployed-revision',
    helm: 3,
    prepare: (app) => app.setStatus('unknown'),
    fails: 'has no deployed releases',
  },
  {
    code: 'release-uninstalled',
    helm: 4,
    prepare: (app) => app.setStatus('uninstalled'),
    fails: 'has no deployed releases',
  },
  {
    code: 'removed-api',
    helm: 3,
    next: [object('absent.example.com/v1', 'Gadget', 'g')],
    says: 'Install its CRD',
    fails: 'no matches for kind "Gadget"',
  },
  {
    code: 'record-too-large',
    helm: 4,
    next: ['a', 'b'].map((name) => configMap({ blob: randomBytes(450_000).toString('base64') }, name)),
    says: 'ConfigMap/a',
    fails: 'Too long',
  },
  {
    code: 'hook-blocked',
    helm: 3,
    prepare: (app) => app.create(hook(job(), leftOver)),
    next: [hook(job({ image: 'seed:2' }), leftOver)],
    says: 'before-hook-creation',
    fails: /pre-upgrade hooks failed.*(already exists|field is immutable|Apply failed with 1 conflict)/s,
  },
  {
    code: 'not-adoptable',
    helm: 4,
    prepare: (app) => app.create(configMap({})),
    next: [configMap({})],
    fails: 'cannot be imported',
  },
  {
    code: 'ownership-conflict',
    helm: 4,
    only: true,
    before: [configMap({ mode: 'safe' })],
    prepare: (app) => app.edit(configMap({}), { data: { mode: 'hot' } }),
    next: [configMap({ mode: 'safe' })],
    fails: 'conflict with "kubectl-edit"',
  },
  {
    code: 'live-drift',
    helm: 3,
    only: true,
    before: [configMap({ mode: 'safe' })],
    prepare: (app) => app.edit(configMap({}), { data: { mode: 'hot' } }),
    next: [configMap({ mode: 'safe' })],
    look: async (app) => (await app.get(configMap({}))).data.mode,
    finds: 'safe',
  },
  { ...keptHotfix('safe'), code: 'fix-undone', helm: 3, says: 'undoes the fix of run' },
  { ...keptHotfix('new'), code: 'fix-replaced', helm: 4 },
  { ...keptHotfix('safe'), code: 'fix-not-in-source', helm: 4, withoutManifest: true },
  {
    code: 'immutable-field',
    helm: 3,
    before: [secret({ a: 'b' })],
    next: [{ ...secret({ a: 'b' }), type: 'example.com/token' }],
    says: 'type is Opaque live',
    fails: 'field is immutable',
  },
  {
    code: 'field-clash',
    helm: 4,
    before: [web()],
    prepare: (app) =>
      app.edit(web(), {
        spec: { template: { spec: { containers: [{ name: 'web', env: [{ name: 'TOKEN', value: 'x' }] }] } } },
      }),
    next: [web(fromLogin('TOKEN', true))],
    says: 'kubectl-edit',
    fails: 'may not be specified when `value` is not empty',
  },
  {
    code: 'webhook-unavailable',
    helm: 3,
    prepare: installDeadWebhook,
    next: [front()],
    says: 'Service/gone, which does not exist',
    fails: 'failed calling webhook',
  },
  {
    code: 'crd-outdated',
    helm: 4,
    only: true,
    prepare: defineWidget,
    next: (app) => [widget(app, { size: 1, colour: 'red' })],
    says: 'spec.colour',
    fails: 'field not declared in schema',
  },
  {
    code: 'crd-outdated',
    helm: 3,
    only: true,
    prepare: defineWidget,
    next: (app) => [widget(app, { size: 1, colour: 'red' })],
    says: 'will drop spec.colour',
    look: async (app) => (await app.get(widget(app))).spec,
    finds: { size: 1 },
  },
  {
    code: 'object-rejected',
    helm: 4,
    prepare: (app) => app.limit({ services: '0' }).then(() => app.refusing(front())),
    next: [front()],
    says: 'ResourceQuota/team',
    fails: 'exceeded quota',
  },
  {
    code: 'force-replace',
    helm: 4,
    only: true,
    flags: ['--force-replace'],
    fails: 'server-side apply and force replace',
  },
  {
    code: 'field-dropped',
    helm: 3,
    before: [service({ loadBalancerIP: '192.0.2.7' })],
    next: [service({})],
    look: async (app) => (await app.get(service({}))).spec.loadBalancerIP,
    finds: undefined,
  },
  {
    code: 'pods-refused',
    helm: 4,
    async prepare(app) {
      await app.label({ 'pod-security.kubernetes.io/enforce': 'baseline' });
      await app.refusing(pod({ securityContext: { privileged: true } }));
    },
    next: [web({ securityContext: { privileged: true } })],
    says: 'Pod Security (baseline)',
    reports: 'violates PodSecurity',
  },
  {
    code: 'pods-refused',
    helm: 3,
    async prepare(app) {
      await app.create(limitRange({ min: { cpu: '50m' } }));
      await app.refusing(pod(cpu('10m')));
    },
    next: [web(cpu('10m'))],
    says: 'LimitRange/bounds',
    reports: 'minimum cpu usage per Container',
  },
  {
    code: 'quota-exceeded',
    helm: 4,
    before: [web(cpu('10m'))],
    prepare: (app) => app.limit({ 'requests.cpu': '25m' }),
    next: [web(cpu('10m'), { replicas: 3 })],
    says: 'that takes 30m of requests.cpu',
    reports: 'exceeded quota',
  },
  {
    code: 'quota-exceeded',
    helm: 3,
    before: [web()],
    prepare: (app) => app.limit({ pods: '1' }),
    next: [web({ image: 'web:2' })],
    says: 'no room for a new pod beside the old ones',
    reports: 'exceeded quota',
  },
  {
    code: 'reference-missing',
    helm: 4,
    next: [secret({ USER: 'shop' }), web(fromLogin('TOKEN'))],
    says: 'Secret/login will have no key TOKEN',
    reports: "couldn't find key TOKEN",
  },
  {
    code: 'reference-missing',
    helm: 3,
    next: [web({}, {}, { serviceAccountName: 'runner' })],
    says: 'ServiceAccount/runner',
    reports: 'error looking up service account',
  },
  {
    code: 'reference-missing',
    helm: 4,
    next: [claim({ storageClassName: 'absent' })],
    says: 'StorageClass/absent',
    reports: /storageclass\S* \S*absent\S* not found/,
  },
  {
    code: 'pods-unschedulable',
    helm: 3,
    next: [web(cpu('5000'))],
    says: 'no node is large enough',
    reports: 'Insufficient cpu',
  },
  {
    code: 'service-unreachable',
    helm: 4,
    before: [web(), front()],
    prepare: (app) => waitFor('an endpoint', async () => (await app.endpoints()).length > 0),
    next: [web(), front({ selector: { app: 'web', tier: 'front' } })],
    says: 'tier=front',
    look: (app) => app.endpoints(),
    finds: [],
  },
  {
    code: 'replicas-reset',
    helm: 3,
    before: [web({}, { replicas: 3 })],
    next: [web(), autoscaler],
    says: 'from 3 replicas to 1',
    look: async (app) => (await app.get(web())).spec.replicas,
    finds: 1,
  },
  {
    code: 'config-not-loaded',
    helm: 4,
    before: [configMap({ MODE: 'a' }), web(fromSettings)],
    next: [configMap({ MODE: 'b' }), web(fromSettings)],
    look: async (app) => [(await app.get(configMap({}))).data.MODE, (await app.get(web())).metadata.generation],
    finds: ['b', 1],
  },
  {
    code: 'replicas-fell',
    helm: 4,
    before: [web({}, { replicas: 3 })],
    next: [web()],
    look: async (app) => (await app.get(web())).spec.replicas,
    finds: 1,
  },
  {
    code: 'values-lost',
    helm: 3,
    before: [templated],
    values: 'host=db.prod.example.com',
    next: [templated],
    says: 'host',
    look: async (app) => (await app.get(configMap({}))).data,
    finds: { host: 'localhost' },
  },
  {
    code: 'secret-regenerated',
    helm: 4,
    before: [generated],
    prepare: async (app) => (app.password = (await app.get(secret({}))).data.password),
    next: [generated],
    look: async (app) => (await app.get(secret({}))).data.password === app.password,
    finds: false,
  },
  {
    code: 'data-left-behind',
    helm: 3,
    before: [claim(), storing('data')],
    next: [claim(), { ...claim(), metadata: { name: 'fresh' } }, storing('fresh')],
    look: async (app) => (await app.pods()).map(({ spec }) => spec.volumes[0].persistentVolumeClaim.claimName),
    finds: ['fresh'],
  },
  {
    when: 'a level that only warns, room for one pod of the surge, a Secret from a hook, and optional references',
    helm: 3,
    before: [web({}, { replicas: 2 })],
    async prepare(app) {
      await app.label({ 'pod-security.kubernetes.io/warn': 'restricted' });
      await app.limit({ pods: '3' });
    },
    next: [
      hook(secret({ USER: 'shop' })),
      object('v1', 'ServiceAccount', 'runner'),
      configMap({}),
      service({ type: 'ExternalName', externalName: 'db.example.com', selector: { app: 'db' } }),
      web(
        { env: [...fromLogin('USER').env, ...fromLogin('TOKEN', true).env], ...fromSettings },
        { replicas: 2, strategy: { rollingUpdate: { maxSurge: 2, maxUnavailable: 0 } } },
        { serviceAccountName: 'runner' },
      ),
    ],
    look: (app) => app.settled(),
    finds: true,
  },
];

export const titleOf = ({ code = 'nothing', when, says }) => [code, when ?? says].filter(Boolean).join(': ');

export async function holdAgainstHelm(outcome, major, { expect, onTestFinished }) {
  const { code, before = [], values = '', flags = [], prepare, says = '', fails, reports, look, finds } = outcome;
  const app = await newApp(major);
  onTestFinished(app.remove);
  expect(await app.deploy(before, ['--install', `--set=${values}`])).toMatchObject({ code: 0 });
  await app.settled();
  await prepare?.(app);
  const next = typeof outcome.next === 'function' ? outcome.next(app) : (outcome.next ?? [configMap({})]);

  const { findings, unchecked } = await app.preflight(outcome.withoutManifest ? undefined : next, flags);
  const shown = findings.filter(({ partOf }) => !partOf);
  expect([shown.map((each) => each.code), unchecked], JSON.stringify(findings)).toEqual([code ? [code] : [], []]);
  expect(JSON.stringify(shown)).toContain(says);

  const { stderr, code: status } = await app.deploy(next, ['--reset-values', ...flags]);
  expect(status, stderr).toBe(fails ? 1 : 0);
  if (fails) expect(stderr).toMatch(fails);
  else if (reports) await expect.poll(app.reports).toMatch(reports);
  else await expect.poll(() => look(app)).toEqual(finds);
}
