import type { EntryPoint } from '../model/run/run.js';
import { type Block, codeBlock, heading, note, paragraph, suggestions, table } from '../model/view/view.js';
import type { Command } from './command.js';
import { commonFlags, type Flag, type FlagName, flags } from './flags.js';
import { describeFormats } from './parse.js';
import { startButton } from './start-button.js';
import { commands } from './table.js';

const notation: string[] = [
  'RELEASE is [[cluster/]namespace/]name. A namespace or a cluster works too. OBJECT is [namespace/]Kind[.group]/name.',
  'FIELD is a path such as spec.template.spec.containers[name=web].image.',
];

const waysIn: Block[] = [
  paragraph('Paste an error after ', { code: '/kedge' }, ', or start here:'),
  suggestions({ label: 'What is wrong now?', command: ['explain'], primary: true }),
  startButton(),
];

export function spellFlag(name: FlagName): string {
  const { short, value }: Flag = flags[name];
  return `${short ? `-${short}, ` : ''}--${name}${value ? ` ${value}` : ''}`;
}

function describeCommand({ summary, details, terminalDetails }: Command, entryPoint: EntryPoint): string {
  return [`${summary}.`, details, entryPoint === 'terminal' && terminalDetails].filter(Boolean).join(' ');
}

export function helpView(topic: string, entryPoint: EntryPoint): Block[] {
  const program = entryPoint === 'slack' ? '/kedge' : 'kedge';
  const usable = ({ terminalOnly }: Command | Flag): boolean => entryPoint === 'terminal' || !terminalOnly;
  const command = commands.find(({ name }) => name === topic);
  if (!command) {
    const listed = commands.filter((candidate) => usable(candidate) && candidate.name.startsWith(topic));
    return [
      paragraph('Kedge explains a blocked Helm deploy, and runs the smallest safe fix once it is approved.'),
      ...(entryPoint === 'slack' ? waysIn : []),
      heading('Commands'),
      table(
        ['', ''],
        listed.map(({ name, args, summary }) => [`${name} ${args}`, summary]),
      ),
      heading('Start with'),
      codeBlock([`${program} explain RELEASE`, `${program} help COMMAND`].join('\n')),
      ...notation.map((line) => note(line)),
    ];
  }
  const names = [...command.flags, ...commonFlags];
  const refused = names.filter((name) => !usable(flags[name]));
  const examples = command.examples.filter((example) => !refused.some((name) => example.includes(`--${name}`)));
  return [
    heading(`${program} ${command.name} ${command.args}`.trim()),
    paragraph(describeCommand(command, entryPoint)),
    heading('Examples'),
    codeBlock(examples.map((example) => `${program} ${example}`).join('\n')),
    heading('Flags'),
    table(
      ['', ''],
      names
        .filter((name) => !refused.includes(name))
        .map((name) => [spellFlag(name), name === 'output' ? describeFormats(command) : flags[name].help]),
    ),
  ];
}
