import { describe, it } from 'vitest';
import { FaultProxy } from '../../../lab/fault-proxy.js';
import { job, newRelease, user, workload } from '../../remediation/actions/support.js';
import { podLab } from '../../support/lab.js';
import { secret, service } from '../../support/objects.js';
import { terminalUser } from '../../support/terminal-user.js';

const PASSWORD = 'heron-pebble-4410';
const pods = { app: 'web' };
const image = 'web:{{ .Values.tag }}';

function web(container = {}, pod = {}, { kind = 'Deployment', ...spec } = {}) {
  const object = workload(kind, pods, spec, container);
  Object.assign(object.spec.template.spec, pod);
  return object;
}
const recreated = (container, pod) => web(container, pod, { strategy: { type: 'Recreate' } });
const claim = (storageClassName) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'data' },
  spec: { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
const cronJob = (tag) => ({
  ...job(),
  kind: 'CronJob',
  spec: { schedule: '0 0 1 1 *', jobTemplate: { spec: job(`report:${tag}`).spec } },
});
const fromSecret = (key) => ({ env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'login', key } } }] });
const login = secret({ password: PASSWORD }, 'login');

async function limitPods(app) {
  await app.kubectl('create', 'quota', 'team', '--hard=pods=1');
  await app.kubectl('wait', 'quota/team', '--for=jsonpath={.status.used.pods}=1');
}

// prettier-ignore
const failures = {
  'a tag that does not exist': { before: [web()], after: [web({ image })], tag: '2-missing', says: ['web:2-missing', 'supplied value tag', 'Old pods still serve'] },
  'a tag that was left empty': { before: [web()], after: [web({ image })], says: ['InvalidImageName'] },
  'a crash, with its log masked': { before: [login, recreated()], after: [login, recreated({ image })], tag: 'crash-3', outage: true, says: ['exit code 3', 'supplied value tag', 'Log of web: no login with (masked)'] },
  'a kill at the memory limit': { before: [recreated()], after: [recreated({ image: 'web:oom', resources: { limits: { memory: '16Mi' } } })], outage: true, says: ['16Mi', 'memory'] },
  'a missing key': { before: [login, web(fromSecret('password'))], after: [login, web(fromSecret('passwd'))], says: ['Secret/login', 'passwd'] },
  'an init container that fails': { before: [web()], after: [web({}, { initContainers: [{ name: 'migrate', image: 'migrate:crash' }] })], says: ['migrate', 'exit code 1'] },
  'a liveness probe that kills': { before: [recreated()], after: [recreated({ image: 'web:unhealthy', livenessProbe: { httpGet: { path: '/live', port: 80 } } })], outage: true, says: ['liveness probe'] },
  'no node with room': { before: [web()], after: [web({ resources: { requests: { cpu: '2000' } } })], says: ['Insufficient cpu'] },
  'a claim of an unknown class': { before: [web()], after: [claim('gold'), web({}, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] })], says: ['gold'] },
  'a quota': { before: [web()], meanwhile: limitPods, after: [web({}, {}, { replicas: 3 })], says: ['team', 'quota'] },
  'Pod Security': { before: [web()], meanwhile: (app) => app.kubectl('label', 'namespace', app.namespace, 'pod-security.kubernetes.io/enforce=baseline'), after: [web({}, { hostNetwork: true })], says: ['hostNetwork'] },
  'a StatefulSet': { before: [web({}, {}, { kind: 'StatefulSet' })], after: [web({ image: 'web:denied' }, {}, { kind: 'StatefulSet' })], outage: true, says: ['StatefulSet/web', 'web:denied'] },
  'a DaemonSet': { before: [web({}, {}, { kind: 'DaemonSet' })], after: [web({ image: 'web:crash' }, {}, { kind: 'DaemonSet' })], outage: true, says: ['DaemonSet/web', 'exit code 1'] },
  'a Job': { before: [web()], after: [web(), job('seed:crash-2')], hasNoWayBack: true, says: ['Job/seed', 'exit code 2'] },
  "a CronJob's latest run": { before: [web(), cronJob(1)], after: [web(), cronJob('crash-4')], next: (app) => app.kubectl('create', 'job', 'seed-now', '--from=cronjob/seed'), says: ['CronJob/seed', 'exit code 4'] },
};

async function running(major, objects) {
  const app = await newRelease(major);
  await app.deploy(objects);
  await app.kubectl('rollout', 'status', `${objects.find(({ spec }) => spec?.selector?.matchLabels).kind}/web`);
  return app;
}

