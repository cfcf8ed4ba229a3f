import { expect, it } from 'vitest';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { prepareProposal } from '../../../src/workflows/proposals/prepare-proposal.js';
import { proposalJson, proposalView } from '../../../src/workflows/proposals/proposal-view.js';
import { draftOf, finishedRun } from './support.js';

it("shows none of the file's secrets, and commits them as they were", async () => {
  const draft = await draftOf('token: heron-5520\nreplicas: 2\n');
  expect(draft.text).toBe('token: heron-5520\nreplicas: 3\n');
  expect(JSON.stringify(proposalJson(draft)) + renderTerminal(proposalView(draft))).not.toContain('heron');
});

it('commits free text that its reader may not see, and says that it is hidden', async () => {
  const draft = await draftOf('{}\n', { supplied: {}, wanted: { motd: 'back at noon' }, readsFreeText: false });
  expect(draft.text).toBe('motd: back at noon\n');
  expect(renderTerminal(proposalView(draft))).toMatch(/\+motd: \(hidden\)\nFree text is shown as/);
});

it('has another digest once a masked line has changed', async () => {
  const [first, second] = await Promise.all(['one', 'two'].map((word) => draftOf(`token: ${word}\nreplicas: 2\n`)));
  expect(first.diff).toBe(second.diff);
  expect(first.digest).not.toBe(second.digest);
});

it('changes a line of a text that has a secret on another, but not that one', async () => {
  const supplied = { conf: 'pool=5\npassword=heron-5520\n' };
  const change = (from, to) =>
    draftOf('conf: |\n  pool=5\n  password=heron-5520\n', {
      supplied,
      wanted: { conf: supplied.conf.replace(from, to) },
    });
  expect((await change('pool=5', 'pool=9')).diff).toContain('+  pool=9\n   password=(masked)');
  await expect(change('heron', 'otter')).rejects.toThrow(/secret would stand on line 3/);
});

it.each([
  [
    'a value that renders a secret',
    { wanted: { replicas: 2, pin: '1234' }, secrets: [['pin']] },
    /sets a secret, in pin/,
  ],
  [
    'a list that would bring a secret along',
    {
      supplied: { env: [{ name: 'API_TOKEN', value: 'x1' }] },
      wanted: { env: [{ name: 'API_TOKEN', value: 'x1' }, { name: 'A' }] },
    },
    /secret would stand on line 4/,
  ],
  ['to remove what the file does not hold', { supplied: { other: 1 }, wanted: {} }, /nothing to change/],
])('refuses %s', (_name, change, message) => expect(draftOf('replicas: 2\n', change)).rejects.toThrow(message));

it.each([
  [{ undoneBy: 'r222222222' }, /taken back by run r222222222/],
  [{ state: 'running' }, /has not ended/],
  [{ state: 'reverted' }, /ended as reverted/],
])('refuses a run with %j', (facts, message) =>
  expect(prepareProposal({ config: noConfig, env: {} }, finishedRun(facts))).rejects.toThrow(message),
);
