import { expect, it } from 'vitest';
import { maskLog } from '../../../src/analysis/health/logs.js';
import { Masker } from '../../../src/model/masking/masker.js';
import { fullAccess } from '../../../src/platform/kube/access.js';
import { secret } from '../../support/objects.js';

const PASSWORD = 'hunter2-Zq81x';
const show = (log) => maskLog(log, [new Masker(fullAccess).learnObjects([secret({ key: PASSWORD })])]);
const keyLines = Array.from({ length: 25 }, () => 'Zq81x'.repeat(13)).join('\n');

it.each(
  Object.entries({
    "a Secret's value": `cannot log in with ${PASSWORD}`,
    'one that a colour code splits': 'cannot log in with hunter2\x1b[31m-Zq81x',
    'one across the end of what is shown': `${'. '.repeat(95)}${PASSWORD}`,
    'a password in a URL': 'dial postgres://app:other-Zq81x@db/shop',
    'a variable': 'DB_PASSWORD=other-Zq81x',
    'a field of JSON': '{"level":"fatal","apiKey":"other-Zq81x"}',
    'a password in a sentence': 'the password is other-Zq81x',
    'a bearer token': 'sent Bearer other.Zq81x.token',
    'a private key that begins above the last lines': `-----BEGIN PRIVATE KEY-----\n${keyLines}\n-----END PRIVATE KEY-----`,
    'a key whose first line was not read': keyLines,
  }),
)('hides %s', (_name, log) => {
  const shown = show(log).join('\n');
  expect(shown).toContain('(mask');
  expect(shown).not.toMatch(/Zq81x|hunter2/);
});

it('keeps an ordinary error as it is', () => {
  const line = 'FATAL: password authentication failed for user "app"';
  expect(show(`\x1b[31m${line}\x1b[0m\r\n\n`)).toEqual([line]);
});

it('shows the last ten lines, each cut to 200 characters', () => {
  const lines = show(Array.from({ length: 50 }, (_, index) => `${index} ${'word '.repeat(100)}`).join('\n'));
  expect(lines.map((line) => parseInt(line))).toEqual([40, 41, 42, 43, 44, 45, 46, 47, 48, 49]);
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(200);
});
