import { groupBy, unique } from '../../base/collections.js';
import { count, listOf } from '../../base/words.js';
import type { Remedy } from '../../model/finding/finding.js';
import { type DriftFix, driftFixes, fingerprintOf, pauseToKeep, whyNot } from './drift-remedies.js';
import { nameDrift } from './drift-report.js';
import { describeWriters, nameWriter } from './drift-words.js';
import type { DriftedField, WholeRelease } from './drifted-field.js';

/** Several drifts of one release as one matter. What they share is said once. */
export interface DriftGroup {
  summary: string;
  writers: string;
  /** The drifts, by what the next deploy does to them. A drift that is alone in that says so itself, and comes first. */
  sections: { lead?: string; lines: { field: DriftedField; text: string }[] }[];
  /** They take only what the group lists, and only what each drift's own remedies allow. */
  remedies: Remedy[];
  /** What a button leaves out, and why. */
  exceptions: string[];
}

const VERBS: Record<DriftFix, string> = { reapply: 'Revert', 'keep-live': 'Keep' };

export function groupDrift(fields: readonly DriftedField[], whole: WholeRelease): DriftGroup {
  return {
    summary: summarise(fields),
    writers: describeWriters(fields),
    sections: sectionsOf(fields),
    remedies: [
      ...fields.flatMap(({ remedies }) => remedies.filter(({ runbook }) => runbook === 'reconcile')).slice(0, 1),
      ...driftFixes.flatMap((fix) => takeAll(fix, fields, whole)),
      ...pauseFor(fields),
      ...driftFixes.flatMap((fix) => takeSome(fix, fields)),
    ],
    exceptions: driftFixes.flatMap((fix) => describeExceptions(fix, fields)),
  };
}

function summarise(fields: readonly DriftedField[]): string {
  const { tool } = fields[0]!;
  const missing = fields.filter(({ change }) => change === 'missing').map(({ object }) => object);
  const edits = fields.filter(({ change }) => change !== 'missing');
  const objects = listOf(unique(edits.map(({ object }) => object)), 3);
  return [
    missing.length > 0 && `${listOf(missing, 3)} ${missing.length > 1 ? 'are' : 'is'} missing from the cluster.`,
    edits.length > 0 &&
      `${count(edits.length, 'field')} of ${objects} ${edits.length > 1 ? 'were' : 'was'} changed outside ${tool}.`,
    fields.some(({ nextUpgrade }) => nextUpgrade === 'fail') && 'The next deploy will fail.',
  ]
    .filter(Boolean)
    .join(' ');
}

function sectionsOf(fields: readonly DriftedField[]): DriftGroup['sections'] {
  const hasOneWriter = unique(fields.flatMap((field) => nameWriter(field) ?? [])).length < 2;
  const line = (field: DriftedField, ...more: string[]): { field: DriftedField; text: string } => ({
    field,
    text: [`${field.difference}${hasOneWriter || !field.by ? '' : ` (by ${nameWriter(field)})`}.`, ...more].join(' '),
  });
  const alike = [...groupBy(fields, ({ outlook }) => outlook.several).values()];
  const lone = alike.filter(({ length }) => length === 1).map(([field]) => line(field, field.outlook.one));
  return [
    ...(lone.length > 0 ? [{ lines: lone }] : []),
    ...alike
      .filter(({ length }) => length > 1)
      .map((some) => ({ lead: some[0].outlook.several.replace(/\.$/, ':'), lines: some.map((field) => line(field)) })),
  ];
}

function offering(runbook: string, fields: readonly DriftedField[]): DriftedField[] {
  return fields.filter(({ remedies }) => remedies.some((remedy) => remedy.runbook === runbook));
}

function takeAll(fix: DriftFix, fields: readonly DriftedField[], whole: WholeRelease): Remedy[] {
  const subjects = offering(fix, fields).map(nameDrift);
  if (subjects.length === 0) return [];
  const expect = fingerprintOf(subjects);
  return [
    {
      runbook: fix,
      inputs: expect === whole[fix] ? { expect } : { field: subjects },
      label: `${VERBS[fix]} ${subjects.length === fields.length ? 'all' : `${subjects.length} of`} ${fields.length}`,
    },
  ];
}

function takeSome(fix: DriftFix, fields: readonly DriftedField[]): Remedy[] {
  const among = offering(fix, fields).map(nameDrift);
  const label = `Choose what to ${VERBS[fix].toLowerCase()}`;
  return among.length > 1 ? [{ runbook: fix, inputs: {}, label, choose: { input: 'field', among } }] : [];
}

function pauseFor(fields: readonly DriftedField[]): Remedy[] {
  const edited = fields.filter(({ path }) => path !== null).map(({ object }) => object);
  return offering('pause', fields).length > 0 ? [pauseToKeep(edited, fields[0]!.tool)] : [];
}

function describeExceptions(fix: DriftFix, fields: readonly DriftedField[]): string[] {
  const taken = offering(fix, fields);
  const left = taken.length > 0 ? fields.filter((field) => !taken.includes(field)) : [];
  return [...groupBy(left, (field) => whyNot(fix, field) ?? 'another finding covers that')].map(
    ([reason, some]) => `"${VERBS[fix]}" leaves out ${listOf(some.map(nameDrift), Infinity)}: ${reason}.`,
  );
}
