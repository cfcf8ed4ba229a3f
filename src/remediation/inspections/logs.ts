import { z } from 'zod';
import { everyContainer } from '../../analysis/health/containers.js';
import { describeExit } from '../../analysis/health/crash-symptoms.js';
import { logCommand, readLastLines, type LogTail } from '../../analysis/health/logs.js';
import { numberAt, objectName } from '../../analysis/health/workload.js';
import { unique } from '../../base/collections.js';
import { count, firstLines, listOf } from '../../base/words.js';
import { dig, objectAt, textAt } from '../../model/manifest/json.js';
import { codeBlock, heading, note, paragraph, type Block } from '../../model/view/view.js';
import { firstThatFit, INSPECTION_CHARACTERS } from './budget.js';
import { chooseLogs, hasRun } from './chosen-logs.js';
import { defineInspection } from './inspection.js';
import { InspectionReads } from './reads.js';
import {
  describePodless,
  inspectedObject,
  inspectedRefs,
  inspectWorkloads,
  type InspectedWorkload,
} from './workloads.js';
const LOGS_SHOWN = 3;

export const logsInspection = defineInspection({
  name: 'logs',
  summary: `The last lines of up to ${LOGS_SHOWN} logs, masked: those of containers that have a problem, and else one for each workload. For a crash loop it is the log of the run that crashed. Slack shows logs only with \`allowLogs\`.`,
  parameters: z.strictObject({
    object: inspectedObject,
    container: z.string().min(1).optional().describe('Only the container of this name.'),
    lines: z.int().min(1).max(100).default(20).describe('At most 100. Fewer are shown where they are long.'),
  }),
  describe: ({ object, container }) =>
    `the logs${container ? ` of container ${container}` : ''}${object ? ` ${container ? 'in' : 'of'} ${object}` : ''}`,
  look: ({ object, container, lines }, target) =>
    InspectionReads.show(target, async (reads) => {
      const refs = await inspectedRefs(target, object);
      const workloads = await inspectWorkloads(reads, refs);
      const chosen = workloads.map((workload) => ({ workload, logs: chooseLogs(workload, container) }));
      const all = chosen.flatMap(({ logs }) => logs).sort((a, b) => Number(b.isTroubled) - Number(a.isTroubled));
      // A healthy neighbour's log would take room from the one that matters.
      const troubled = all.filter((log) => log.isTroubled && hasRun(log.container));
      const shown = (troubled.length > 0 ? troubled : all).slice(0, LOGS_SHOWN).map((log) => ({ ...log, lines }));
      const rest = all.filter((log) => !shown.some(({ container }) => container === log.container));
      const without = chosen.flatMap(({ workload, logs }) =>
        logs.length > 0 ? [] : describeNoLog(workload, container),
      );
      return [
        ...(await logsView(shown, reads)),
        ...(rest.length > 0
          ? [note(`Not shown: ${listOf(rest.map(nameLog), 3)}. To see one, give the step its object.`)]
          : []),
        ...(container && all.length > 0 ? [] : firstLines(without, LOGS_SHOWN).map((text) => paragraph(text))),
        ...describePodless(target, refs),
      ];
    }),
});

function nameLog({ container }: LogTail): string {
  return `${container.label} of Pod/${objectName(container.pod)}`;
}

function describeNoLog({ name, live, pods }: InspectedWorkload, container: string | undefined): string {
  if (!live) return `${name} is not in the cluster.`;
  if (!pods) return `Kedge could not list the pods of ${name}.`;
  if (pods.length === 0) return `${name} has no pod, and so no log.`;
  const names = unique(pods.flatMap(everyContainer).map((spec) => textAt(spec, 'name') ?? ''));
  return container && !names.includes(container)
    ? `${name} has no container ${container}. It has ${listOf(names)}.`
    : `No pod of ${name} has started, so there is no log.`;
}

async function logsView(logs: readonly LogTail[], reads: InspectionReads): Promise<Block[]> {
  const { cluster, masker } = reads.target;
  const existing = logs.filter(({ container }) => hasRun(container));
  const barredBy = masker.hidesFreeText ? 'hideFreeText is set' : !cluster.access.readsLogs && 'allowLogs is not set';
  if (barredBy && existing.length > 0)
    return [
      paragraph(`Logs are not shown here, since ${barredBy} for this environment. In a terminal, run:`),
      codeBlock(existing.map(logCommand).join('\n')),
    ];
  return (
    await Promise.all(logs.map((log) => logView(log, INSPECTION_CHARACTERS / existing.length - 400, reads)))
  ).flat();
}

async function logView(tail: LogTail, room: number, { target, optional, quote }: InspectionReads): Promise<Block[]> {
  const { status } = tail.container;
  const title = heading(`Log of ${nameLog(tail)}`);
  if (!hasRun(tail.container)) {
    const reason = textAt(status, 'state', 'waiting', 'reason');
    return [title, paragraph(`It has not started${reason ? ` (${quote(reason)})` : ''}, so it has no log.`)];
  }
  const log = await readLastLines(target.cluster, tail, { masker: target.masker, optional });
  if (!Array.isArray(log)) return [title, paragraph(log ?? `Its log could not be read. Try: ${logCommand(tail)}`)];
  const lines = firstThatFit(log.toReversed(), room).reverse();
  const ended = dig(status, tail.previous ? 'lastState' : 'state', 'terminated');
  const restarts = numberAt(status, 'restartCount');
  const facts = [
    `The last ${lines.length > 1 ? `${lines.length} lines` : 'line'}${tail.previous ? ' of its previous run' : ''}.`,
    ...(ended ? [`That run ended with ${describeExit(objectAt(ended), quote)}.`] : []),
    ...(restarts > 0 ? [`It has restarted ${count(restarts, 'time')}.`] : []),
    ...(lines.length < log.length ? [`For more: ${logCommand(tail)}`] : []),
  ];
  return [title, note(facts.join(' ')), codeBlock(lines.join('\n'))];
}
