import { expect, it } from 'vitest';
import { noConfig } from '../../../src/platform/config/config.js';
import { reapply } from '../../../src/remediation/actions/reapply.js';
import { parseParameters } from '../../../src/remediation/engine/parameters.js';
import { Evaluator } from '../../../src/remediation/expressions/evaluator.js';
import { loadCatalogue, readRunbooks, selectRunbook } from '../../../src/remediation/runbooks/catalogue.js';
import { parseInputs } from '../../../src/remediation/runbooks/inputs.js';
import { folderWith, runbookText } from '../../support/files.js';

const catalogue = await loadCatalogue(noConfig);
const choiceOf = async (words, name = 'reapply') => {
  const runbook = selectRunbook(catalogue, name);
  const values = await new Evaluator(undefined, parseInputs(runbook, words)).parameters(runbook.steps[0].with);
  return parseParameters(reapply, values).choice;
};
const object = 'ConfigMap/settings';

// prettier-ignore
it.each([
  [[], { scope: 'release' }],
  [[`object=${object}`], { scope: 'object', object }],
  [[`object=${object}`, 'field=metadata.labels.a/b'], { scope: 'object', object, field: ['metadata', 'labels', 'a/b'] }],
  [[`object=${object}`, 'field=data.a', 'field=data.b'], { scope: 'listed', places: [{ object, path: ['data', 'a'] }, { object, path: ['data', 'b'] }] }],
  [[`field=${object} data["a/b c"]`, 'field=other/Service/web'], { scope: 'listed', places: [{ object, path: ['data', 'a/b c'] }, { object: 'other/Service/web', path: null }] }],
])('reads %j', async (words, choice) => {
  expect(await choiceOf(words)).toEqual(choice);
});

it.each([
  ['reapply', ['field=spec.replicas'], 'unless each field starts with its object'],
  ['reapply', ['field='], 'not a field path'],
  ['reapply', ['object='], 'does not name an object'],
  ['reapply', [`object=${object}`, `object=${object}`], 'given twice'],
  ['reapply@1.1.0', [], 'needs the input object'],
  ['reapply@1.1.0', [`object=${object}`, 'field=data.a', 'field=data.b'], 'given twice'],
])('refuses %s %j', async (name, words, message) => {
  await expect(choiceOf(words, name)).rejects.toThrow(message);
});

it("never takes a whole release because a team's optional input was left out", () => {
  expect(() => parseParameters(reapply, {})).toThrow('object: is required');
});

it('keeps an input that is given once as it is', () => {
  const words = [`object=${object}`, 'field=data.a'];
  expect(parseInputs(selectRunbook(catalogue, 'reapply'), words)).toEqual({ object, field: 'data.a' });
});

it('lints a multiple input for a parameter that takes one value', async () => {
  const body = `inputs: {which: {type: object, multiple: true, description: Some.}}
steps: [{action: restart, with: {object: "\${{ inputs.which }}"}}]\n`;
  const { problems } = await readRunbooks([await folderWith({ 'some.yaml': runbookText('some', body) })]);
  expect(problems).toMatchObject([{ message: 'takes a string, but the input which can be a list' }]);
});
