import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { labConfig, startBot, writeConfig } from '../../../lab/bot.js';
import { kubeconfigText } from '../../../lab/control-plane.js';
import { freePort, runProgram } from '../../../lab/processes.js';
import { ids, startSlack, textOf } from '../../../lab/slack/index.js';
import { projectRoot, tools, toolsFolder } from '../../../lab/tools.js';
import { startValkey } from '../../../lab/valkey.js';
import { parseManifest } from '../../../src/model/manifest/documents.js';
import { kedge } from '../../support/kedge.js';
import { lab } from '../../support/lab.js';
import { scaledRelease } from './support.js';

const chart = join(projectRoot, 'deploy/chart');
let home, shop, bank, slack, valkey;

beforeAll(async () => {
  [home, shop, bank, slack, valkey] = await Promise.all([
    lab.namespace('kedge'),
    scaledRelease('shop'),
    scaledRelease('bank'),
    startSlack(),
    startValkey(),
  ]);
  await lab.kubectl(['label', 'namespace', home, 'pod-security.kubernetes.io/enforce=restricted']);
});
afterAll(() => Promise.all([slack.stop(), valkey.stop(), lab.tryHelm(4, ['uninstall', 'kedge', '-n', home])]));

/** Installs or upgrades the chart, and gives a kubeconfig with a token of its ServiceAccount. */
async function install(values, helm = 4) {
  const folder = await lab.folder({ 'values.yaml': JSON.stringify({ image: { repository: 'kedge' }, ...values }) });
  await lab.helm(helm, ['upgrade', '--install', 'kedge', chart, '-n', home, '-f', join(folder, 'values.yaml')]);
  const token = (await lab.kubectl(['-n', home, 'create', 'token', 'kedge'])).trim();
  const KUBECONFIG = join(await lab.folder({ config: kubeconfigText({ ...lab.plane, token }) }), 'config');
  return { KUBECONFIG, token };
}

/** The environment of the Deployment's container, with its config file and its Secret, on loopback. */
async function podEnvironment(KUBECONFIG) {
  const [container] = (await lab.get(home, 'deployment/kedge')).spec.template.spec.containers;
  const env = Object.fromEntries(container.env.map(({ name, value }) => [name, value]));
  const mount = container.volumeMounts.find(({ name }) => name === 'config').mountPath;
  const folder = await lab.folder((await lab.get(home, 'configmap/kedge')).data);
  expect(env).toMatchObject({ HOST: '0.0.0.0', PORT: String(container.ports[0].containerPort) });
  const local = { HOST: '127.0.0.1', PORT: String(await freePort()), KUBECONFIG };
  return {
    container,
    env: { ...slack.socketEnv, ...env, ...local, KEDGE_CONFIG: env.KEDGE_CONFIG.replace(mount, folder) },
  };
}

async function can(KUBECONFIG, ...question) {
  return (
    await runProgram(tools.kubectl, ['auth', 'can-i', ...question], { env: { ...lab.env, KUBECONFIG } })
  ).stdout.trim();
}

it('only reads by default: a fix is refused, naming the permission', async () => {
  const { KUBECONFIG } = await install({}, 3);
  const env = { KUBECONFIG };
  const { code, json } = await kedge(['explain', shop.name, '-o', 'json'], { env });
  expect([code, json.findings.map((finding) => finding.code)]).toEqual([2, ['live-drift']]);
  const refused = await kedge([...shop.fix, '--yes'], { env });
  expect(refused.code).toBe(1);
  expect(refused.stderr).toMatch(
    new RegExp(
      `Missing permission on cluster lab: (patch deployments.apps|create secrets) in namespace ${shop.namespace}`,
    ),
  );
  expect(await shop.replicas()).toBe(5);
  expect(await lab.kubectl(['-n', home, 'get', 'services', '-o=name'])).toBe('service/kedge\n');
  // A get on these runs commands.
  expect(await can(KUBECONFIG, 'get', 'pods', '--subresource=exec', '-n', shop.namespace)).toBe('no');
  expect(await can(KUBECONFIG, 'get', 'nodes', '--subresource=proxy')).toBe('no');
  expect(await can(KUBECONFIG, 'get', 'pods', '--subresource=log', '-n', shop.namespace)).toBe('yes');
  // The releases of other tests hold custom resources, which these roles do not cover.
  const production = { namespaces: [shop.namespace], allowClusterScopedReads: true };
  const KEDGE_CONFIG = await writeConfig(lab, { ...labConfig, environments: { production } });
  const { stdout } = await kedge(['doctor'], { env: { ...env, KEDGE_CONFIG } });
  expect(stdout).toContain('and their pods and events.\n');
});