const problemsOf = async ({ address }) =>
  (await user.explain(address)).findings.filter(({ severity }) => severity !== 'info');

describe.concurrent('a release whose pods do not work', () => {
  it.for(Object.keys(failures).map((name, index) => [name, 3 + (index % 2)]))(
    'explains %s, on Helm %i',
    async ([name, major], { expect }) => {
      const { before, meanwhile, after, tag, next, outage, says, hasNoWayBack } = failures[name];
      const app = await running(major, before);
      await podLab.setLog(app.namespace, 'web', `no login with ${PASSWORD}\n`);
      await meanwhile?.(app);
      await app.deploy(after, tag ? [`--set=tag=${tag}`] : []);
      await next?.(app);

      let findings;
      const told = async () => {
        findings = await problemsOf(app);
        const words = findings.flatMap(({ summary, cause, evidence }) => [summary, cause, ...evidence]).join('\n');
        const isAsBad = findings.every((finding) => finding.outage === outage);
        return isAsBad && [...says, 'evision 2'].every((each) => words.includes(each)) ? 'all' : words;
      };
      await expect.poll(told, { interval: 500 }).toBe('all');
      expect(findings).toMatchObject([
        {
          code: 'workload-failing',
          severity: outage ? 'critical' : 'warning',
          remedy: hasNoWayBack ? null : { runbook: 'rollback', inputs: { to: 1 } },
        },
      ]);
    },
  );

  it.for([
    ['a Service', 'service-unreachable', ['patch', 'service/web', '-p', '{"spec":{"selector":{"track":"blue"}}}']],
    ['an image', 'workload-failing', ['set', 'image', 'deployment/web', 'web=web:missing']],
  ])('has one finding for %s that was broken by hand', async ([, code, edit], { expect }) => {
    const app = await running(4, [web(), service({ type: 'ClusterIP', selector: pods })]);
    await app.kubectl(...edit);
    await expect
      .poll(() => problemsOf(app), { interval: 500 })
      .toMatchObject([{ code, remedy: { runbook: 'reapply' } }]);
    await user.fix((await problemsOf(app))[0]);
    expect(await problemsOf(app)).toEqual([]);
  });

  it('is well again after the fix that it was offered', async ({ expect }) => {
    const app = await running(4, [recreated()]);
    await app.deploy([recreated({ image: 'web:missing' })]);
    await expect.poll(() => problemsOf(app), { interval: 500 }).toMatchObject([{ outage: true }]);
    await user.fix((await problemsOf(app))[0]);
    expect(await problemsOf(app)).toEqual([]);
  });
});

describe.concurrent('a release that only looks broken', () => {
  it('is under way while a large image is pulled, and is not called healthy', async ({ expect }) => {
    const app = await running(3, [recreated()]);
    await app.deploy([recreated({ image: 'web:slow' })]);
    await podLab.podWaiting(app.namespace, 'ContainerCreating');
    const { unconfirmed, exitCode } = await user.explain(app.address);
    expect([await problemsOf(app), exitCode]).toEqual([[], 0]);
    expect(JSON.stringify(unconfirmed)).toContain('Deployment/web');
  });

  it('has no pod by design', async ({ expect }) => {
    const front = service({ type: 'ClusterIP', selector: pods });
    const app = await running(4, [web({}, {}, { replicas: 0 }), front, cronJob(1)]);
    expect(await user.explain(app.address)).toMatchObject({ findings: [], exitCode: 0 });
  });
});

it('reads no pod and no event in a scan, until a status calls for it', async ({ expect, onTestFinished }) => {
  const proxy = await FaultProxy.start(podLab);
  onTestFinished(() => proxy.stop());
  const app = await running(4, [web(), service({ type: 'ClusterIP', selector: pods })]);
  const readsOfScan = async () => {
    const before = proxy.requests.length;
    await terminalUser({ kubeconfig: proxy.kubeconfig }).explain('-n', app.namespace);
    return proxy.requests.slice(before).flatMap(({ summary }) => /pods|events|replicasets/.exec(summary) ?? []);
  };
  expect(await readsOfScan()).toEqual([]);
  await app.kubectl('set', 'image', 'deployment/web', 'web=web:missing');
  await podLab.podWaiting(app.namespace, 'ImagePullBackOff');
  expect(await readsOfScan()).toContain('pods');
});
