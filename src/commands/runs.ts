import { formatTime } from '../base/words.js';
import { runView } from '../model/run/run-view.js';
import { addressOf, describePerson, titleOf } from '../model/run/run.js';
import { logLineView } from '../model/run/stages-view.js';
import { labelled, list, note, paragraph, table } from '../model/view/view.js';
import type { Where } from '../platform/clusters/where.js';
import { uncheckedView } from '../sources/releases/scope-view.js';
import { findRun, findRuns } from '../workflows/runs/find-runs.js';
import { pullRequestOffer, pullRequestView } from '../workflows/runs/pull-request-offer.js';
import { withUndo, withUndos } from '../workflows/runs/undone.js';
import { type Context, exitCodeOf, type Handler, type Outcome, whereOf } from './command.js';

const ROWS = 25;

export const runs: Handler = async (input, context) => {
  const [id] = input.args;
  if (id !== undefined) return showRun(id, whereOf(input, context), context);
  const { found, unchecked } = await findRuns(context, whereOf(input, context));
  const all = withUndos(found.map(({ run }) => run));
  const rows = all
    .slice(0, ROWS)
    .map((run) => [
      run.id,
      formatTime(run.createdAt),
      run.undoneBy ? 'undone' : run.state,
      titleOf(run),
      addressOf(run.target),
      describePerson(run.requester),
    ]);
  return {
    json: { runs: all, unchecked },
    view: () => [
      rows.length > 0 ? table(['ID', 'ASKED', 'STATE', 'RUNBOOK', 'TARGET', 'BY'], rows) : paragraph('No runs found.'),
      ...(all.length > ROWS ? [note(`${all.length - ROWS} older runs are in -o json.`)] : []),
      ...uncheckedView(unchecked),
    ],
    exitCode: exitCodeOf(unchecked.length > 0, false),
  };
};

async function showRun(id: string, where: Where, context: Context): Promise<Outcome> {
  const run = await withUndo(context, where, (await findRun(context, where, id)).run);
  const log = run.log.map(({ at, text }) => `${formatTime(at)}  ${text}`);
  const inspected = run.log.filter(({ view }) => view).flatMap(logLineView);
  const plain = [
    ...runView(run),
    ...pullRequestView(run),
    ...pullRequestOffer(context.config, run),
    ...(log.length > 0 ? [labelled('Log'), list(log)] : []),
    ...inspected,
  ];
  const view = (await (await context.submitter()).approval?.withButtons(run, plain)) ?? plain;
  return { json: run, view: () => view };
}
