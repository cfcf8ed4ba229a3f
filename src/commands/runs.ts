import { formatTime } from '../base/words.js';
import { addressOf, titleOf } from '../model/run/run.js';
import { runView } from '../model/run/run-view.js';
import { labelled, list, note, paragraph, table } from '../model/view/view.js';
import { uncheckedView } from '../sources/releases/scope-view.js';
import { findRun, findRuns } from '../workflows/runs/find-runs.js';
import { exitCodeOf, type Handler, whereOf } from './command.js';

const ROWS = 25;

export const runs: Handler = async (input, context) => {
  const [id] = input.args;
  if (id !== undefined) {
    const { run } = await findRun(context, whereOf(input, context), id);
    const log =
      run.log.length > 0 ? [labelled('Log'), list(run.log.map(({ at, text }) => `${formatTime(at)}  ${text}`))] : [];
    return { json: run, view: () => [...runView(run), ...log] };
  }
  const { found, unchecked } = await findRuns(context, whereOf(input, context));
  const all = found.map(({ run }) => run);
  const rows = all
    .slice(0, ROWS)
    .map((run) => [
      run.id,
      formatTime(run.createdAt),
      run.state,
      titleOf(run),
      addressOf(run.target),
      run.requester.name,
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
