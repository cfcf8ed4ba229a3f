import { describe, expect, it } from 'vitest';
import { buildObservation } from '../../../../lab/builders/observation.js';
import { driftView, toDriftResult } from '../../../../src/analysis/drift/drift-view.js';
import { liveDrift } from '../../../../src/analysis/explain/diagnoses/live-drift.js';
import { ownershipConflict } from '../../../../src/analysis/explain/diagnoses/ownership-conflict.js';
import { maskConclusion } from '../../../../src/analysis/explain/mask-conclusion.js';
import { consolidate } from '../../../../src/model/finding/consolidate.js';
import { remedyCommand, withoutConsequences } from '../../../../src/model/finding/finding.js';
import { configMap, deployment, secret, service } from '../../../support/objects.js';
import { after, byFlux, errors, failedUpgrade, forbidden, PASSWORD } from '../diagnoses/releases.js';
import { says } from '../diagnoses/table.js';

const objects = [
  configMap({ mode: 'old', level: 'info' }),
  { ...deployment(), spec: { ...deployment().spec, replicas: 2 } },
  service(),
];
const editOf = (subject, value, more = {}) => {
  const [object, field] = subject.split(' ');
  return { object, field, value, ...more };
};
const [MODE, LEVEL, REPLICAS] = [
  'ConfigMap/settings data.mode',
  'ConfigMap/settings data.level',
  'Deployment/web spec.replicas',
];
const edits = [editOf(MODE, 'fast'), editOf(LEVEL, 'debug'), editOf(REPLICAS, 5)];
const hotfix = { revisions: [{ objects }], edits };
const serverSide = { ...hotfix, revisions: [{ objects, applyMethod: 'ssa' }] };
const other = (relations) => ({
  code: 'other',
  severity: 'critical',
  subject: '',
  summary: '',
  cause: '',
  evidence: [],
  ...relations,
});

async function explain(spec, ...others) {
  const about = await buildObservation(spec);
  const keeping = await liveDrift.observe(about, { scope: { recordedReleases: spec.releases ?? 1 } });
  const conclusions = [...others, ...ownershipConflict.diagnose(about), ...liveDrift.diagnose(about, keeping)];
  return liveDrift.merge(consolidate(conclusions.map((each) => maskConclusion({ ...each, about }))));
}

const buttonsOf = ({ remedies }) =>
  remedies.map((remedy) => {
    const { label, command, choose } = remedyCommand(remedy, 'web');
    return [label, ...(choose?.among ?? command.slice(3))].join(' | ').replace(/expect=\w{8}/, 'whole');
  });
const groupOf = (found) => found.find(({ subject }) => subject === 'live changes');

it('says once what the fields share, and keeps each field as a part', async () => {
  const found = await explain(hotfix);
  expect(withoutConsequences(found)).toMatchObject([
    {
      code: 'live-drift',
      severity: 'warning',
      summary: '3 fields of ConfigMap/settings and Deployment/web were changed outside Helm.',
      state: `${LEVEL}: debug\n${MODE}: fast\n${REPLICAS}: 5`,
      cause: 'Written by kubectl-edit (last write 2026-03-01 15:30:00 UTC).',
      evidence: [
        'Compared with revision 1.',
        'The next helm upgrade will revert these edits:',
        `${MODE} is fast live, old in the record.`,
        `${LEVEL} is debug live, info in the record.`,
        `${REPLICAS} is 5 live, 2 in the record.`,
      ],
    },
  ]);
  const partOf = { code: 'live-drift', subject: 'live changes' };
  expect(found.slice(1)).toMatchObject(
    [MODE, LEVEL, REPLICAS].map((subject) => ({ subject, severity: 'info', partOf })),
  );
});

const choices = (...among) => ['revert', 'keep'].map((verb) => [`Choose what to ${verb}`, ...among].join(' | '));
const named = (label, ...subjects) => [label, ...subjects.map((subject) => `field=${subject}`)].join(' | ');
const onlySettings = [named('Revert all 2', MODE, LEVEL), named('Keep all 2', MODE, LEVEL), ...choices(MODE, LEVEL)];

