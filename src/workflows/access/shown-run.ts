import { lastingKeys, type SourceChange } from '../../model/finding/source-change.js';
import { parsePath, type Path } from '../../model/manifest/field-path.js';
import { isObject, type Json, type JsonObject, type Value } from '../../model/manifest/json.js';
import { HIDDEN } from '../../model/masking/free-texts.js';
import { Masker, type Reader } from '../../model/masking/masker.js';
import type { Run, ShownChange, ShownPlan } from '../../model/run/run.js';

/**
 * A run from a journal, as this reader may see it. One from a terminal was masked for the terminal. What its messages
 * quote is no longer known, so a reader who may see no free text gets its steps and its state, and none of them.
 */
export function runShownTo(reader: Reader, run: Run): Run {
  if (reader.readsFreeText || run.door === 'slack') return run;
  const { plan, result } = run;
  const elsewhere = `Its messages are not shown here, since hideFreeText is set for this environment. In a terminal, run: kedge runs ${run.id}`;
  const stages = run.stages?.map((stage) => ({
    ...stage,
    manual: stage.manual && { ...stage.manual, text: HIDDEN, problem: undefined },
    plan: planShownTo(reader, stage.plan),
  }));
  const inputs = Object.entries(run.inputs).map(([name, value]): [string, Json] => [
    name,
    name === 'object' || name === 'field' ? value : HIDDEN,
  ]);
  return {
    ...run,
    inputs: Object.fromEntries(inputs),
    plan: { ...planShownTo(reader, plan), warnings: result ? [] : [elsewhere] },
    ...(stages && { stages }),
    ...(run.sourceChange && lastingKeys(withoutTexts(run.sourceChange))),
    log: run.log.map(({ at }) => ({ at, text: HIDDEN })),
    ...(result && { result: { ...result, message: elsewhere, details: [], commands: [] } }),
  };
}

/** Nothing tells any more which of the values the chart puts into a file. */
function withoutTexts({ values, resource, ...change }: SourceChange): SourceChange {
  const hide = (value: Value): Json =>
    isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, hide(inner)])) : HIDDEN;
  return { ...change, values: values && (hide(values) as JsonObject) };
}

export function planShownTo(reader: Reader, plan: ShownPlan): ShownPlan {
  const steps = plan.steps.map((step) => ({
    ...step,
    // The title of a wait names the value that it waits for.
    ...(step.verb === 'wait' && { title: 'Wait' }),
    changes: step.changes.map((change) => withoutFreeText(change, reader)),
  }));
  const unplanned = plan.unplanned && { unplanned: { ...plan.unplanned, reason: HIDDEN } };
  return { ...plan, ...unplanned, steps, checks: [], warnings: [], next: [] };
}

function withoutFreeText(change: ShownChange, reader: Reader): ShownChange {
  if (change.object === 'values') {
    // Nothing tells any more which of them the chart put into a file.
    const [before, after] = [change.before, change.after].map((side) => (side === undefined ? side : HIDDEN));
    return { ...change, before, after };
  }
  const [before, after] = new Masker(reader).pair('', pathOf(change), change.before, change.after);
  return { ...change, before, after };
}

/** Anyone who can write a Secret can forge a journal. At a path that cannot be read, everything is free text. */
function pathOf({ path }: ShownChange): Path {
  try {
    return path === null ? [] : parsePath(path);
  } catch {
    return ['data'];
  }
}
