import fc from 'fast-check';
import { expect, it } from 'vitest';
import { splitCommand } from '../../../src/app/slack/command-text.js';
import { limits } from '../../../src/base/limits.js';
import { commandLine } from '../../../src/base/words.js';

it.each([
  ['an em dash', 'drift shop —show-ignored', ['drift', 'shop', '--show-ignored']],
  ['an en dash before a short flag', 'drift –n shop –A', ['drift', '-n', 'shop', '-A']],
  ['an em dash within a name', 'history blue—green', ['history', 'blue--green']],
  ['curly quotes', 'cancel r1 --reason “wrong release”', ['cancel', 'r1', '--reason', 'wrong release']],
  ['an em dash in quoted text', 'cancel r1 --reason "no — later"', ['cancel', 'r1', '--reason', 'no — later']],
  ['apostrophes', 'cancel r1 --reason=don’t won’t', ['cancel', 'r1', "--reason=don't", "won't"]],
  [
    'curly quotes in a path',
    'blame a S/b metadata.annotations[“a.b/c d”]',
    ['blame', 'a', 'S/b', 'metadata.annotations["a.b/c d"]'],
  ],
  ['entities, once', 'run a b value=x&amp;y&lt;z&amp;amp;', ['run', 'a', 'b', 'value=x&y<z&amp;']],
  ['an auto-linked name', 'run a b field=<http://spec.ports|spec.ports>[0]', ['run', 'a', 'b', 'field=spec.ports[0]']],
  [
    'a link in a path',
    'blame a S/b labels["<http://app.kubernetes.io/name|app.kubernetes.io/name>"]',
    ['blame', 'a', 'S/b', 'labels["app.kubernetes.io/name"]'],
  ],
  ['a typed URL', 'run a b url=<https://a.example/?b=1&amp;c=2>', ['run', 'a', 'b', 'url=https://a.example/?b=1&c=2']],
  ['an auto-linked address', 'runbooks <mailto:reapply@1.0.0|reapply@1.0.0>', ['runbooks', 'reapply@1.0.0']],
  ['people and channels', 'audit --person <@U0123|sam> <#C0789|ops>', ['audit', '--person', 'U0123', 'C0789']],
  ['no-break spaces and line breaks', ' history\u00a0shop\n-n\u200b  a ', ['history', 'shop', '-n', 'a']],
  ['a command copied as code', '`kedge history shop`', ['history', 'shop']],
  ['an empty word', 'run a b value=""', ['run', 'a', 'b', 'value=']],
  [
    'an unquoted error',
    'explain a —error Service "x y" is invalid &amp;&amp; more',
    ['explain', 'a', '--error=Service "x y" is invalid && more'],
  ],
  [
    'an error with quotes inside',
    'explain --error “Service "x y" is invalid: "": no” -n shop',
    ['explain', '--error=Service "x y" is invalid: "": no', '-n', 'shop'],
  ],
  ['an error in a code block', 'explain a --error ```one\ntwo```', ['explain', 'a', '--error=one\ntwo']],
])('reads %s as typed', (_what, text, words) => {
  expect(splitCommand(text)).toEqual(words);
});

const failed = 'Error: UPGRADE FAILED: Service "x y" is invalid: it\'s --wrong';
it.each([
  [failed, []],
  [`\`\`\`${failed}\`\`\``, []],
  [`explain ${failed}`, []],
  [`Explain “${failed}”`, []],
  [`explain\`\`\`\n${failed}\n\`\`\``, []],
  [`explain web ${failed}`, ['web']],
  [`explain prod/shop/web\n${failed}`, ['prod/shop/web']],
  [`explain –n shop web '${failed}' —cluster prod`, ['-n', 'shop', 'web', '--cluster', 'prod']],
  [`${failed} -A`, ['-A']],
])('finds the error in %j', (text, around) => {
  expect(splitCommand(text)).toEqual(['explain', ...around, `--error=${failed}`]);
});

it.each([
  'another operation (install/upgrade/rollback) is in progress',
  'rollback failed: no Deployment with the name "web" found',
  'release web failed, and has been rolled back',
  '│ Error: cannot re-use a name that is still in use',
  'context deadline exceeded',
  'run 412 ended with Error: timed out',
  'this\nError: timed out',
])('takes all of %j for an error, with or without explain', (error) => {
  for (const text of [error, `explain ${error}`]) expect(splitCommand(text)).toEqual(['explain', `--error=${error}`]);
});

it('takes a command line with its error for an error, and a release before a plain one', () => {
  const log = 'helm upgrade --install web --set a=b\nError: UPGRADE FAILED: timed out';
  expect(splitCommand(log)).toEqual(['explain', `--error=${log}`]);
  expect(splitCommand('explain web timed out waiting')).toEqual(['explain', 'web', '--error=timed out waiting']);
});

it.each([
  'explain error-pages -n failed',
  'explain web api',
  'explian error-pages',
  'cancel r1 --reason "it failed: again"',
  'cancel r1 --reason "Error: timed out"',
  'run pause web reason="Error: timed out"',
  'cancle r1 --reason "it failed: again"',
  'pause web reason="login failure: 500"',
  'rollback error-pages 3',
  'rollback checkout 3 --reason "INC-42: upgrade failed"',
  'rollback -n shop checkout --reason "deploy failed"',
])('finds no error in %j', (text) => {
  expect(splitCommand(text).join(' ')).toBe(text.replaceAll('"', ''));
});

it('reads back every command line that Kedge prints', () => {
  const word = fc.string({ unit: fc.constantFrom(...`ab1 ="'[].\\/-*$`), maxLength: 12 });
  fc.assert(
    fc.property(fc.array(word, { minLength: 1, maxLength: 4 }), (words) => {
      expect(splitCommand(commandLine(['run', ...words]))).toEqual(['run', ...words]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('refuses a command past the limit', () => {
  expect(() => splitCommand('a'.repeat(limits.commandCharacters + 1))).toThrow('longer than the limit of 12000');
});
