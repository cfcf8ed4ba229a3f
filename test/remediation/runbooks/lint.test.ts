import { expect, it } from 'vitest';
import { readRunbooks } from '../../../src/remediation/runbooks/catalogue.js';
import { strictRunbookSchema } from '../../../src/remediation/runbooks/lint.js';
import { folderWith, runbookText } from '../../support/files.js';

const inputs = 'inputs: {n: {type: integer, description: Count.}, tag: {type: string, description: Tag.}}\n';
const read = async (body, schema = undefined) =>
  readRunbooks([await folderWith({ 'a.yaml': runbookText('a', inputs + body) })], schema);
/** The last of these lines is line 11. */
const step = (first, last) => `steps:\n  - ${first}\n    ${last}\n`;
const patch = (value) => step('action: patch', `with: {object: ConfigMap/a, field: data.a, value: "${value}"}`);

// prettier-ignore
it.each([
  [step('inspect: pods', 'when: ${{ inputs.n > }}'), 'steps[0].when', 'is not valid CEL'],
  [step('inspect: pods', 'when: ${{ inputs.n }}'), 'steps[0].when', 'must be true or false, but has type int'],
  [step('inspect: pods', 'when: ${{ inputs.n }} > 2'), 'steps[0].when', 'must be one expression'],
  [step('inspect: pods', 'when: ${{ inputs.n > inputs.tag }}'), 'steps[0].when', 'no such overload: int > string'],
  [step('inspect: pods', 'when: has(inputs.tga)'), 'steps[0].when', 'there is no input tga. Did you mean tag?'],
  [step('inspect: pods', 'when: findings.exists(f, f.cod == "a")'), 'steps[0].when', 'No such key: cod'],
  [step('inspect: pods', 'when: relase.name == "a"'), 'steps[0].when', 'there is no relase to read. Did you mean release?'],
  [step('inspect: pods', `when: ${'pods.all(p, '.repeat(7)}true${')'.repeat(7)}`), 'steps[0].when', 'more than 6 loops'],
  [step('inspect: pods', `when: ${'true && '.repeat(200)}true`), 'steps[0].when', 'maxAstNodes'],
  [step('name: Look', 'inspect: pdos'), 'steps[0].inspect', 'Did you mean pods?'],
  [step('inspect: pods', 'with: {lines: 3}'), 'steps[0].with.lines', 'pods has no such parameter'],
  [step('inspect: pods', 'manual: Look.'), 'steps[0].manual', 'cannot be in one step with inspect'],
  [step('name: Look', 'manual: Tell ${{ release.owner }}.'), 'steps[0].manual', 'release has no owner'],
  [step('manual: Look.', 'timeout: soon'), 'steps[0].timeout', 'must be a span'],
  [step('action: restart', 'timeout: 5m'), 'steps[0].timeout', 'is for a manual step'],
  [step('action: scale', 'with: {replicas: "${{ inputs.tag + \'x\' }}"}'), 'steps[0].with.replicas', 'takes a number, but the expression has type string'],
  [step('action: scale', 'with: {replicas: "1${{ inputs.n }}"}'), 'steps[0].with.replicas', 'takes a number, but this is text'],
  [step('action: restart', 'with: {object: "web-${{ inputs.tag }}"}'), 'steps[0].with.object', "is not an object's name"],
  [patch('${{ release.nmae }}'), 'steps[0].with.value', 'release has no nmae. Did you mean name?'],
  [patch("${{ 'web:' + inputs.tga }}"), 'steps[0].with.value', 'there is no input tga'],
  [patch('${{ has(inputs.tag) ? inputs.tag : latest }}'), 'steps[0].with.value', 'there is no latest'],
  [patch('${{ string(release.name }}'), 'steps[0].with.value', 'is not valid CEL'],
  [patch('a ${{ pods }}'), 'steps[0].with.value', 'cannot be part of a text'],
  [patch('a ${{ inputs.tag'), 'steps[0].with.value', 'is not valid CEL'],
  [patch('{{ inputs.tag }}'), 'steps[0].with.value', 'write an input as ${{ inputs.NAME }}'],
  ['steps: [{action: restart}]\nchecks:\n  - check: ${{ release.revision }}\n', 'checks[0].check', 'must be true or false'],
  ['steps:\n  - inspect: pods\nchecks: [{check: in-sync}]\n', 'checks', 'no step has an action'],
  ['target: object\nsteps:\n  - {inspect: pods, when: release.name == "a"}\n', 'steps[0].when', 'there is no release to read'],
  ['steps:\n  - inspect: pods\n  - name: Nothing\n', 'steps[1].action', 'is required, or else inspect or manual'],
])('does not load, and names the line and the key of %j', async (body, key, message) => {
  expect(await read(body)).toEqual({
    runbooks: [],
    problems: expect.arrayContaining([
      { file: expect.stringMatching(/a\.yaml$/), line: 11, key, message: expect.stringContaining(message) },
    ]),
  });
});

it.each([
  patch('${{ release.name }}'),
  patch('web:${{ inputs.tag }}'),
  step('inspect: pods', 'when: false'),
  step(
    'action: scale',
    `with: {object: "Deployment/\${{ release.name }}", replicas: "\${{ objects['a'].spec.replicas }}"}`,
  ),
])('accepts %j', async (body) => {
  expect((await read(body, strictRunbookSchema)).problems).toEqual([]);
});

it("still loads a flat runbook that writes another tool's ${{ }}, and lint names it", async () => {
  const flat = patch('${{ github.event.release.tag_name }}');
  const problem = { line: 11, key: 'steps[0].with.value', message: expect.stringContaining('there is no github') };
  expect((await read(flat)).problems).toEqual([]);
  expect((await read(flat, strictRunbookSchema)).problems).toMatchObject([problem]);
  expect((await read(`${flat}  - inspect: pods\n`)).problems).toMatchObject([problem]);
});

it('refuses more stages than a run can have', async () => {
  const { problems } = await read(`steps:\n${'  - manual: Wait.\n'.repeat(10)}`);
  expect(problems).toMatchObject([{ key: 'steps', message: 'has more than 9 stages' }]);
});

it('accepts the examples', async () => {
  const { runbooks, problems } = await readRunbooks(['runbooks/examples'], strictRunbookSchema);
  expect([runbooks.map(({ name }) => name), problems]).toEqual([
    ['crash-loop-triage', 'image-hotfix', 'maintenance-window'],
    [],
  ]);
});
