import { describe, expect, it } from 'vitest';
import { KedgeError } from '../../../src/base/errors.js';
import { parsePath } from '../../../src/model/manifest/field-path.js';
import { Masker } from '../../../src/model/masking/masker.js';
import { fullAccess } from '../../../src/platform/kube/access.js';

const pem = `-----BEGIN RSA ${'PRIVATE'} KEY-----\nhunter2\n-----END RSA ${'PRIVATE'} KEY-----`;
const shown = (root) => new Masker(fullAccess).learnObjects([root]).field(root, []);
const env = (name, value = 'hunter2') => ({ env: [{ name, value }] });

describe('by place and form', () => {
  it.each([
    { kind: 'Secret', data: { name: 'hunter2' } },
    { kind: 'Secret', stringData: { 'config.yaml': 'hunter2' } },
    { extraObjects: [{ kind: 'Secret', stringData: { a: 'hunter2' } }] },
    { metadata: { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': 'hunter2' } } },
    ...[
      'DB_PASSWORD',
      'PGPASSWORD',
      'AWS_SECRET_ACCESS_KEY',
      'GITHUB_TOKEN',
      'SENTRY_DSN',
      'STRIPE_KEY',
      'MYSQL_PWD',
    ].map((name) => env(name)),
    ...['password', 'adminPassword', 'apiKey', 'apikey', 'client-secret', 'secretKeyBase', 'tls.key'].map((key) => ({
      a: { [key]: 'hunter2' },
    })),
    { credentials: { aws: 'hunter2' } },
    { tokens: ['hunter2'] },
    { args: ['--password', 'hunter2'] },
    { args: ['--db-password=hunter2'] },
    env('URL', 'postgres://app:hunter2@db/app'),
    env('URL', 'redis://:p@hunter2@db'),
    env('URL', 'https://example.com/?a=b&access_token=hunter2'),
    { data: { 'app.ini': '[db]\npassword = hunter2\n' } },
    { data: { 'app.json': '{"password":"a hunter2"}' } },
    { data: { 'app.yaml': 'db:\n  password: correct hunter2\n' } },
    { data: { 'app.yaml': 'db:\n  password: |\n    hunter2\n' } },
    { data: { a: 'Authorization: Bearer hunter2' } },
    { data: { a: pem } },
  ])('hides %j', (root) => {
    expect(JSON.stringify(shown(root))).not.toContain('hunter2');
  });

  it('does not take a name under auth for a secret elsewhere', () => {
    expect(shown({ auth: { username: 'postgres' }, image: 'postgres:16' }).image).toBe('postgres:16');
  });

  it('hides one setting of a config file, and leaves the next', () => {
    expect(new Masker(fullAccess).text('db:\n  password: >\n    a b\n  port: 5432\n')).toBe(
      'db:\n  password: (masked)\n  port: 5432\n',
    );
  });

  it('hides a private key in base64', () => {
    expect(shown({ a: btoa(pem) })).toEqual({ a: '(masked)' });
  });

  it.each([
    { image: 'ghcr.io/external-secrets/external-secrets:v0.9.1' },
    { image: 'registry.example.com:5000/web@sha256:abcdef' },
    { env: [{ name: 'DB_PASSWORD', valueFrom: { secretKeyRef: { name: 'database', key: 'password' } } }] },
    { envFrom: [{ secretRef: { name: 'database' } }], imagePullSecrets: [{ name: 'registry' }] },
    {
      volumes: [
        {
          name: 'tls',
          secret: { secretName: 'web-tls', defaultMode: 420, items: [{ key: 'tls.key', path: 'tls.key' }] },
        },
      ],
    },
    { sources: [{ serviceAccountToken: { path: 'token', expirationSeconds: 3600, audience: 'vault' } }] },
    { valuesFrom: [{ kind: 'ConfigMap', name: 'web', valuesKey: 'values.yaml' }] },
    { automountServiceAccountToken: false, existingSecret: 'database', passwordFile: '/etc/password' },
    { tolerations: [{ key: 'dedicated', value: 'database' }], topologyKey: 'kubernetes.io/hostname' },
    { annotations: { 'checksum/secret': 'abcdef123456', 'nginx.ingress.kubernetes.io/ssl-passthrough': 'true' } },
    { data: { 'app.yaml': 'token: ${TOKEN}\nusePassword: false\nsecret:\n  name: web\n' } },
    { rules: [{ resources: ['secrets', 'serviceaccounts/token'], verbs: ['get'] }] },
    { labels: { 'app.kubernetes.io/name': 'sealed-secrets', 'secrets-store.csi.k8s.io/used': 'true' } },
    { args: ['--enable-token', '--port', '80', '--token-file=/var/run/token'] },
    { ...env('TOKEN_AUTH', 'disabled'), other: 'disabled' },
    { ...env('USE_PASSWORD', 'false') },
    env('URL', 'postgres://app:$(DB_PASSWORD)@db/app'),
    { properties: { password: { type: 'string', description: 'Chosen by the user.' } } },
  ])('leaves %j', (root) => {
    expect(shown(root)).toEqual(root);
  });

  it.each(['env[0].value', 'env[name=DB_PASSWORD].value'])('hides %s by the name beside it', (field) => {
    expect(new Masker(fullAccess).field(env('DB_PASSWORD'), parsePath(field))).toBe('(masked)');
  });
});

describe('by content', () => {
  const secret = 'pa"ss w/örd+1';
  const base64 = Buffer.from(secret).toString('base64');
  const masker = new Masker(fullAccess)
    .learnObjects([
      {
        kind: 'Secret',
        data: { a: base64 },
        stringData: { b: 'abcdefgh12', c: 'efgh1234xy', d: 'short', e: '12345678\n' },
      },
    ])
    .learnValues({ db: { password: 'from-values' } });

  it.each([
    secret,
    base64,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret),
    'from-values',
    'abcdefgh1234xy',
  ])('hides %s wherever it stands', (spelling) =>
    expect(masker.text(`got <${spelling}> twice <${spelling}>`)).toBe('got <(masked)> twice <(masked)>'),
  );

  it('hides a secret that is written as a number', () => {
    expect(masker.value('', [], { pin: 12345678, port: 80 })).toEqual({ pin: '(masked)', port: 80 });
  });

  it('does not track a short value', () => {
    expect(masker.text('a short wait')).toBe('a short wait');
  });

  it('masks an error and its hint', () => {
    expect(masker.error(new KedgeError('rejected', `Invalid value: ${base64}`, { hint: secret }))).toMatchObject({
      code: 'rejected',
      message: 'Invalid value: (masked)',
      hint: '(masked)',
    });
  });
});

it('says which of two masked values changed', () => {
  const [, after] = new Masker(fullAccess).pair('Secret', ['data'], { a: 'x', b: 'x' }, { a: 'x', b: 'y' });
  expect(after).toEqual({ a: '(masked)', b: '(masked, changed)' });
});
