import { describe, it } from 'vitest';
import { loadFleet } from '../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { podLab } from '../../support/lab.js';
import { configMap, secret } from '../../support/objects.js';
import { claim, cpu, fromLogin, fromSettings, front, hook, job, limitRange, pod, quota, web } from './objects.js';
import { newApp } from './pod-app.js';

const privileged = { securityContext: { privileged: true } };
const weight = (value) => ({ 'helm.sh/hook-weight': String(value) });
const login = secret({ TOKEN: 'zq-hidden' });
const verdictOf = ({ findings, unchecked }) => [
  ...findings.map(({ code, severity }) => `${severity} ${code}`),
  ...unchecked,
];

describe.concurrent('preflight', () => {
  const missing = ['critical reference-missing'];
  it.for([
    ['a Secret that nothing makes', [web(fromLogin('TOKEN'))], missing, 'Create Secret/login'],
    ['a Secret of the same deploy', [login, web(fromLogin('TOKEN'))], [], 'Not checked: whether new pods can pull'],
    [
      'a Secret that a Job makes',
      [hook(job({ args: ['--secret=login'] })), web(fromLogin('TOKEN'))],
      [],
      'Secret/login (Job/seed)',
    ],
    [
      "a hook that needs the manifest's Secret",
      [login, hook(job(fromLogin('TOKEN')))],
      missing,
      'only after this hook',
    ],
    [
      'a hook that needs a later hook',
      [hook(login, weight(1)), hook(job(fromLogin('TOKEN')))],
      missing,
      'lower helm.sh/hook-weight',
    ],
    [
      'a hook that needs an earlier hook',
      [hook(login, weight(-1)), hook(job(fromLogin('TOKEN')))],
      [],
      'whether the hooks succeed',
    ],
    [
      "a hook's Secret that Helm deletes",
      [hook(login, { 'helm.sh/hook-delete-policy': 'hook-succeeded' }), web(fromLogin('TOKEN'))],
      missing,
      'hook-succeeded',
    ],
    ['a test hook', [configMap({}), hook(job(fromLogin('TOKEN')), { 'helm.sh/hook': 'test' })], [], ''],
    ['no replicas', [web(fromSettings, { replicas: 0 })], [], ''],
    [
      'an invalid hook',
      [configMap({}), hook(job({}, { restartPolicy: 'Always' }))],
      ['critical object-rejected'],
      'hook Job/seed',
    ],
    [
      'a pod that only its controller finds invalid',
      [web({ image: 'web:1 ' })],
      ['critical pods-refused'],
      'whitespace',
    ],
    [
      'a LimitRange of the same deploy',
      [limitRange({ max: { cpu: '1' } }), web(cpu('2'))],
      ['critical pods-refused'],
      'LimitRange/bounds',
    ],
    [
      'a quota that demands requests',
      [quota({ 'requests.cpu': '1' }), web()],
      ['critical pods-refused'],
      'resources.requests.cpu is not set',
    ],
    [
      'a LimitRange that supplies them',
      [quota({ 'requests.cpu': '1' }), limitRange({ defaultRequest: { cpu: '10m' } }), web()],
      [],
      '',
    ],
    [
      'claims that fit a quota only one by one',
      [quota({ 'requests.storage': '1500Mi' }), claim(), { ...claim(), metadata: { name: 'more' } }],
      ['critical quota-exceeded'],
      '2Gi',
    ],
    [
      'a selector with a slip',
      [web(), front({ selector: { app: 'wbe' } })],
      ['warning service-unreachable'],
      'app=wbe',
    ],
    ['a Service without a selector', [web(), front({ selector: undefined })], [], ''],
  ] as const)('%s', async ([, next, verdict, words], { expect, onTestFinished }) => {
    const app = await newApp(4);
    onTestFinished(app.remove);
    const result = await app.preflight(next);
    expect(verdictOf(result), JSON.stringify(result)).toEqual(verdict);
    expect(JSON.stringify(result)).toContain(words);
    expect(JSON.stringify(result)).not.toContain('zq-hidden');
  });

  it('does not blame an object for a quota that the same deploy raises', async ({ expect, onTestFinished }) => {
    const app = await newApp(4);
    onTestFinished(app.remove);
    await app.deploy([quota({ services: '0' })], ['--install']);
    await app.refusing(front());
    expect(verdictOf(await app.preflight([quota({ services: '1' }), front()]))).toEqual([]);
  });

  it('serves an account that may only write the manifest', async ({ expect, onTestFinished }) => {
    const app = await newApp(4);
    onTestFinished(app.remove);
    const as = async (...more) => {
      const rules = [
        { apiGroups: ['apps'], resources: ['deployments'], verbs: ['*'] },
        { apiGroups: [''], resources: ['secrets', 'configmaps', ...more], verbs: ['get', 'list'] },
      ];
      const fleet = await loadFleet(noConfig, { path: await podLab.account(rules, [app.namespace]), env: {} });
      return app.preflight([web(privileged, {}, { serviceAccountName: 'unseen' }), hook(job())], [], fleet);
    };
    await app.label({ 'pod-security.kubernetes.io/enforce': 'baseline' });
    await app.refusing(pod(privileged));
    const [narrow, wider] = await Promise.all([as(), as('namespaces')]);
    expect(verdictOf(narrow)).toEqual([]);
    expect(narrow.notes.join('\n')).toMatch(
      /No dry run for hook Job\/seed.*cannot tell whether the server refuses it.*With permission to create pods/s,
    );
    expect(verdictOf(wider)).toEqual(['critical pods-refused']);
  });

  it('blames a refused write, and not the chart, for the Service that it cuts off', async ({
    expect,
    onTestFinished,
  }) => {
    const app = await newApp(3);
    onTestFinished(app.remove);
    await app.deploy([web(), front()], ['--install']);
    const labels = { app: 'shop' };
    const relabelled = web({}, { selector: { matchLabels: labels } });
    relabelled.spec.template.metadata.labels = labels;
    const { findings } = await app.preflight([relabelled, front({ selector: labels })]);
    expect(findings).toMatchObject([
      { code: 'immutable-field' },
      { advice: 'Do not deploy until Deployment/web can be written.' },
    ]);
  });
});