// prettier-ignore
it.each(Object.entries({
  'the whole release, if it lists all its drift': [hotfix, [], ['Revert all 3 | whole', 'Keep all 3 | whole', ...choices(MODE, LEVEL, REPLICAS)]],
  'no field that another finding explains': [hotfix, [other({ explains: [{ code: 'live-drift', subject: REPLICAS }] })], onlySettings],
  'no scale to 0': [{ ...hotfix, edits: [...edits.slice(0, 2), editOf(REPLICAS, 0)] }, [], onlySettings],
  'only named fields, while an object cannot be read': [{ ...hotfix, reads: { 'Deployment/web': { live: undefined, problem: forbidden } } }, [], onlySettings],
  'no revert that is ruled out': [hotfix, [other({ rulesOut: [{ runbook: 'reapply', inputs: { object: 'Deployment/web', field: 'spec.replicas' } }] })], [named('Revert 2 of 3', MODE, LEVEL), 'Keep all 3 | whole', choices(MODE, LEVEL)[0], choices(MODE, LEVEL, REPLICAS)[1]]],
  'no field that an upgrade failed on': [failedUpgrade(errors.conflict(), { from: objects, to: after, good: { applyMethod: 'ssa' }, failed: { applyMethod: 'ssa' }, edits }), [], [named('Revert all 2', LEVEL, REPLICAS), choices(LEVEL, REPLICAS)[0]]],
  'no repair of a record that Flux owns': [byFlux(hotfix), [], ['Revert all 3 | whole', choices(MODE, LEVEL, REPLICAS)[0]]],
  'nothing while a revision is pending': [{ ...hotfix, revisions: [{ objects }, { objects, status: 'pending-upgrade' }] }, [], []],
}))('offers %s', async (_name, [spec, others, buttons]) => {
  expect(buttonsOf(groupOf(await explain(spec, ...others)))).toEqual(buttons);
});

// prettier-ignore
it.each(Object.entries({
  'one drifted field': [{ ...hotfix, edits: edits.slice(2) }, [REPLICAS]],
  'the conflicts of a server-side hotfix': [serverSide, ['live changes']],
  'a conflict that a pasted error names': [{ ...serverSide, pastedError: errors.conflict() }, ['live changes', 'ConfigMap/settings']],
  'a conflict over a field that has not drifted': [{ ...serverSide, edits: [editOf(MODE, 'fast'), editOf(LEVEL, 'info'), edits[2]] }, ['live changes', 'ConfigMap/settings']],
}))('shows these findings for %s', async (_name, [spec, subjects]) => {
  expect(withoutConsequences(await explain(spec)).map(({ subject }) => subject)).toEqual(subjects);
});

it('puts a missing object first, and says what "Keep" leaves out', async () => {
  expect(groupOf(await explain({ ...hotfix, applied: objects.slice(0, 2) }))).toMatchObject({
    severity: 'critical',
    summary: says('Service/web is missing from the cluster. 3 fields'),
    advice: says('"Keep" leaves out Service/web: a missing object'),
  });
});

it('names the writer on each line only where there are several', async () => {
  const { cause, evidence } = groupOf(
    await explain({ ...hotfix, edits: [edits[0], editOf(REPLICAS, 5, { by: 'k9s' })] }),
  );
  expect(cause).toEqual(says('Written by kubectl-edit (', ' and k9s ('));
  expect(evidence.at(-1)).toBe(`${REPLICAS} is 5 live, 2 in the record (by k9s).`);
});

it('holds no secret, and tells long values apart', async () => {
  const stateWith = async (end) => {
    const revisions = [{ objects: [...objects, secret({ key: PASSWORD })] }];
    const found = await explain({
      revisions,
      edits: [editOf(MODE, `${PASSWORD} ${'x '.repeat(200)}${end}`), edits[2]],
    });
    expect(JSON.stringify(found.map(({ about, ...rest }) => rest))).not.toContain(PASSWORD);
    return groupOf(found).state;
  };
  expect(await stateWith('a')).not.toBe(await stateWith('b'));
});

it('has drift offer no "all" while a later revision may have written some of it', async () => {
  const seen = await buildObservation(failedUpgrade(errors.timeout, { from: objects, edits }));
  const labels = driftView([toDriftResult(seen)]).flatMap(({ offers = [] }) => offers.map(({ label }) => label));
  expect(labels).toEqual(['Explain', 'Choose what to revert']);
});

describe('the values that keep a hotfix', () => {
  const values = { mode: 'cautious', colour: 'ultramarine' };
  const spec = {
    revisions: [{ objects: [configMap(values)], values }],
    edits: Object.keys(values).map((key) => ({
      object: 'ConfigMap/settings',
      field: `data.${key}`,
      value: `new-${key}`,
    })),
  };

  it('are those of all its fields', async () =>
    expect(groupOf(await explain(spec)).sourceChange.values).toEqual({ mode: 'new-mode', colour: 'new-colour' }));

  it('are not traced across a fleet, and the finding says so', async () =>
    expect(groupOf(await explain({ ...spec, releases: 50 })).sourceChange).toMatchObject({
      values: null,
      notes: [expect.stringContaining('Explain this release alone')],
    }));
});
