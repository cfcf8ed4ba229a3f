import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { explainScope, type Explanation } from '../../analysis/explain/explain-scope.js';
import { explainView } from '../../analysis/explain/explain-view.js';
import { isUnconfirmed } from '../../analysis/explain/observation/workloads.js';
import { isWorkload } from '../../analysis/health/workload.js';
import { KedgeError } from '../../base/errors.js';
import { count, firstLines, truncate } from '../../base/words.js';
import { explainCommand, withoutConsequences, type Finding } from '../../model/finding/finding.js';
import { countFindings, findingView } from '../../model/finding/findings-view.js';
import type { JsonObject } from '../../model/manifest/json.js';
import { linkAddress } from '../../model/manifest/link.js';
import { groupOf, refOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import { heading, list, note, paragraph, suggestions, type Block } from '../../model/view/view.js';
import { Fleet } from '../../platform/clusters/fleet.js';
import { Cluster } from '../../platform/kube/cluster.js';
import { findByObject } from '../../sources/releases/find-by-object.js';
import { uncheckedView } from '../../sources/releases/scope-view.js';
import { releasesIn, scopeOfNamed, type Scope } from '../../sources/releases/scope.js';
import { isMarkedByRelease, isOwnedKind, ownerChains } from '../engine/owners.js';
import type { TargetObject } from '../engine/target-reader.js';
import { firstThatFit, INSPECTION_CHARACTERS } from './budget.js';
import { defineInspection, type InspectedTarget } from './inspection.js';
import { showPods } from './pods.js';
import { InspectionReads } from './reads.js';
import { inspectedObject } from './workloads.js';
const [LINES_SHOWN, LINE_CHARACTERS] = [5, 200];
const [EVIDENCE_SHOWN, GAPS_SHOWN] = [7, 3];

export const findingsInspection = defineInspection({
  name: 'findings',
  summary:
    "What `explain` says of the release, with its fixes. With an object, the findings that name it come first. A runbook that runs on an object gets those of that object's release.",
  parameters: z.strictObject({ object: inspectedObject }),
  describe: ({ object }) => (object ? `the findings about ${object}` : 'the findings'),
  look: ({ object }, target) =>
    InspectionReads.show(target, async (reads) => {
      const subject = object !== undefined || target.target.object ? await target.object(object) : undefined;
      const owners = subject && target.target.object ? await ownersBeside(target, subject) : (subject?.owners ?? []);
      const refs = subject ? [subject.ref, ...owners.map(refOf)] : [];
      const scope = target.target.object ? await scopeOfObject(target.cluster, refs.at(-1)!) : target.scope;
      if (!scope) {
        const name = target.name(subject!.ref);
        const verdict = `Findings are about releases, and Kedge found no release that ${name} belongs to.`;
        return [paragraph(verdict), ...(isWorkload(subject!.ref) ? await showPods(reads, [subject!.ref]) : [])];
      }
      const explanation = await explainScope(scope, { config: target.config, now: reads.now });
      return boundedFindingsView(
        explanation,
        scope,
        refs.map((ref) => `${ref.kind}/${ref.name}`),
      );
    }),
});

/** Up to the first owner that a release has marked as its own. */
async function ownersBeside({ cluster }: InspectedTarget, { ref, live }: TargetObject): Promise<JsonObject[]> {
  return live && isOwnedKind(ref) ? (await ownerChains(cluster, live, isMarkedByRelease))[0]!.slice(1) : [];
}

async function scopeOfObject(
  cluster: Cluster,
  { apiVersion, kind, namespace = '', name }: ObjectRef,
): Promise<Scope | undefined> {
  const member = { name: cluster.name, environment: '', open: () => Promise.resolve(cluster) };
  const address = linkAddress({ group: groupOf(apiVersion), kind, namespace, name });
  const located = await findByObject(
    new Fleet([member]),
    [member],
    [cluster.name, ...address.split('/')].slice(namespace ? 0 : 1),
    {},
    false,
  );
  return !located || located.release instanceof KedgeError ? undefined : scopeOfNamed(located.release);
}

/** In full while there is room, and then a line for each. `names` are the `Kind/name` of what was asked about. */
export function boundedFindingsView(
  { findings, unchecked, notes, workloads }: Pick<Explanation, 'findings' | 'unchecked' | 'notes' | 'workloads'>,
  scope: Scope,
  names: readonly string[],
): Block[] {
  const all = withoutConsequences(findings);
  const namesIt = ({ subject, summary, cause, evidence }: Finding): boolean =>
    [subject, summary, cause, ...evidence].some((text) =>
      text.split(/[^\w./-]+/).some((word) => names.includes(word.replace(/\.$/, ''))),
    );
  const ordered = [...all.filter(namesIt), ...all.filter((finding) => !namesIt(finding))];
  const full = firstThatFit(ordered.map(shortened), INSPECTION_CHARACTERS * 0.8);
  const lines = ordered
    .slice(full.length)
    .map(({ severity, summary }) => `${severity}: ${truncate(summary, LINE_CHARACTERS)}`);
  const gaps = unchecked.slice(0, GAPS_SHOWN).map((gap) => ({ ...gap, reason: truncate(gap.reason, LINE_CHARACTERS) }));
  const open = workloads.filter(isUnconfirmed).slice(LINES_SHOWN);
  const isCut = lines.length + open.length > 0 || gaps.length < unchecked.length || !isDeepStrictEqual(full, ordered);
  const { storageNamespace: namespace, name: release } = releasesIn(scope)[0]!;
  return [
    ...(all.length > 0 && names[0] && !all.some(namesIt)
      ? [paragraph(`No finding names ${names[0]}, but its release has ${countFindings(all)}.`)]
      : []),
    ...(lines.length > 0
      ? [
          ...full.flatMap(findingView),
          heading(count(lines.length, 'more finding')),
          list(firstLines(lines, LINES_SHOWN)),
          ...uncheckedView(gaps),
        ]
      : explainView(
          full,
          gaps,
          [scope],
          notes,
          workloads.filter((each) => !open.includes(each)),
        )),
    ...(isCut
      ? [
          note('This is not the whole answer.'),
          suggestions(explainCommand({ cluster: scope.cluster.name, namespace, release })),
        ]
      : []),
  ];
}

/** The end of the evidence is often a log's last line, which tells most. */
function shortened(finding: Finding): Finding {
  const { evidence, cause, advice } = finding;
  const left = evidence.length - EVIDENCE_SHOWN;
  const kept = left > 1 ? [...evidence.slice(0, 3), `${left} more.`, ...evidence.slice(-4)] : evidence;
  // A fix that lists hundreds of fields is left to `explain`.
  const [remedy = null, ...alternatives] = [finding.remedy ?? [], finding.alternatives]
    .flat()
    .filter((each) => JSON.stringify(each).length < 600);
  return {
    ...finding,
    remedy,
    alternatives,
    cause: truncate(cause, 600),
    advice: advice && truncate(advice, 600),
    evidence: kept.map((line) => truncate(line, LINE_CHARACTERS)),
  };
}
