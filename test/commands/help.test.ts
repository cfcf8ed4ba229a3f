import { expect, it } from 'vitest';
import { flags } from '../../src/commands/flags.js';
import { helpView } from '../../src/commands/help.js';
import { commands } from '../../src/commands/table.js';
import { renderTerminal } from '../../src/model/view/terminal.js';

it('names no flag in Slack that only a terminal takes', () => {
  const refused = Object.keys(flags).filter((name) => flags[name].terminalOnly);
  const topics = ['', ...commands.filter(({ terminalOnly }) => !terminalOnly).map(({ name }) => name)];
  const named = (entryPoint) => {
    const text = renderTerminal(topics.flatMap((topic) => helpView(topic, entryPoint)));
    return refused.filter((name) => text.includes(`--${name}`));
  };
  expect([named('slack'), named('terminal')]).toEqual([[], refused]);
});
