import type { types } from '@slack/bolt';
import { groupBy } from '../../base/collections.js';
import { messageOf } from '../../base/errors.js';
import { within } from '../../base/within.js';
import { asSentence, truncate } from '../../base/words.js';
import { parseUnfinished } from '../../commands/parse.js';
import { addressOf, type Person } from '../../model/run/run.js';
import { note, paragraph } from '../../model/view/view.js';
import { membersIn, type Where } from '../../platform/clusters/where.js';
import { resolveTarget } from '../../remediation/engine/target.js';
import { loadCatalogue, type Runbook, selectRunbook } from '../../remediation/runbooks/catalogue.js';
import { isRevisionInput, missingInputs, namedInputs } from '../../remediation/runbooks/input-uses.js';
import { parseInputs } from '../../remediation/runbooks/inputs.js';
import { type AskedRunbook, askedRunbook } from '../../workflows/runs/plan-run.js';
import { type DialogState, showDialog } from './dialog.js';
import { type Field, formDialog, type FormType, InvalidAnswers, REASON_CHARACTERS } from './form.js';
import { personOf, type SlackParts, type SlackRequest } from './request.js';
import { runCommand } from './run-command.js';

/** Leaves time to open the form within Slack's 3 s. */
const RESOLVE_MS = 1200;

export interface RunFormState extends DialogState {
  runbook: string;
  target: string;
  /** From `--cluster` and `-n`. */
  where: Where;
}

/** What was typed before the first step: a runbook with its version, and a reason. */
type Choosing = Pick<RunFormState, 'channel' | 'where'> & { typed?: string; reason?: string };

/** Opens the form for a `run` command that lacks something. False if it is complete, or is no such command. */
export async function offerRunForm(
  parts: SlackParts,
  request: SlackRequest,
  person: Person,
  words: readonly string[],
): Promise<boolean> {
  const input = parseUnfinished('run', words);
  if (!input || input.flags['dry-run'] || input.flags.output) return false;
  const [name, target, ...pairs] = input.args;
  const { cluster, namespace, reason } = input.flags;
  const state = { channel: request.channel, where: { cluster, namespace } };
  const runbook = name === undefined ? undefined : selectRunbook(await loadCatalogue(parts.config), name);
  if (runbook && target !== undefined) {
    const given = namedInputs(runbook, pairs).map((pair) => pair.split(/=(.*)/s));
    if (
      missingInputs(
        runbook,
        given.map(([key]) => key!),
      ).length === 0
    )
      return false;
    const values = [...groupBy(given, ([key]) => key!)].map(([key, all]) => [
      key,
      all.map(([, value]) => value).join('\n'),
    ]);
    const initial = { reason, ...(Object.fromEntries(values) as Record<string, string>) };
    await showDialog(parts, request, await inputsDialog(parts, person, { ...state, runbook: name!, target }, initial));
    return true;
  }
  await admit(parts, person, state, runbook && askedRunbook(runbook));
  const choosing = { ...state, typed: name, reason: reason && truncate(reason, REASON_CHARACTERS) };
  await showDialog(parts, request, await formDialog(parts, runbookForm, choosing, { runbook: runbook?.name }));
  return true;
}

/** The first step: which runbook, on what. */
export const runbookForm: FormType<Choosing> = {
  name: 'runbook',
  async draw({ config }) {
    const catalogue = await loadCatalogue(config);
    const options = [...groupBy(catalogue.runbooks, ({ name }) => name)].map(([value, versions]) => ({
      value,
      description: versions.at(-1)!.summary,
    }));
    return {
      title: 'Start a fix',
      subject: [paragraph('Kedge posts a plan in the channel. Nothing changes until it is approved.')],
      fields: [
        { id: 'runbook', label: 'Runbook', type: 'choice', options },
        {
          id: 'target',
          label: 'Release',
          type: 'lookup',
          of: 'release',
          hint: 'For a runbook that runs on an object, type namespace/Kind/name.',
        },
      ],
      submit: 'Next',
    };
  },
  async submit(parts, request, { typed, reason, ...state }, answers) {
    const [chosen, target] = [answers.runbook![0]!, answers.target![0]!];
    const runbook = typed?.startsWith(`${chosen}@`) ? typed : chosen;
    return inputsDialog(parts, await personOf(parts, request), { ...state, runbook, target }, { reason });
  },
};

