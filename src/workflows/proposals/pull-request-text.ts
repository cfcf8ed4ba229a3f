import { firstLines, formatTime, listOf, truncate } from '../../base/words.js';
import {
  addressOf,
  describePerson,
  isAutomatic,
  type Person,
  type Run,
  type ShownPlan,
  titleOf,
} from '../../model/run/run.js';
import { allApprovers, stagesInEffect } from '../../model/run/stages.js';
import { markdownText } from '../../model/view/markdown.js';
import { planShownTo } from '../access/shown-run.js';
import { describeWrites } from '../runs/plan-writes.js';
import type { Draft } from './proposal.js';

const MOST_CHANGES = 30;
const LINE_CHARACTERS = 600;

/** A title has no code spans, so it keeps only the characters of a name. */
export function pullRequestTitle({ id, target }: Run): string {
  return `Keep the fix of Kedge run ${id} on ${addressOf(target)}`.replace(/[^\w ./-]/g, '-').slice(0, 200);
}

/** Markdown. No text from a person or a cluster begins a line, where GitLab would read a quick action. */
export function pullRequestBody(
  { run, warnings, masker }: Pick<Draft, 'run' | 'warnings' | 'masker'>,
  proposer: Person,
): string {
  const text = (words: string): string => markdownText(truncate(masker.typed(words), LINE_CHARACTERS));
  const fact = (label: string, words: string | undefined): string[] =>
    words ? [`- **${label}:** ${text(words)}`] : [];
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', `### ${title}`, '', ...lines.map((line) => `- ${text(line)}`)] : [];
  const approvers = allApprovers(run).map(describePerson);
  const changes = stagesInEffect(run).flatMap(({ plan }) => describeWrites(withoutValues(plan)));
  return [
    'A fix was made in the cluster with Kedge. This change puts it into the values, so that the next deploy keeps it.',
    '',
    ...fact('Release', addressOf(run.target)),
    ...fact('Runbook', titleOf(run)),
    ...fact('Reason', run.reason),
    ...fact('Run', `${run.id}, ended ${formatTime(run.finishedAt)}`),
    ...fact(isAutomatic(run.requester) ? 'Prepared for' : 'Asked by', describePerson(run.requester)),
    ...fact('Approved by', listOf(approvers, approvers.length) || 'nobody'),
    ...fact('Break-glass', run.breakGlass),
    ...fact('Pull request asked for by', describePerson(proposer)),
    ...section('What the run changed', firstLines(changes, MOST_CHANGES)),
    ...section('Before you merge', warnings),
    '',
  ].join('\n');
}

/** Whoever reads the repository may not read the cluster, so no free text goes there. The diff has the values. */
function withoutValues(plan: ShownPlan): ShownPlan {
  const shown = planShownTo({ readsFreeText: false }, plan);
  const steps = shown.steps.map((step) => ({
    ...step,
    changes: step.changes.filter(({ object }) => object !== 'values'),
  }));
  return { ...shown, steps };
}
