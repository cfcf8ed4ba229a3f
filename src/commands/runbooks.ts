import { KedgeError } from '../base/errors.js';
import { count } from '../base/words.js';
import {
  type Block,
  codeBlock,
  heading,
  labelled,
  list,
  note,
  paragraph,
  type Span,
  table,
} from '../model/view/view.js';
import { formatProblem } from '../platform/config/yaml-file.js';
import { conditionIn } from '../remediation/expressions/template.js';
import {
  type Catalogue,
  loadCatalogue,
  readRunbooks,
  type Runbook,
  selectRunbook,
} from '../remediation/runbooks/catalogue.js';
import { strictRunbookSchema } from '../remediation/runbooks/lint.js';
import type { RunbookStep } from '../remediation/runbooks/schema.js';
import { exitCodeOf, type Handler } from './command.js';
import { startButton } from './start-button.js';

export const runbooks: Handler = async ({ args: [name] }, { config }) => {
  const catalogue = await loadCatalogue(config);
  if (name !== undefined) {
    const { file, ...runbook } = selectRunbook(catalogue, name);
    return { json: runbook, view: () => runbookView(runbook) };
  }
  const { problems } = catalogue;
  const listed = catalogue.runbooks.map(({ name, version, summary, target, digest }) => ({
    name,
    version,
    summary,
    target,
    digest,
  }));
  return {
    json: { runbooks: listed, problems },
    view: () => [
      startButton(),
      table(
        ['NAME', 'VERSION', 'SUMMARY'],
        listed.map(({ name, version, summary }) => [name, version, summary]),
      ),
      note('Read one with: runbooks NAME'),
      ...(problems.length > 0 ? [heading('Not loaded', 'critical'), ...problemsView(catalogue)] : []),
    ],
    exitCode: exitCodeOf(problems.length > 0, false),
  };
};

export const lintRunbooks: Handler = async ({ args: [place] }, { config }) => {
  const catalogue = await (place === undefined
    ? loadCatalogue(config, strictRunbookSchema)
    : readRunbooks([place], strictRunbookSchema));
  const { problems } = catalogue;
  const valid = catalogue.runbooks.map(({ name, version, file, digest }) => ({ name, version, file, digest }));
  if (valid.length + problems.length === 0)
    throw new KedgeError('not-found', `${place} holds no .yaml or .yml file.`, {
      hint: 'Name the folder that holds the runbooks.',
    });
  return {
    json: { runbooks: valid, problems },
    view: () => [
      ...problemsView(catalogue),
      paragraph(`${count(valid.length, 'valid runbook')}, ${count(problems.length, 'problem')}.`),
    ],
    exitCode: exitCodeOf(problems.length > 0, false),
  };
};

function problemsView({ problems }: Catalogue): Block[] {
  return problems.map((problem) => paragraph(formatProblem(problem)));
}

function runbookView(runbook: Omit<Runbook, 'file'>): Block[] {
  const { name, version, summary, target, inputs, steps, byHand } = runbook;
  const declared = Object.entries(inputs);
  const usage = declared.map(([key, input]) =>
    input.optional || input.default !== undefined ? `[${key}=…]` : `${key}=…`,
  );
  const section = (label: string, text: string | undefined): Block[] => (text ? [labelled(label, text)] : []);
  return [
    heading(`${name}@${version}: ${summary}`),
    codeBlock(['run', name, target === 'release' ? 'RELEASE' : '[cluster/]namespace/Kind/name', ...usage].join(' ')),
    startButton(name),
    ...section('When to use it', runbook.whenToUse),
    ...section('Risks', runbook.risks),
    ...(declared.length > 0 ? [labelled('Inputs')] : []),
    list(
      declared.map(([key, input]) => [
        { code: key },
        ` (${input.type}${input.default === undefined ? '' : `, default ${input.default}`}): ${input.description}`,
      ]),
    ),
    labelled('Steps'),
    list(steps.map(describeStep), true),
    labelled('By hand'),
    list(byHand, true),
    ...section('Verify', runbook.verify),
    ...section('Undo', runbook.undo),
  ];
}

function describeStep({ name, action, inspect, manual, when }: RunbookStep): Span[] {
  const kind = { code: action ?? (inspect ? `inspect ${inspect}` : 'manual') };
  return [
    ...(name ? [name, ' (', kind, ')'] : [kind]),
    ...(when === undefined ? [] : [', only if ', { code: conditionIn(when) }]),
    ...(manual ? [`: ${manual}`] : []),
  ];
}
