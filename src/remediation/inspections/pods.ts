import { z } from 'zod';
import { groupBy } from '../../base/collections.js';
import { capitalise, firstLines, listOf, truncate } from '../../base/words.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import { heading, note, paragraph, table, type Block, type Tone } from '../../model/view/view.js';
import { firstThatFit } from './budget.js';
import { defineInspection } from './inspection.js';
import { POD_COLUMNS, podRow, podStatusWord } from './pod-row.js';
import { InspectionReads } from './reads.js';
import {
  describePodless,
  inspectedObject,
  inspectedRefs,
  inspectWorkloads,
  type InspectedWorkload,
} from './workloads.js';
const PODS_SHOWN = 5;
const PROBLEMS_SHOWN = 2;

export const podsInspection = defineInspection({
  name: 'pods',
  summary: "Each workload's pods, and why any of them does not work. The worst come first.",
  parameters: z.strictObject({ object: inspectedObject }),
  describe: ({ object }) => (object ? `the pods of ${object}` : 'the pods'),
  look: ({ object }, target) =>
    InspectionReads.show(target, async (reads) => showPods(reads, await inspectedRefs(target, object))),
});

export async function showPods(reads: InspectionReads, refs: readonly ObjectRef[]): Promise<Block[]> {
  const workloads = await inspectWorkloads(reads, refs);
  const shown = firstThatFit(workloads.map((workload) => workloadView(workload, reads)));
  const rest = workloads.slice(shown.length);
  const unready = rest.filter((workload) => toneOf(workload) !== 'good').length;
  const state =
    unready > 0 ? `${unready} of these ${unready === 1 ? 'is' : 'are'} not known to work.` : 'All of these are ready.';
  return [
    ...shown.flat(),
    ...(rest.length > 0
      ? [
          paragraph(
            `Not shown: ${listOf(
              rest.map(({ name }) => name),
              4,
            )}. ${state}`,
          ),
        ]
      : []),
    ...describePodless(reads.target, refs),
  ];
}

function toneOf({ health, pods }: InspectedWorkload): Tone {
  if (!health || health.state === 'failing') return 'critical';
  if (health.state !== 'ready' || health.problems.length > 0 || !pods) return 'warning';
  return 'good';
}

function workloadView(workload: InspectedWorkload, { target, now }: InspectionReads): Block[] {
  const { name, health, pods } = workload;
  if (!health) return [heading(`${name} is not in the cluster`, 'critical')];
  const title = heading(`${name}: ${health.progress}`, toneOf(workload));
  const problems = health.problems.map(({ summary, evidence, template }) =>
    target.masker.sentence(
      [
        `${template === 'old' ? 'In an earlier template, ' + summary : capitalise(summary)}.`,
        ...evidence.slice(0, 1),
      ].join(' '),
    ),
  );
  const rows = (pods ?? []).slice(0, PODS_SHOWN).map((pod) => podRow(pod, now));
  const others = groupBy((pods ?? []).slice(PODS_SHOWN), podStatusWord);
  const counted = [...others].map(([word, { length }]) => `${length} ${word}`);
  return [
    title,
    ...firstLines(problems, PROBLEMS_SHOWN).map((text) => paragraph(truncate(text, 700))),
    ...(rows.length > 0 ? [table(POD_COLUMNS, rows)] : []),
    ...(counted.length > 0 ? [note(`Its other pods: ${listOf(counted)}.`)] : []),
    ...(pods ? [] : [note('That is only what its status says. Kedge could not list its pods.')]),
  ];
}