it('writes CRDs and webhooks only when asked to, and never deletes them', async () => {
  const questions = ['patch', 'delete'].flatMap((verb) => [
    [verb, 'crds'],
    [verb, 'validatingwebhookconfigurations'],
  ]);
  const answers = async (rbac) => {
    const { KUBECONFIG } = await install({ rbac: { writeNamespaces: [shop.namespace], ...rbac } });
    return () => Promise.all(questions.map((question) => can(KUBECONFIG, ...question)));
  };
  await expect.poll(await answers({ writeCrds: true })).toEqual(['yes', 'no', 'no', 'no']);
  await expect.poll(await answers({ writeWebhooks: true })).toEqual(['no', 'yes', 'no', 'no']);
});

it('makes a pod that the restricted Pod Security Standard admits', async () => {
  const { spec } = (await lab.get(home, 'deployment/kedge')).spec.template;
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'kedge' }, spec };
  expect(await lab.kubectl(['-n', home, 'create', '--dry-run=server', '-f', '-'], JSON.stringify(pod))).toContain(
    'created',
  );
  expect(spec.containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
});

it('fixes from Slack in the namespace that opted in, and nowhere else', { tags: 'slow' }, async (test) => {
  const { KUBECONFIG } = await install({
    redisUrl: valkey.url,
    config: {
      environments: { production: { approvers: [ids.approver], requesters: [ids.requester] } },
      alerts: [{ cluster: 'in-cluster', channel: ids.ops }],
      watches: [{ name: 'deploys', scope: 'in-cluster', channel: ids.ops }],
    },
    hookTokenSecret: 'hook',
    rbac: { readNamespaces: [bank.namespace], writeNamespaces: [shop.namespace] },
  });
  const { container, env } = await podEnvironment(KUBECONFIG);
  expect(container.env).toContainEqual({
    name: 'KEDGE_HOOK_TOKEN',
    valueFrom: { secretKeyRef: { name: 'hook', key: 'token' } },
  });
  env.KEDGE_HOOK_TOKEN = 'f'.repeat(64);
  const bot = await startBot(lab, env);
  test.onTestFinished(() => bot.stop());
  for (const probe of [container.startupProbe, container.livenessProbe, container.readinessProbe])
    expect((await fetch(`http://127.0.0.1:${env.PORT}${probe.httpGet.path}`)).status).toBe(200);

  expect((await lab.get(home, 'service/kedge-hook')).spec).toMatchObject({
    publishNotReadyAddresses: true,
    ports: [{ port: 3000, targetPort: container.ports[0].name }],
  });
  const local = `http://127.0.0.1:${env.PORT}`;
  expect((await fetch(`${local}/hooks/alertmanager`, { method: 'POST' })).status).toBe(401);
  await expect
    .poll(async () => (await (await fetch(`${local}/metrics`)).text()).match(/^kedge_watch_up.* 1$/gm))
    .toHaveLength(2);

  await slack.command(shop.fix.join(' '));
  const plan = await slack.waitForMessage((message) => slack.buttonsOf(message).includes('Approve'));
  await slack.click(plan, 'Approve', { user: ids.approver });
  await expect.poll(() => textOf(plan)).toContain('Succeeded');
  expect(await lab.kubectl(['-n', shop.namespace, 'get', 'events'])).toContain('KedgeApplied');
  await slack.command(bank.fix.join(' '));
  await slack.waitForMessage(new RegExp(`Missing permission .* in namespace ${bank.namespace}`));
  expect([await shop.replicas(), await bank.replicas()]).toEqual([2, 5]);
  expect(await can(KUBECONFIG, 'list', 'secrets', '-n', home)).toBe('no');
  expect(await can(KUBECONFIG, 'create', 'rolebindings', '-n', shop.namespace)).toBe('no');

  const { code, stdout } = await kedge(['doctor'], { env });
  expect(stdout).toContain(`leave Events in ${shop.namespace}. It only reads ${bank.namespace}.`);
  expect(stdout).toContain('ok: watch deploys. It may watch the records of 2 releases.');
  expect(stdout).not.toContain('runbooks could also');
  expect([code, stdout]).toEqual([0, expect.stringContaining('0 failed, 0 warnings, 1 not checked')]);
});

