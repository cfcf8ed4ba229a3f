import { unique } from '../../../base/collections.js';
import type { Consolidated } from '../../../model/finding/consolidate.js';
import { worstFirst } from '../../../model/finding/finding.js';
import { groupDrift } from '../../drift/drift-group.js';
import { nameDrift } from '../../drift/drift-report.js';
import type { DriftFacts, PlacedConclusion } from './diagnosis.js';

type Item = Consolidated<PlacedConclusion>;
type Member = Item & { drift: DriftFacts };

/** A release has one such finding, whichever fields it lists. */
const GROUP = { code: 'live-drift', subject: 'live changes' };

/**
 * Makes one finding of a release's drifts. This runs after each consequence has been folded into its cause, so a field
 * that another finding explains is not in it, and a fix that is ruled out for a field is not in its buttons.
 */
export function mergeDrift(conclusions: Item[]): Item[] {
  const members = conclusions.filter(
    (each): each is Member => !!each.drift && !each.drift.field.standsAlone && !each.partOf,
  );
  if (members.length < 2) return conclusions;
  const conflicts = conclusions.filter((each) => isConflictOver(members, each, conclusions));
  const [fields, ended] = [new Set<Item>(members), new Set(conflicts)];
  return [
    describeGroup(members, conflicts.length > 0),
    // Their own fixes stay in JSON, for whoever wants one field.
    ...conclusions.map((each): Item =>
      fields.has(each) || ended.has(each) ? { ...each, severity: 'info', partOf: GROUP } : each,
    ),
  ];
}

/** On a server-side release an edit also takes its field from Helm, and keeping or reverting it gives the field back. */
function isConflictOver(members: readonly Member[], conflict: Item, all: readonly Item[]): boolean {
  const { code, severity, subject } = conflict;
  if (code !== 'ownership-conflict' || severity !== 'warning') return false;
  if (all.some(({ partOf }) => partOf?.code === code && partOf.subject === subject)) return false;
  const edits = all.filter(({ drift }) => drift?.field.object === subject);
  return (
    edits.length > 0 &&
    edits.every((edit) => members.includes(edit as Member) && edit.drift!.isWholeConflict && edit.remedies?.length)
  );
}

function describeGroup(members: readonly Member[], endsConflict: boolean): Item {
  const { about, drift } = members[0]!;
  const fields = members.map(({ drift: { field }, remedies = [] }) => ({ ...field, remedies }));
  const { summary, writers, sections, remedies, exceptions } = groupDrift(fields, drift.whole);
  const keepable = members.flatMap((each) => each.drift.keepingAll ?? []);
  const advice = [
    ...exceptions,
    ...(endsConflict ? ['Reverting or keeping a field gives it back to Helm, which ends the conflict over it.'] : []),
    ...unique(members.flatMap((each) => each.drift.advice ?? [])),
  ];
  return {
    ...GROUP,
    about,
    severity: worstFirst(members)[0]!.severity,
    state: members
      .map(({ subject, state }) => `${subject}: ${state}`)
      .toSorted()
      .join('\n'),
    summary,
    cause: writers,
    evidence: [
      drift.compared,
      ...sections.flatMap(({ lead, lines }) => [
        ...(lead ? [lead] : []),
        ...lines.map(({ field, text }) => `${nameDrift(field)} ${text}`),
      ]),
    ],
    remedies,
    advice: advice.join(' '),
    sourceChange: keepable.length === keepable[0]?.edits ? keepable[0].change : undefined,
  };
}
