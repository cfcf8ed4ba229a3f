import { describe, expect, it } from 'vitest';
import { describeError } from '../../src/base/errors.js';
import { helpView } from '../../src/commands/help.js';
import { parseInvocation } from '../../src/commands/parse.js';
import { commands } from '../../src/commands/table.js';
import { renderTerminal } from '../../src/model/view/terminal.js';

const split = (line) => (line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/["']/g, ''));
const parse = (line, entryPoint = 'terminal') => parseInvocation(split(line), entryPoint);
const complaint = (line, entryPoint) => {
  try {
    return parse(line, entryPoint);
  } catch (error) {
    return describeError(error);
  }
};

it.each([
  ['-n shop diff web 1 2', ['web', '1', '2'], { namespace: 'shop' }],
  ['diff web -nshop -ojson', ['web'], { namespace: 'shop', output: 'json' }],
  ['diff web --namespace=shop -o=json', ['web'], { namespace: 'shop', output: 'json' }],
  ['diff web --against - -C -1', ['web'], { against: '-', context: '-1' }],
  ['diff web --suppress Secret,Job --suppress Pod', ['web'], { suppress: ['Secret', 'Job', 'Pod'] }],
  ['diff web --include-tests=false --no-hooks', ['web'], { 'include-tests': false, 'no-hooks': true }],
  ['explain --error "--force failed: a=b"', [], { error: '--force failed: a=b' }],
])('parses %s', (line, args, flags) => expect(parse(line).input).toEqual({ args, flags }));

it.each([
  ['histroy web', 'Did you mean history?'],
  ['diff web --agianst a', 'Did you mean --against?'],
  ['history web --against a', 'history has no flag --against'],
  ['diff web --constructor', 'has no flag --constructor'],
  ['diff web -n', '-n needs a value'],
  ['diff web -n -o json', '-n needs a value'],
  ['diff web --include-tests=maybe', 'takes no value'],
  ['diff web -o yaml', 'no output format "yaml"'],
  ['history web -o markdown', 'Only timeline has the output format "markdown"; use text or json.'],
  ['timeline -o yaml', 'use text, json or markdown.'],
  ['blame web', 'blame needs OBJECT'],
  ['diff web 1 api 2 3', 'more arguments'],
])('refuses %s', (line, message) => expect(complaint(line)).toContain(message));

it.each(['--against a', '--kubeconfig=a', '--kube-context a', '--config a'])('refuses %s in Slack', (flag) => {
  expect(complaint(`diff web ${flag}`, 'slack')).toContain('works only in a terminal');
});

describe('help', () => {
  it.each([
    ['', ''],
    ['help', ''],
    ['--help', ''],
    ['help diff', 'diff'],
    ['diff -h', 'diff'],
  ])('answers %j', (line, topic) => {
    expect(parse(line)).toEqual({ topic });
  });

  it.each(commands.map((command) => [command.name, command]))('has examples of %s that parse', (name, { examples }) => {
    expect(examples).not.toEqual([]);
    for (const example of examples) expect(parse(example).command.name).toBe(name);
    expect(renderTerminal(helpView('', 'terminal'))).toContain(name);
  });

  it('offers Slack nothing that Slack refuses', () => {
    const text = renderTerminal(helpView('diff', 'slack'));
    expect(text).toContain('/kedge diff gitlab');
    expect(text).not.toMatch(/--against|--kubeconfig/);
  });
});
