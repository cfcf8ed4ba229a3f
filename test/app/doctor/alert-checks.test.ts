import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { checkHook, checkRoutes } from '../../../src/app/doctor/alert-checks.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { configSchema } from '../../../src/platform/config/schema.js';
import { loadCatalogue } from '../../../src/remediation/runbooks/catalogue.js';

const catalogue = await loadCatalogue(noConfig);
const fleet = { names: ['prod'], members: [{ name: 'prod', environment: 'production' }] };
const route = { cluster: 'prod', channel: 'C1' };
const restart = { ...route, runbook: 'restart', inputs: { object: 'Deployment/web' } };
const KEDGE_HOOK_TOKEN = 'f'.repeat(64);
const said = (checks) => checks.map(({ status, detail, fix }) => `${status}: ${detail} ${fix}`).join('\n');

// prettier-ignore
it.each([
  ['neither routes nor a token', [], {}, /^$/],
  ['routes without a token', [route], { KEDGE_HOOK_TOKEN: ' ' }, /^failed: .*KEDGE_HOOK_TOKEN is not set/],
  ['a token without routes', [], { KEDGE_HOOK_TOKEN }, /^warning: .*every alert is dropped/],
  ['a short token', [route], { KEDGE_HOOK_TOKEN: 'abc' }, /^warning: .*short enough to guess/],
  ['a port that changes', [route], { KEDGE_HOOK_TOKEN, PORT: '0' }, /^failed: PORT is 0/],
  ['Socket Mode on loopback', [route], { KEDGE_HOOK_TOKEN, SLACK_APP_TOKEN: 'x' }, /^unchecked: .*port 3000, only from this machine/],
  ['a container', [route], { KEDGE_HOOK_TOKEN, HOST: '0.0.0.0', PORT: '8080' }, /^unchecked: Kedge takes alerts on port 8080\. /],
])('judges the hook with %s', (_name, alerts, env, expected) => {
  expect(said(checkHook({ alerts }, env))).toMatch(expected);
});

// prettier-ignore
it.each([
  ['is sound', [restart], {}, /^ok: .* with a plan of restart/],
  ['names no cluster', [{ ...route, cluster: 'prdo' }], {}, /^failed: .*Did you mean prod/],
  ['posts where it may not', [route], { channels: ['C2'] }, /^failed: Kedge may not post about prod in C1/],
  ['names no runbook', [{ ...route, runbook: 'restrat' }], {}, /^failed: .*Did you mean restart/],
  ['lacks an input', [{ ...route, runbook: 'restart' }], {}, /^failed: .*needs the input object/],
  ['names a runbook for objects', [{ ...route, runbook: 'pin-source' }], {}, /^failed: .*runs on an object/],
  ['names a disabled runbook', [restart], { runbooks: { restart: { disabled: true } } }, /^failed: .*is disabled on prod/],
  ['has nobody to approve', [restart], { approvals: 0, approvers: [], requesters: ['U1'] }, /^failed: .*needs 1 approver/],
  ['has nobody on both lists', [restart], { runbooks: { restart: { approvers: ['U2'] } } }, /^failed: .*too few may approve/],
  ['is approved by a group', [restart], { approvals: 2, approvers: ['S1'] }, /^ok/],
  ['follows a wider one', [route, { ...route, match: { a: 'b' } }], {}, /^ok.*\nwarning: It gets no alert, since alerts\[0\]/],
  ['follows a narrower one', [{ ...route, match: { a: 'b' } }, route], {}, /^ok.*\nok/],
])('judges a route that %s', (_name, alerts, production, expected) => {
  const config = configSchema.parse({ version: 1, alerts, environments: { production: { approvers: ['U1'], ...production } } });
  expect(said(checkRoutes(config, catalogue, fleet))).toMatch(expected);
});

it('accepts the routes that the example config has in comments', () => {
  const [, example] = /^(# alerts:[^]*?)\n\n/m.exec(readFileSync('kedge.example.yaml', 'utf8'));
  const config = configSchema.parse({
    version: 1,
    ...parse(example.replace(/^# /gm, '')),
    environments: { production: { approvers: ['U1'] } },
  });
  expect(said(checkRoutes(config, catalogue, fleet))).toMatch(/^ok.*\nok.*$/);
});
