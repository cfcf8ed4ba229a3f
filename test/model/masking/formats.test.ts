import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parseManifest } from '../../../src/model/manifest/documents.js';
import { diffFields } from '../../../src/model/manifest/field-diff.js';
import { unifiedDiff } from '../../../src/model/manifest/unified-diff.js';
import { Masker } from '../../../src/model/masking/masker.js';
import { fullAccess } from '../../../src/platform/kube/access.js';
import { otherCases } from './other-cases.js';

const masker = () => new Masker(fullAccess);
const asObject = (content) => (typeof content === 'string' ? { data: { file: content } } : content);
const shown = (content) =>
  masker()
    .learnObjects([asObject(content)])
    .field(asObject(content), []);
const filled = (content, secret) => JSON.parse(JSON.stringify(content).replace('§', secret));

describe('53 credentials in ordinary places', () => {
  const text = readFileSync(new URL('../../fixtures/secret-cases.yaml', import.meta.url), 'utf8');
  const [before, after] = ['A', 'B'].map((letter) =>
    parseManifest(text.replaceAll('§', letter), 'cases').map(({ body }) => body),
  );
  const knowing = masker().learnObjects([...before, ...after]);
  const diff = before.map((old, index) => unifiedDiff(...knowing.pair(old.kind, [], old, after[index]), 0)).join('\n');

  it('shows none in a diff, or in its fields', () => {
    const fields = before.flatMap((old, index) =>
      diffFields(old, after[index]).map((field) => knowing.pair(old.kind, field.path, field.before, field.after, old)),
    );
    expect(new Set(text.match(/Zq\d\d/g)).size).toBe(53);
    expect((diff + JSON.stringify(fields)).match(/Zq\d\d/g)).toBeNull();
  });

  it('shows each as changed', () => {
    expect(diff.match(/\(masked, changed\)/g)).toHaveLength(text.match(/§/g).length);
  });
});

describe('by format', () => {
  /** Their keys also name ordinary settings, so only a value that looks random is masked. */
  const byLook = ['rclone', 'HCL, Consul'];

  it.each(Object.entries(otherCases))('%s', (name, content) => {
    for (const secret of ['Xv7kQ2mWp9Lr', ...(byLook.includes(name) ? [] : ['bluewalrus'])])
      expect(JSON.stringify(shown(filled(content, secret)))).not.toContain(secret);
  });

  it('holds with Windows line ends, and where an error quotes the file', () => {
    const files = Object.values(otherCases).filter((content) => typeof content === 'string' && content.includes('\n'));
    const outputs = files
      .map((file) => filled(file, 'Xv7kQ2mWp9Lr'))
      .flatMap((file) => [
        shown(file.replaceAll('\n', '\r\n')).data.file,
        masker().text(`Invalid value: ${JSON.stringify(`\n${file}`)}: it is too long`),
      ]);
    expect(outputs.filter((output) => output.includes('Xv7k'))).toEqual([]);
  });

  it.each([
    'ghp_Xv7kQ2mWp9Lr',
    'glpat-Xv7kQ2mWp9Lr',
    'xoxb-1-Xv7kQ2mWp9Lr',
    'hvs.Xv7kQ2mWp9Lr',
    'eyJhbGciOiJI.eyJzdWIiOiIx.Xv7k',
    `AKIA${'MADEUP12'.repeat(2)}`,
  ])('hides %s under any key', (token) =>
    expect(shown({ a: token, b: `use ${token} now` })).toEqual({ a: '(masked)', b: 'use (masked) now' }),
  );

  it.each([
    ['db.password=a&b c;d\ndb.port=1\n', 'db.password=(masked)\ndb.port=1\n'],
    ['{"password":"a\\"b","port":1}', '{"password":"(masked)","port":1}'],
    ['jdbc:mysql://db/a?password=b&ssl=true', 'jdbc:mysql://db/a?password=(masked)&ssl=true'],
    ['Server=db;Password=a b;Timeout=5', 'Server=db;Password=(masked);Timeout=5'],
    ['db.password=no way\nmail.password="a" b\n', 'db.password=(masked)\nmail.password=(masked)\n'],
    ['password =\n  abc\nport = 1\n', 'password =\n  (masked)\nport = 1\n'],
    ["# it's password='a b' here", "# it's password='(masked)' here"],
    ['host=db password=a,b port=1', 'host=db password=(masked) port=1'],
    ['postgres://app:a@b@db:5432/app', 'postgres://app:(masked)@db:5432/app'],
    ['mysql -uroot -pabc -h db', 'mysql -uroot -p(masked) -h db'],
    ['auth:\n  user: app\n  hmac: abc\nport: 1\n', 'auth:\n  user: app\n  hmac: (masked)\nport: 1\n'],
  ])('ends the value of %j where its format does', (text, masked) => expect(shown(text).data.file).toBe(masked));
});

