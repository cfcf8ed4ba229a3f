import { expect, it } from 'vitest';
import { alertWarnings, runbookWarnings } from '../../../src/app/server/alert-wiring.js';
import { readServeSettings } from '../../../src/app/server/settings.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { loadCatalogue } from '../../../src/remediation/runbooks/catalogue.js';

const token = { KEDGE_HOOK_TOKEN: `${'a'.repeat(32)}\n` };
const routes = [{ cluster: 'prod' }];
const settingsOf = (role, env) => readServeSettings(role, { REDIS_URL: 'redis://', SLACK_APP_TOKEN: 'xapp', ...env });

it('opens a port for the hook, unless the process is only a worker', () => {
  expect(settingsOf(undefined, token)).toMatchObject({ port: 3000, hookToken: 'a'.repeat(32) });
  expect([settingsOf('worker', token).port, settingsOf(undefined, { KEDGE_HOOK_TOKEN: ' ' }).port]).toEqual([
    undefined,
    undefined,
  ]);
});

it.each([
  [routes, undefined, token, []],
  [[], undefined, {}, []],
  [routes, 'worker', {}, []],
  [routes, 'slack', {}, ['KEDGE_HOOK_TOKEN is not set']],
  [[], undefined, token, ['every alert is dropped']],
  [routes, undefined, { KEDGE_HOOK_TOKEN: 'abc' }, ['short enough to guess']],
])('says when the routes and the token do not go together (%#)', (alerts, role, env, expected) => {
  expect(alertWarnings({ alerts }, settingsOf(role, env), ['prod'])).toEqual(
    expected.map((text) => expect.stringContaining(text)),
  );
});

it('does not start with a route to a cluster that the kubeconfig lacks', () => {
  expect(() => alertWarnings({ alerts: routes }, settingsOf(undefined, token), ['kind'])).toThrow(
    'names the cluster prod',
  );
});

it('says which routes name a runbook that could not be planned', async () => {
  const alerts = [
    {},
    { runbook: 'restart', inputs: { object: 'Deployment/web' } },
    { runbook: 'restrat', inputs: {} },
    { runbook: 'restart', inputs: {} },
  ];
  expect(runbookWarnings({ alerts }, await loadCatalogue(noConfig))).toEqual([
    expect.stringMatching(/^alerts\[2\].*restart/),
    expect.stringMatching(/^alerts\[3\].*object/),
  ]);
});
