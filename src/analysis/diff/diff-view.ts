import { groupBy } from '../../base/collections.js';
import { count, listOf } from '../../base/words.js';
import {
  type Block,
  codeBlock,
  heading,
  list,
  note,
  suggestions,
  paragraph,
  type Text,
} from '../../model/view/view.js';
import { describeFieldChange, type FieldEntry, type ObjectEntry } from './entries.js';
import type { ReleaseDiff, RevisionSide } from './release-diff.js';

/** An object's unified diff shows the rest. */
export const FIELDS_LISTED = 10;

export function diffView(result: ReleaseDiff): Block[] {
  const { cluster, namespace, name, from, to, chart, values, objects } = result;
  const address = `${cluster}/${namespace}/${name}`;
  const sides = `${describeSide(from)} and ${'file' in to ? to.file : describeSide(to)}`;
  const notes = result.notes.map((text) => note(text));
  if (!result.differs) return [heading(`No differences in ${address} between ${sides}`, 'good'), ...notes];

  const hurts = 'revision' in to && objects.some(({ fields }) => fields.some(({ impact }) => impact));
  const section = (title: string, fields: FieldEntry[] | null): Block[] =>
    fields?.length ? [heading(title), list(fields.map(fieldLine))] : [];
  return [
    heading(`Differences in ${address} between ${sides}`),
    paragraph(summarise(objects)),
    ...notes,
    ...section('Chart', chart),
    ...section('Supplied values', values),
    ...objects.flatMap(objectView),
    ...(hurts ? [heading('Next'), suggestions({ label: 'Explain the removal', command: ['explain', address] })] : []),
  ];
}

export function describeSide({ revision, status }: RevisionSide): string {
  return `revision ${revision}${['deployed', 'superseded'].includes(status) ? '' : ` (${status})`}`;
}

function summarise(objects: readonly ObjectEntry[]): string {
  if (objects.length === 0) return 'The manifests are the same.';
  const groups = [...groupBy(objects, ({ change }) => change)];
  return `${listOf(groups.map(([change, { length }], index) => `${index === 0 ? count(length, 'object') : length} ${change}`))}.`;
}

function objectView({ object, change, renamedFrom, template, hook, suppressed, fields, diff }: ObjectEntry): Block[] {
  const harmfulFirst = [...fields.filter(({ impact }) => impact), ...fields.filter(({ impact }) => !impact)];
  const unlisted = fields.length - FIELDS_LISTED;
  const lines = [...harmfulFirst.slice(0, FIELDS_LISTED).map(fieldLine), ...(unlisted > 0 ? [`${unlisted} more`] : [])];
  const facts = [
    template,
    hook && `${hook.join(', ')} hook`,
    renamedFrom && !hook && 'Helm deletes the old object and creates a new one',
    suppressed && 'contents suppressed',
  ].filter(Boolean);
  const loses = change === 'removed' || change === 'renamed' || fields.some(({ impact }) => impact);
  return [
    heading(`${object} ${change}${renamedFrom ? ` from ${renamedFrom}` : ''}`, loses ? 'warning' : undefined),
    ...(facts.length > 0 ? [note(facts.join(' · '))] : []),
    ...(lines.length > 0 ? [list(lines)] : []),
    ...(diff ? [codeBlock(diff, true)] : []),
  ];
}

function fieldLine(field: FieldEntry): Text {
  return [
    { code: field.path },
    ` ${describeFieldChange(field)}${field.impact ? `. Without it, ${field.impact}.` : ''}`,
  ];
}
