import { parseArgs } from 'node:util';
import { KedgeError, suggest } from '../base/errors.js';
import type { EntryPoint } from '../model/run/run.js';
import type { Command, Input, SharedCommand } from './command.js';
import { commonFlags, type Flag, type FlagName, type Flags, flags } from './flags.js';
import { commands } from './table.js';

/** A command to run, or a request for help on `topic`, which is empty for all commands. */
export type Invocation<Kind extends Command = Command> = { command: Kind; input: Input } | { topic: string };

interface GivenFlag {
  name: string;
  rawName: string;
  value?: string;
  inlineValue?: boolean;
}

const options = Object.fromEntries(
  Object.entries<Flag>(flags).map(([name, { value, short }]) => [
    name,
    { type: value ? 'string' : 'boolean', ...(short && { short }) } as const,
  ]),
);

export function parseInvocation(words: readonly string[], entryPoint: 'slack'): Invocation<SharedCommand>;
export function parseInvocation(words: readonly string[], entryPoint: EntryPoint): Invocation;
export function parseInvocation(words: readonly string[], entryPoint: EntryPoint): Invocation {
  const { positionals, given } = tokenise(words);
  const asksHelp = positionals[0] === 'help';
  const named = positionals.slice(asksHelp ? 1 : 0);
  const command =
    commands.find(({ name }) => name === named.slice(0, 2).join(' ')) ?? commands.find(({ name }) => name === named[0]);
  if (named.length === 0) return { topic: '' };
  if (!command) return { topic: familyOf(named) };
  if (asksHelp || given.some(({ name }) => name === 'help')) return { topic: command.name };
  if (entryPoint === 'slack' && command.terminalOnly) throw terminalOnly(command.name);

  const input = { args: named.slice(command.name.split(' ').length), flags: readFlags(command, given, entryPoint) };
  checkInput(command, input);
  return { command, input };
}

export function isCommand(word: string): boolean {
  return word === 'help' || commands.some(({ name }) => name.split(' ')[0] === word);
}

/** The input so far, if these words from Slack begin that command. Its arguments are not counted. */
export function parseUnfinished(name: string, words: readonly string[]): Input | undefined {
  const { positionals, given } = tokenise(words);
  if (positionals[0] !== name || given.some((flag) => flag.name === 'help')) return undefined;
  const command = commands.find((each) => each.name === name)!;
  return { args: positionals.slice(1), flags: readFlags(command, given, 'slack') };
}

function tokenise(words: readonly string[]): { positionals: string[]; given: GivenFlag[] } {
  const { positionals, tokens } = parseArgs({ args: [...words], options, strict: false, tokens: true });
  return { positionals, given: tokens.filter((token) => token.kind === 'option') };
}

function readFlags(command: Command, given: readonly GivenFlag[], entryPoint: EntryPoint): Flags {
  const allowed = [...command.flags, ...commonFlags];
  const values: Record<string, string | string[] | boolean> = {};
  for (const { name, rawName, value, inlineValue } of given) {
    const flag: Flag | undefined = Object.hasOwn(flags, name) ? flags[name as FlagName] : undefined;
    if (entryPoint === 'slack' && flag?.terminalOnly) throw terminalOnly(`--${name}`);
    if (!flag || !allowed.includes(name as FlagName)) {
      const hint = suggest(
        rawName,
        allowed.map((known) => `--${known}`),
      );
      throw new KedgeError('usage', `${command.name} has no flag ${rawName}.`, { hint });
    }
    if (!flag.value) {
      if (value !== undefined && value !== 'true' && value !== 'false')
        throw misuse(command, `${rawName} takes no value.`);
      values[name] = value !== 'false';
    } else if (!value || (!inlineValue && /^--?[A-Za-z][\w-]*$/.test(value))) {
      throw misuse(command, `${rawName} needs a value: ${flag.value}.`);
    } else {
      // `-o=json` is how Helm's users often write it.
      const text = inlineValue && !rawName.startsWith('--') ? value.replace(/^=/, '') : value;
      values[name] = flag.multiple ? [...((values[name] as string[] | undefined) ?? []), ...text.split(',')] : text;
    }
  }
  return values as Flags;
}

/** The first word of some subcommands, such as `report`. Anything else is an error. */
function familyOf([first = '', second]: string[]): string {
  const names = commands.map(({ name }) => name);
  const family = names.filter((name) => name.startsWith(`${first} `));
  if (family.length > 0 && second === undefined) return first;
  const typed = family.length > 0 ? `${first} ${second}` : first;
  const near = suggest(typed, family.length > 0 ? family : names.map((name) => name.split(' ')[0]!));
  const isNear = family.length > 0 || near?.startsWith('Did you mean');
  const hint = isNear ? near : 'To see what is wrong with a release: explain RELEASE. For all commands: help';
  throw new KedgeError('usage', `There is no command "${typed}".`, { hint });
}

function checkInput(command: Command, { args, flags: { output } }: Input): void {
  const expected = command.args.split(' ').filter(Boolean);
  const missing = expected[args.length];
  if (missing && !expected.slice(0, args.length + 1).some((arg) => arg.startsWith('['))) {
    throw misuse(command, `${command.name} needs ${missing}.`);
  }
  if (args.length > expected.length && !command.args.includes('…')) {
    throw misuse(command, `${command.name} got more arguments than it takes. Put quotes around text with spaces.`);
  }
  if (output !== undefined && !['table', ...formatsOf(command)].includes(output)) {
    const other = commands.find((each) => formatsOf(each).includes(output));
    const problem = other
      ? `Only ${other.name} has the output format "${output}"`
      : `There is no output format "${output}"`;
    throw misuse(command, `${problem}; use ${describeFormats(command)}.`);
  }
}

function formatsOf({ formats = [] }: Command): string[] {
  return ['text', 'json', ...formats];
}

export function describeFormats(command: Command): string {
  return formatsOf(command)
    .join(', ')
    .replace(/, (?=\w+$)/, ' or ');
}

function misuse({ name, args }: Command, problem: string): KedgeError {
  return new KedgeError('usage', problem, { hint: `Usage: ${`${name} ${args}`.trim()}. See: help ${name}` });
}

function terminalOnly(what: string): KedgeError {
  return new KedgeError('refused', `${what} works only in a terminal.`, {
    hint: 'Slack text never names a path on the server or skips approval. Use the kedge CLI.',
  });
}