it('gives a Kedge that runs elsewhere a kubeconfig that stands alone, and can repair a record', async () => {
  const { token } = await install({ accountOnly: true, image: {}, rbac: { writeNamespaces: [bank.namespace] } });
  expect(await lab.kubectl(['-n', home, 'get', 'deployments', '-o', 'name'])).toBe('');
  // The lab runs no token controller.
  await lab.kubectl(['-n', home, 'patch', 'secret/kedge-token', '-p', JSON.stringify({ stringData: { token } })]);
  const PATH = toolsFolder + delimiter + process.env.PATH;
  const { stdout } = await runProgram(join(projectRoot, 'deploy/account-kubeconfig'), [home], {
    env: { ...lab.env, PATH },
  });
  expect(stdout).not.toContain(lab.plane.folder);
  const env = { KUBECONFIG: join(await lab.folder({ config: stdout }), 'config') };

  await lab.helm(3, ['rollback', 'web', '1', '-n', bank.namespace]);
  const repair = await kedge(['run', 'rollback', bank.name, 'to=1', '--yes', '-o', 'json'], { env });
  expect(repair.json.state).toBe('succeeded');
});

it.each([
  [[], 'Set image.repository'],
  [['rbac.writeNamespace={shop}'], 'writeNamespace'],
  [['rbac.writeNamespaces={*}'], 'writeNamespaces'],
  [['rbac.extraApiGroups={*}'], 'extraApiGroups'],
  [['redisUrl=redis://:password@valkey'], 'redisUrl'],
])('refuses the values %j', async (sets, message) => {
  const { code, stderr } = await lab.tryHelm(4, ['template', chart, ...sets.flatMap((set) => ['--set', set])]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});

it("carries the package's version", async () => {
  const read = async (path) => parse(await readFile(join(projectRoot, path), 'utf8'));
  expect((await read('deploy/chart/Chart.yaml')).appVersion).toBe((await read('package.json')).version);
});

it.for([
  ['the default', {}, ['--max-old-space-size=614']],
  ['1.5G', { resources: { limits: { memory: '1.5G' } } }, ['--max-old-space-size=858']],
  ['a number of bytes', { resources: { limits: { memory: 2 ** 31 } } }, ['--max-old-space-size=1228']],
  ['no limit', { resources: { limits: null } }, []],
  ['options of the user', { extraEnv: [{ name: 'NODE_OPTIONS', value: '--own' }] }, ['--own']],
])('sizes the heap from the memory limit, with %s', async ([, values, expected]) => {
  const folder = await lab.folder({ 'values.yaml': JSON.stringify({ image: { repository: 'kedge' }, ...values }) });
  for (const major of [3, 4]) {
    const args = ['template', chart, '-s', 'templates/deployment.yaml', '-f', join(folder, 'values.yaml')];
    const [{ body }] = parseManifest(await lab.helm(major, args), 'The Deployment');
    const options = body.spec.template.spec.containers[0].env.filter(({ name }) => name === 'NODE_OPTIONS');
    expect(options.map(({ value }) => value)).toEqual(expected);
  }
});
