import { groupBy, unique } from '../../base/collections.js';
import { asSentence, count, listOf } from '../../base/words.js';
import { formatValue } from '../manifest/show.js';
import { unifiedDiff } from '../manifest/unified-diff.js';
import { toYaml } from '../manifest/yaml.js';
import { type Block, codeBlock, labelled, list, note, paragraph } from '../view/view.js';
import { type InspectionTime, type ShownChange, type ShownPlan, type ShownStep } from './run.js';
import { isReversible, stepsThatWrite } from './stages.js';
import { describeSkipped, inPastTense, withStepName } from './step-title.js';

const CONTEXT_LINES = 2;
const OBJECTS_NAMED = 3;

/** What an approver must know comes first: the warnings, and what is left to do. Then each change. */
export function planView(plan: ShownPlan): Block[] {
  const { steps, checks, next = [], unplanned } = plan;
  return [
    ...(unplanned ? unplannedView(unplanned) : []),
    ...warningsView('Warnings', plan),
    ...(next.length > 0 ? [labelled('Still to do afterwards'), list(next.map(({ text }) => text))] : []),
    ...inspectionsView(plan, 'before'),
    ...steps.flatMap(stepView),
    ...skippedView(plan),
    ...(checks.length > 0
      ? [paragraph(`Kedge then checks that ${checks.join(', and that ')}. If not, it takes the changes back.`)]
      : []),
    ...inspectionsView(plan, 'after'),
  ];
}

function unplannedView({ steps, reason }: NonNullable<ShownPlan['unplanned']>): Block[] {
  return [
    labelled('Cannot be planned yet', asSentence(reason), ' When its turn comes, its plan will need approval.'),
    list(steps),
  ];
}

function inspectionsView({ inspections = [] }: ShownPlan, time: InspectionTime): Block[] {
  const shown = inspections
    .filter((each) => each.time === time)
    .map(({ inspect, name, condition }) => withStepName(`the ${inspect}${condition ? `, if ${condition}` : ''}`, name));
  return shown.length > 0
    ? [paragraph(`${time === 'before' ? 'First' : 'Afterwards'} Kedge shows ${shown.join('; ')}.`)]
    : [];
}

function skippedView({ skipped = [] }: ShownPlan): Block[] {
  return skipped.map((step) => paragraph(describeSkipped(step)));
}

/** The plan in a few sentences, with what it destroys first. */
export function summariseSteps({ steps, newRevision, revision }: ShownPlan): string {
  const objects = (verb: ShownStep['verb'], words: string): string[] => {
    const names = unique(steps.flatMap((step) => (step.verb === verb ? (step.object ?? []) : [])));
    if (names.length === 0) return [];
    return [`${words} ${names.length > OBJECTS_NAMED ? count(names.length, 'object') : listOf(names)}`];
  };
  const effects = [
    ...objects('delete', 'Delete'),
    ...objects('recreate', 'Delete and re-create'),
    ...objects('update', 'Update'),
    ...objects('create', 'Create'),
    ...objects('request', 'Have the controller reconcile'),
    ...steps.flatMap(({ verb, changes }) =>
      verb === 'status' ? `Mark revision ${revision} as ${formatValue(changes[0]?.after)}` : [],
    ),
    ...(newRevision ? [`Write revision ${newRevision}`] : []),
  ];
  return [
    ...(effects.length > 0 ? effects : [steps.length > 0 ? 'Only wait' : 'Change nothing']).map(
      (effect) => `${effect}.`,
    ),
    ...(steps.some(({ restartsPods }) => restartsPods) ? ['This restarts pods.'] : []),
    ...(isReversible({ steps }) ? [] : ['This cannot be undone.']),
  ].join(' ');
}

/** The plan of a run that was applied. Its waits and checks are left to the result, which says what they found. */
export function doneView(plan: ShownPlan): Block[] {
  const done = stepsThatWrite(plan).map((step) => ({ ...step, title: inPastTense(step.title), restartsPods: false }));
  return [...warningsView('The plan warned', plan), ...done.flatMap(stepView), ...skippedView(plan)];
}

/** Without those that only repeat what is still to do. */
export function warningsOf({ warnings, next = [] }: ShownPlan): string[] {
  return warnings.filter((warning) => !next.some(({ text }) => text === warning));
}

function warningsView(label: string, plan: ShownPlan): Block[] {
  const warnings = warningsOf(plan);
  return warnings.length > 0 ? [labelled(label), list(warnings)] : [];
}

export function flagsOf({ restartsPods, irreversible }: Pick<ShownStep, 'restartsPods' | 'irreversible'>): string[] {
  return [...(restartsPods ? ['restarts pods'] : []), ...(irreversible ? ['irreversible'] : [])];
}

function stepView(step: ShownStep, index: number): Block[] {
  const lines = [...groupBy(step.changes, ({ object }) => object)].flatMap(([object, changes]) => [
    ...(object && changes[0].path !== null ? [`@ ${object}`] : []),
    ...changes.flatMap(changeLines),
  ]);
  return [
    paragraph(
      {
        strong: `${index + 1}. ${step.title}${flagsOf(step)
          .map((flag) => ` (${flag})`)
          .join('')}`,
      },
      withStepName('', step.name),
    ),
    ...(lines.length > 0 ? [codeBlock(lines.join('\n'), true)] : []),
    ...step.notes.map((text) => note(text)),
  ];
}

/** Values are never cut short: an approver must be able to read all that will be written. */
function changeLines({ object, path, change, before, after }: ShownChange): string[] {
  const side = (sign: string, value: ShownChange['after']): string[] => {
    if (value === undefined) return [];
    if (isFile(value))
      return [
        `${sign} ${path}: |`,
        ...value
          .trimEnd()
          .split('\n')
          .map((line) => `${sign}   ${line}`),
      ];
    return [`${sign} ${path}: ${formatValue(value, Infinity)}`];
  };
  if (path !== null) {
    if (change !== 'unchanged') return changedLines(path, before, after) ?? [...side('-', before), ...side('+', after)];
    if (isFile(after)) return [`  ${path} stays as it is (${count(after.trimEnd().split('\n').length, 'line')})`];
    return after === undefined ? [`  ${path} stays absent`] : side(' ', after);
  }
  return after === undefined
    ? [`${change === 'added' ? '+' : '-'} ${object}`]
    : toYaml(after)
        .trimEnd()
        .split('\n')
        .map((line) => `+ ${line}`);
}

/** Of a file that is edited, only the lines that change and those around them. */
function changedLines(path: string, before: ShownChange['before'], after: ShownChange['after']): string[] | undefined {
  if (!isFile(before) || !isFile(after) || before === after) return undefined;
  // The diff's first line is YAML's block header, so its line numbers are not the file's.
  const lines = unifiedDiff(before, after, CONTEXT_LINES).split('\n');
  return [
    `  ${path}, only the lines that change:`,
    ...lines
      .slice(1)
      .filter((line, index) => index > 0 || !lines[0]!.startsWith('@@ -1,') || !line.startsWith(' '))
      .map((line) => (line.startsWith('@@') ? '    …' : `${line.charAt(0)}   ${line.slice(1)}`)),
  ];
}

function isFile(value: ShownChange['after']): value is string {
  return typeof value === 'string' && value.includes('\n');
}
