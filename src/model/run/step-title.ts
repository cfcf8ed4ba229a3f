import { capitalise } from '../../base/words.js';
import type { ShownChange, SkippedStep } from './run.js';

/** The title of a step that writes an object. Journals store it, and a resumed run is held against it. */
export function objectStepTitle(
  verb: 'create' | 'recreate' | 'update' | 'delete' | 'request',
  object: string,
  changes: readonly ShownChange[],
): string {
  if (verb === 'request') return `Ask the controller to reconcile ${object}`;
  const onlyOwnership = verb === 'update' && changes.every(({ change }) => change === 'unchanged');
  return onlyOwnership ? `Change who manages fields of ${object}` : `${capitalise(verb)} ${object}`;
}

export function inPastTense(title: string): string {
  return title
    .replace(/^(Update|Create|Recreate|Delete|Change)\b/, '$1d')
    .replace(/^(Mark|Ask)\b/, '$1ed')
    .replace(/^Write\b/, 'Wrote');
}

/** `name` is that of the runbook's step. */
export function withStepName(text: string, name: string | undefined): string {
  return name ? `${text} (step: ${name})` : text;
}

export function describeSkipped({ name, reason }: SkippedStep): string {
  return `Skipped: ${name}, since ${reason}`;
}