describe('ordinary settings', () => {
  it.each([
    'server.port=8080\nlogging.level.org.springframework.security=DEBUG\n',
    'spring.datasource.password=${DB_PASSWORD}\n',
    'password.min.length=12\npassword_encryption = scram-sha-256\n',
    'max_tokens: 4096\nnum_tokens: 512\ntoken_ttl: 1h\n',
    'bearer_token_file: /var/run/secrets/kubernetes.io/serviceaccount/token\n',
    'tls:\n  cert_key: /certs/tls.key\n  secretName: web-tls\n',
    'token_url = https://login.example/oauth/token\nauth_url = https://login.example/authorize\n',
    'password:\n  secretKeyRef:\n    name: db\n    key: password\n',
    'env:\n- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}\n- name: MODE\n  value: fast\n',
    'authorization:\n  type: Bearer\n  credentials_file: /etc/token\n',
    'client_secret = $__file{/etc/secrets/client}\n',
    'password: "{{ .Values.password }}"\ntoken: ""\nsecret: null\n',
    'location / {\n  proxy_pass http://web.shop.svc:8080;\n  proxy_set_header Authorization $http_authorization;\n}\n',
    'fastcgi_pass unix:/run/php.sock;\nssl_certificate_key /etc/tls/tls.key;\n',
    'PasswordAuthentication no\nPermitEmptyPasswords no\n',
    '[OUTPUT]\n    HTTP_Passwd ${ES_PASSWORD}\n    Time_Key @timestamp\n',
    'password "#{ENV[\'PASSWORD\']}"\n',
    '# The password is read from a file.\npassword defines the password of the user.\n',
    'CREATE TABLE users (\n  id int PRIMARY KEY,\n  password varchar(255) NOT NULL\n);\n',
    '#!/bin/sh\nexport PGPASSWORD="$(cat /secrets/password)"\nmysql -uroot -p"$MYSQL_ROOT_PASSWORD" -e "select 1"\n',
    '#!/bin/sh\nmkdir -p /data && ssh -p 2222 host\nredis-cli -a "$REDIS_PASSWORD" ping\n',
    'if [ -z "${PASSWORD:-}" ]; then\n  echo "Password: " && read -r answer\nfi\n',
    'kubectl get secret db-password -o yaml',
    'docker login --password-stdin -u ci r.example',
    'token = os.environ["TOKEN"]\npassword = getpass()\n',
    '<password>${env.PASSWORD}</password><name>web</name><value>1</value>',
    '{"secretName":"web","tokenUrl":"https://a.example/token","key":"region"}',
    'ssh://git@github.example/acme/deploy.git',
    'https://registry.example:5000/v2/@scope/pkg',
    'registry.example/web:1.2@sha256:0123456789abcdef',
    'arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop',
    'sum(rate(token_requests_total{job="vault"}[5m])) > 0',
    'npm_config_registry sk-learn-notebooks-shared',
    { auth: { enabled: true, username: 'app', database: 'shop_main', existingSecret: 'db' } },
    {
      env: [
        { name: 'ALLOW_EMPTY_PASSWORD', value: 'yes' },
        { name: 'GIT_COMMIT_HASH', value: '3f2a9c1d7e5b' },
      ],
    },
    { args: ['--tls-key=/certs/tls.key', '--secrets-format=compact', '--webhook-url=http://localhost:9090/-/reload'] },
    { command: ['redis-cli', '-p', '6379', 'ping'] },
    { privateKey: { algorithm: 'RSA', size: 2048 }, tlsSecret: 'web-tls' },
  ])('leaves %j', (content) => expect(shown(content)).toEqual(asObject(content)));

  it.each([
    'Secret/db-password: it is missing.',
    "couldn't find key password in Secret shop/db",
    'secret "db-password" not found',
    'spec.template.spec.containers[name=web].env[name=DB_PASSWORD].value is (masked, changed) live',
    'data.file is "db.password=(masked)" live, and absent in the record',
    'FATAL: password authentication failed for user "app"',
  ])('leaves the message %j', (text) => expect(masker().text(text)).toBe(text));

  it("does not hide the host names in a Secret's file", () => {
    const secret = { kind: 'Secret', stringData: { env: 'HOST=postgres-primary\nURL=https://shop.example\n' } };
    expect(masker().learnObjects([secret]).text('postgres-primary shop.example')).toBe('postgres-primary shop.example');
  });
});

describe('a masked line that changes', () => {
  const diffOf = (before, after) => unifiedDiff(...masker().pair('ConfigMap', ['data', 'a'], before, after), 0);
  const added = (before, after) => diffOf(before, after).match(/(?<=^\+).*/gm);

  it('shows as changed beside other changes, and alone among the masked lines', () => {
    expect(added('port=1\npassword=a\ntoken=same\n', 'port=2\npassword=b\ntoken=same\n')).toEqual([
      'port=2',
      'password=(masked, changed)',
    ]);
  });

  it('shows as changed when two passwords swap places', () => {
    const file = (a, b) => `[a]\npassword=${a}\n[b]\npassword=${b}\n`;
    expect(added(file('x', 'y'), file('y', 'x'))).toHaveLength(2);
  });

  it('shows as changed after a secret of several lines, or within one', () => {
    const file = (key, token) => `private_key: |\n  one\n  ${key}\ntoken: ${token}\n`;
    expect(added(file('a', 'a'), file('a', 'b'))).toEqual(['token: (masked, changed)']);
    expect(added(file('a', 'a'), file('b', 'a'))).toEqual(['private_key: (masked, changed)']);
  });

  it('shows as changed where the file holds the mask itself', () => {
    expect(added('a=1\npassword=(masked)\n', 'a=1\npassword=b\n')).toEqual(['password=(masked, changed)']);
  });
});

// A search that went back over the text for each repeat would take many minutes, and fail by the test's deadline.
it.each([
  'a',
  ' ',
  'password="$(',
  'password: [\n',
  'tokens {',
  '://a:',
  '<password>',
  '-----BEGIN ',
  'mysql "',
  '\\"',
])(
  'gets through half a megabyte of %j',
  (part) => void expect(masker().log(`${part.repeat(500_000 / part.length)}\n@</`)).toBeTypeOf('string'),
);
