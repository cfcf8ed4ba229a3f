import { describe, expect, it } from 'vitest';
import { secret } from '../../../support/objects.js';
import { itIsQuietAbout, itReports, says } from '../diagnoses/table.js';
import { database, explained, object, predicted, workload } from './shop.js';

const authorities = [
  `-----BEGIN CERTIFICATE-----
MIIBLDCB36ADAgECAhQq6bYSYXkgS35AfobJrGoh2deowTAFBgMrZXAwDDEKMAgG
A1UEAwwBYTAeFw0yNjEyMjYxOTU3MzJaFw0yNjEyMjcxOTU3MzJaMAwxCjAIBgNV
BAMMAWEwKjAFBgMrZXADIQA5SDZyeGr37HJx6ZzlvTkL5o/NXVrPyRpdwBPEgSzO
hqNTMFEwHQYDVR0OBBYEFEOFJdATs2x8ZZBpLJu3pk38K1XpMB8GA1UdIwQYMBaA
FEOFJdATs2x8ZZBpLJu3pk38K1XpMA8GA1UdEwEB/wQFMAMBAf8wBQYDK2VwA0EA
q5Fr8pHzlt2/5V9vo+uUo89bpFVw8a8XMCeiHfALltzuLcTHRJ0kBEf5HORHBefd
3XJzfXuibVh4zOb+rNKpDw==
-----END CERTIFICATE-----`,
  `-----BEGIN CERTIFICATE-----
MIIBLDCB36ADAgECAhRwfScyM1SMEHAYMEcroxwhlUDydDAFBgMrZXAwDDEKMAgG
A1UEAwwBYjAeFw0yNjEyMjYxOTU3MzJaFw0yNjEyMjcxOTU3MzJaMAwxCjAIBgNV
BAMMAWIwKjAFBgMrZXADIQBIgFHo9JWh4QKIXikk3lbTTqkzX1eAXdQ2b4z717qR
fqNTMFEwHQYDVR0OBBYEFKgxCY0LTAfxbFgddZgzvz+FgKWDMB8GA1UdIwQYMBaA
FKgxCY0LTAfxbFgddZgzvz+FgKWDMA8GA1UdEwEB/wQFMAMBAf8wBQYDK2VwA0EA
2s6UE7lJU9qRvw8kQ6B5Phe/Uncnb/MEEmsAhqAu3JxNQEGG8QfxUgNWjHywtTuu
S9znJsM+CVw+9MRN5yAaBA==
-----END CERTIFICATE-----`,
];
const [first, second, third] = ['Xq7Lm2Pz9Rt4', 'b8Kd3Vw6Yh1N', 'Jf5Sc0Ge7Ua2'];
const random = { 'templates/secret.yaml': '{{ .Values.password | default (randAlphaNum 12) }}' };
const lookingUp = {
  'templates/secret.yaml': '{{ (lookup "v1" "Secret" "" "login").data | default (randAlphaNum 12) }}',
};
const container = { envFrom: [{ secretRef: { name: 'login' } }] };
const restarting = (sum) => workload('Deployment', 'web', { container, annotations: { 'checksum/secret': sum } });
const webhook = (pem) =>
  object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'web', {
    webhooks: [{ name: 'a', clientConfig: { caBundle: btoa(`${pem}\n`) } }],
  });

const withPassword = (password, rest = {}) => ({
  objects: [secret({ password }), database('db', { container })],
  templates: random,
  ...rest,
});
/** Two revisions that differ in what `objectsOf` makes of each value. */
const twice = (objectsOf, values = [first, second], rest = {}) =>
  values.map((value) => ({ objects: [objectsOf(value)].flat(), templates: random, ...rest }));
const drawn = [withPassword(first), withPassword(second)];
const regenerated = (rest = {}) => ({ code: 'secret-regenerated', subject: 'Secret/login', ...rest });
const restoring = (from) => `restore-field object=Secret/login field=stringData.password from=${from}`;