/** The second step: the runbook's own inputs. */
export const inputsForm: FormType<RunFormState> = {
  name: 'inputs',
  async draw({ config }, { runbook: name, target }) {
    const runbook = selectRunbook(await loadCatalogue(config), name);
    const fields = Object.entries(runbook.inputs).flatMap(([id, { hidden, optional }]) =>
      hidden && optional ? [] : fieldFor(runbook, id),
    );
    const reason: Field = {
      id: 'reason',
      label: 'Reason',
      hint: 'Approvers see it.',
      type: 'text',
      characters: REASON_CHARACTERS,
      optional: true,
    };
    const needed = missingInputs(runbook, []).map((id) => `${id}=…`);
    return {
      title: runbook.name,
      subject: [
        paragraph({ strong: `${runbook.name} on ${target}` }),
        paragraph(asSentence(runbook.summary)),
        note(`Or type: ${['/kedge run', name, target, ...needed].join(' ')}`),
      ],
      fields: Object.hasOwn(runbook.inputs, 'reason') ? fields : [...fields, reason],
      submit: 'Make the plan',
    };
  },
  async submit(parts, request, { runbook: name, target, where }, answers) {
    const runbook = selectRunbook(await loadCatalogue(parts.config), name);
    const pairs = Object.keys(runbook.inputs).flatMap((id) => (answers[id] ?? []).map((value) => `${id}=${value}`));
    const problems = Object.entries(runbook.inputs).flatMap(([id, definition]): [string, string][] => {
      try {
        parseInputs(
          { name, inputs: { [id]: definition } },
          pairs.filter((pair) => pair.startsWith(`${id}=`)),
        );
        return [];
      } catch (error) {
        return [[id, messageOf(error)]];
      }
    });
    if (problems.length > 0) throw new InvalidAnswers(Object.fromEntries(problems));
    const flags = Object.entries({ ...where, reason: answers.reason?.[0] }).flatMap(([flag, value]) =>
      value ? `--${flag}=${value}` : [],
    );
    // After the dashes, nothing that was typed is read as a flag.
    await runCommand(parts, request, await personOf(parts, request), ['run', ...flags, '--', name, target, ...pairs]);
  },
};

/** A cluster that answers in time gives the target's full name, and the whole check of the person. */
async function inputsDialog(
  parts: SlackParts,
  person: Person,
  state: RunFormState,
  initial?: Record<string, string | undefined>,
): Promise<types.ModalView> {
  const { policy, approvals, config } = parts;
  const runbook = selectRunbook(await loadCatalogue(config), state.runbook);
  const fleet = await policy.readableFleet(state.channel, person.id);
  const target = await within(RESOLVE_MS, resolveTarget(fleet, runbook.target, state.target, state.where));
  await (target
    ? approvals.admit(person, target.name, askedRunbook(runbook))
    : admit(parts, person, state, askedRunbook(runbook)));
  return formDialog(
    parts,
    inputsForm,
    target ? { ...state, target: addressOf(target.name), where: {} } : state,
    initial,
  );
}

async function admit(
  { policy, approvals }: SlackParts,
  person: Person,
  { channel, where }: Choosing,
  runbook?: AskedRunbook,
): Promise<void> {
  const fleet = await policy.readableFleet(channel, person.id);
  await approvals.admitTo(
    person,
    membersIn(fleet, where.cluster).map(({ name }) => name),
    runbook,
  );
}

function fieldFor(runbook: Runbook, id: string): Field {
  const { type, description, choices, optional, default: fallback, multiple } = runbook.inputs[id]!;
  const hint = [
    description,
    ...(multiple && !choices ? ['One on each line.'] : []),
    ...(fallback === undefined ? [] : [`Default: ${fallback}`]),
  ].join(' ');
  const field = { id, label: id, hint, optional: optional || fallback !== undefined };
  if (choices) return { ...field, type: multiple ? 'choices' : 'choice', options: choices.map((value) => ({ value })) };
  if (multiple) return { ...field, type: 'lines' };
  if (type === 'boolean')
    return {
      ...field,
      type: 'choice',
      options: [
        { value: 'true', label: 'Yes' },
        { value: 'false', label: 'No' },
      ],
    };
  if (type === 'object') return { ...field, type: 'lookup', of: 'object' };
  return isRevisionInput(runbook, id) ? { ...field, type: 'lookup', of: 'revision' } : { ...field, type: 'text' };
}
