import { readFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { stageStuckPending } from '../../lab/incidents/stuck-pending.js';
import { preflightCodes } from '../../src/analysis/preflight/codes.js';
import { configMap, deployment, newNamespace, readOnly } from '../analysis/drift/support.js';
import { manifestFile, releaseOf, summarise } from '../analysis/preflight/support.js';
import { runCommand } from '../support/in-process.js';
import { kedge } from '../support/kedge.js';
import { lab } from '../support/lab.js';
import { service } from '../support/objects.js';

const settings = (data) => configMap('settings', data);

describe.concurrent('preflight', () => {
  it.each([3, 4] as const)('without write permission, reports what reading shows on Helm %i', async (major) => {
    const web = deployment('web');
    const app = await releaseOf(major, [web, settings({ mode: 'safe' }), service({ loadBalancerIP: '192.0.2.7' })]);
    const env = { KUBECONFIG: await lab.account(readOnly, [app.namespace]) };
    const preflight = (...flags) => kedge(['preflight', 'app', '-n', app.namespace, '-o', 'json', ...flags], { env });
    await app.edit(settings({}), { data: { mode: 'hot' } });
    const next = structuredClone([web, settings({ mode: 'safe' }), service({})]);
    next[0].spec.selector.matchLabels = next[0].spec.template.metadata.labels = { app: 'other' };

    const result = await preflight('--against', await manifestFile(next));
    expect(result.code).toBe(1);
    expect(result.json.unchecked.map(({ reason }) => reason).join()).toMatch(/No dry run for .*Missing permission/);
    expect(summarise(result)).toHaveLength(3);
    expect(summarise(result)).toEqual(summarise(await app.preflight(next)));
    for (const { code } of result.json.findings) expect(preflightCodes).toHaveProperty(code);

    await app.edit(web, { metadata: { annotations: { 'example.com/note': 'kept' } } }, 'some-controller');
    const forced = summarise(await preflight('--force-replace'));
    expect(forced).toContain('force-replace Deployment/web');
    expect(forced).toEqual(summarise(await app.preflight(undefined, '--force-replace')));
  });

  it('reads a first install from a pipe, before its namespace exists', async () => {
    const custom = { apiVersion: 'absent.example.com/v1', kind: 'Gadget', metadata: { name: 'g' } };
    const input = await readFile(await manifestFile([settings({}), custom]), 'utf8');
    const result = await kedge(['preflight', 'app', '-n', 'not-yet', '--against', '-'], { input });
    expect(result.code).toBe(0);
    expect(result.stdout).toContain('Namespace/not-yet');
    expect(result.stdout).toContain('crds folder');
  });

  it('takes no unknown release for a first install without a namespace and a manifest', async () => {
    const { namespace } = await releaseOf(4, [settings({})]);
    await expect(runCommand(['preflight', `${namespace}/apq`])).rejects.toMatchObject({
      hint: 'Did you mean app?',
      terminalHint: 'For a first install, give -n and --against.',
    });
    const file = await manifestFile([settings({})]);
    await expect(runCommand(['preflight', 'no-such-app', '--against', file])).rejects.toMatchObject({
      code: 'not-found',
    });
  });

  it('finds a pending revision, and takes its changes for no hotfix', async () => {
    const { namespace, release, pipelineRender } = await stageStuckPending(lab, {
      helm: 3,
      namespace: await newNamespace('pending'),
    });
    for (const flags of [[], ['--against', pipelineRender]]) {
      const result = await runCommand(['preflight', `${namespace}/${release}`, ...flags]);
      expect(result).toMatchObject({ code: 2, json: { findings: [{ code: 'stuck-pending' }] } });
    }
  });

  it.each([3, 4] as const)("masks secrets in the server's errors and in lost hotfixes on Helm %i", async (major) => {
    const secret = (name, password, rest = {}) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name },
      stringData: { password },
      ...rest,
    });
    const job = (value) => ({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'seed' },
      spec: {
        template: {
          spec: {
            restartPolicy: 'Never',
            containers: [{ name: 'a', image: 'a', env: [{ name: 'DB_PASSWORD', value }] }],
          },
        },
      },
    });
    const frozen = { immutable: true };
    const app = await releaseOf(major, [secret('a', 'zq1', frozen), secret('b', 'zq2'), job('zq3')]);
    await app.edit(secret('b', ''), { stringData: { password: 'zq4' } });
    const next = [secret('a', 'zq5', frozen), secret('b', 'zq2'), job('zq6'), secret('c', 7654321)];
    const result = await app.preflight(next);
    expect(summarise(result)).toEqual([
      'immutable-field Job/seed',
      'immutable-field Secret/a',
      'live-drift Secret/b data.password',
      'object-rejected Secret/c',
    ]);
    expect(result.text + JSON.stringify(result.json)).not.toMatch(/zq\d|enE[x-z0-2]|7654321/);
  });
});