// prettier-ignore
describe('afterwards', () => {
  itReports(explained, {
    "a database's password": [drawn, regenerated({ severity: 'critical', summary: says('gave password in Secret/login', 'locked out'), evidence: says('StatefulSet/db'), remedies: [restoring(1), 'rollback to=1'] })],
    'the first value of several': [[...drawn, withPassword(third)], regenerated({ remedies: [restoring(1)], advice: says('--revision 1') })],
    'it after a revision that kept the new value': [[...drawn, withPassword(second)], regenerated({ summary: says('Revision 2') })],
    'it again after a rollback': [[...drawn, withPassword(first, { description: 'Rollback to 1' }), withPassword(third)], regenerated({ remedies: [restoring(3), 'rollback to=3'] })],
    'a supplied password that was lost': [[withPassword(first, { values: { password: first } }), withPassword(second)], regenerated({ cause: says('password went missing') })],
    'it where the template is not stored': [drawn.map((each) => ({ ...each, templates: {} })), regenerated()],
    'an encryption key, although all pods restart': [twice((key) => [secret({ 'fernet-key': key }), restarting(btoa(key))]), regenerated({ summary: says('encrypted') })],
    'a key inside a file': [twice((key) => secret({ 'app.ini': `mode = live\nsecret_key = ${key}\n` })), regenerated({ remedies: ['rollback to=1'] })],
    'a password inside a URL': [twice((key) => secret({ url: `postgres://app:${key}@db/app` })), regenerated({ summary: says('locked out') })],
    'a token under pods that do not restart': [twice((token) => [secret({ token }), restarting('same')]), regenerated({ severity: 'warning' })],
    'a key in a ConfigMap': [twice((key) => object('v1', 'ConfigMap', 'app', { data: { mode: key.toLowerCase(), SECRET_KEY: key } })), regenerated({ subject: 'ConfigMap/app', summary: says('gave SECRET_KEY in') })],
    "a password in a database's variable": [twice((value) => database('db', { container: { env: [{ name: 'PASSWORD', value }] } })), regenerated({ subject: 'StatefulSet/db', severity: 'critical', remedies: ['rollback to=1'] })],
    "a cluster's cookie, although its pods restart": [twice((cookie) => [secret({ cookie }), database('db', { container, annotations: { checksum: btoa(cookie) } })]), regenerated()],
    'a CA that others trust': [twice((pem) => secret({ 'ca.crt': pem }), authorities), regenerated({ summary: says('old CA') })],
    'two Secrets as one finding': [twice((password) => [secret({ password }), secret({ password }, 'copy')]), regenerated({ evidence: says('Secret/copy') })],
    'a hand edit only as a note': [{ revisions: drawn, edits: [{ object: 'Secret/login', field: 'data.password', value: btoa(first) }] }, regenerated({ severity: 'info', remedies: [] })],
  });

  itIsQuietAbout(explained, {
    'a new password that is supplied': [withPassword(first), withPassword(second, { values: { password: second } })],
    'one that is supplied as base64': [withPassword(first), withPassword(second, { values: { password: btoa(second) } })],
    'the old password supplied afterwards': [...drawn, withPassword(first, { values: { password: first } })],
    'a rollback to the old password': [...drawn, withPassword(third), withPassword(first, { description: 'Rollback to 1' })],
    'a chart that draws nothing': drawn.map((each) => ({ ...each, templates: { 'templates/secret.yaml': '{{ .Values.seed | sha256sum }}' } })),
    "a webhook's CA that changes with its caBundle": twice((pem) => [secret({ 'ca.crt': pem }), webhook(pem)], authorities),
    "a file that holds the chart's version": twice((version) => secret({ 'app.yaml': `version: ${version}\npassword: ${first}\n` }), ['1.0.0', '1.1.0']),
    'a URL with another host': twice((host) => secret({ url: `postgres://app:${first}@${host}/app` }), ['db-a', 'db-b']),
    'a hash with a new salt, and its time': twice((n) => secret({ 'admin.password': `$2a$10$${n}abcdefgh`, 'admin.passwordMtime': `2026-03-0${n}T12:00:00Z` }), ['1', '2']),
    'a token that all its pods get at once': twice((token) => [secret({ haSharedSecret: token }), restarting(btoa(token))]),
    'a token whose pods were restarted by hand': { revisions: twice((token) => [secret({ token }), restarting('same')]), edits: [{ object: 'Deployment/web', field: 'spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]', value: '2026-03-02T12:00:00Z' }] },
    'a token in a variable, which restarts its only holder': twice((value) => workload('Deployment', 'web', { container: { env: [{ name: 'TOKEN', value }] } })),
    'a host name beside a random password': twice((host) => secret({ host, password: first }), ['shop-db-a', 'shop-db-b']),
    'a login made from a supplied password': [first, second].map((password) => ({ objects: [secret({ login: `admin/${password}` })], templates: random, values: { password } })),
    'what is long past': { revisions: drawn, daysLater: 15 },
  });

  it('shows no value', async () => {
    const text = JSON.stringify(await explained([withPassword(first, { values: { password: first, db: { url: `x://a:${first}@b` } } }), withPassword(second)]));
    for (const value of [first, second]) expect(text).not.toMatch(new RegExp(`${value}|${btoa(value)}`));
  });
});

// prettier-ignore
describe('beforehand', () => {
  const unstored = (each) => ({ ...each, templates: {} });

  itReports(predicted, {
    'a random password': [drawn, regenerated({ severity: 'critical', summary: says('The upgrade gives') })],
    'a supplied password that gives way to a random one': [[withPassword(first, { values: { password: first } }), withPassword(second)], regenerated()],
    'a template that is not stored, with that doubt': [drawn.map(unstored), regenerated({ severity: 'warning', summary: says('may give'), cause: says('--dry-run=server') })],
    'a lookup that failed last time': [[first, second, third].map((each) => withPassword(each, { templates: lookingUp })), regenerated()],
  });

  itIsQuietAbout(predicted, {
    'a lookup, which helm template cannot do': [withPassword(first, { templates: lookingUp }), withPassword(second)],
    'a value that the last upgrade kept': [withPassword(first), ...drawn].map(unstored),
    'a password that is now supplied': [withPassword(first), withPassword('correct-horse-battery')],
    'a supplied password that is changed': [withPassword('old-and-chosen', { values: { password: 'old-and-chosen' } }), withPassword('new-and-chosen')],
  });
});
