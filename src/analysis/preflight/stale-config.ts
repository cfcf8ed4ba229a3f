import { unique } from '../../base/collections.js';
import { commandLine, listOf } from '../../base/words.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { child, type JsonObject, keysOfEither, objectAt } from '../../model/manifest/json.js';
import { isKind } from '../../model/manifest/object-ref.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import type { Revision } from '../../sources/helm/revision.js';
import { codeOf } from '../explain/harm/chart-templates.js';
import { type ConfigName, configUses, isReadOnlyAtStart, isRestartedOnChange } from '../health/config-use.js';
import type { DryRun } from './dry-run.js';
import { isBatch, type NextPods } from './pods/next-pods.js';
import type { Predicted, Rehearsal } from './rehearsal.js';

interface ConfigChange extends ConfigName {
  namespace: string | undefined;
  body: JsonObject;
  keys: string[];
  /** A value that the chart fills by lookup differs in every helm template, and not in the real deploy. */
  mayBeLookedUp: boolean;
}

/** Settings that change under pods which the deploy does not restart. */
export function predictStaleConfig({ deploy, dryRuns, pods }: Rehearsal): Predicted[] {
  const changes = dryRuns.flatMap((dryRun) => changeOf(dryRun, deploy.seen?.baseline));
  const restarts = pods.some(
    ({ hook, pod }) => hook === 'post' && /rollout\W+restart|delete\W+pod/.test(JSON.stringify(pod.spec)),
  );
  if (changes.length === 0 || restarts) return [];
  return pods
    .filter((next) => !next.isChanged && !isBatch(next) && next.wanted > 0)
    .flatMap((next) => judgeWorkload(next, changes));
}

function changeOf(
  { target: { ref, live, sent, earlier }, result, rejection }: DryRun,
  baseline: Revision | undefined,
): ConfigChange[] {
  if (!live || rejection || !(isKind(ref, 'ConfigMap') || isKind(ref, 'Secret'))) return [];
  const dataOf = (body: JsonObject): JsonObject => {
    const stored = withStoredData(body);
    return { ...objectAt(stored, 'data'), ...objectAt(stored, 'binaryData') };
  };
  const [before, after] = (result ? [live, result] : [earlier?.recorded.body ?? live, sent]).map(dataOf);
  const keys = keysOfEither(before, after).filter((key) => child(before, key) !== child(after, key));
  if (keys.length === 0) return [];
  const code = baseline && codeOf(baseline, earlier?.recorded.template);
  const mayBeLookedUp = /\blookup\b/.test(code?.text ?? '') || (ref.kind === 'Secret' && !code?.isComplete);
  return [
    { kind: ref.kind as ConfigName['kind'], name: ref.name, namespace: ref.namespace, body: sent, keys, mayBeLookedUp },
  ];
}

function judgeWorkload({ name, ref, pod, workload }: NextPods, changes: readonly ConfigChange[]): Predicted[] {
  const reads = configUses(pod).flatMap((use) =>
    changes
      .filter((change) => change.kind === use.kind && change.name === use.name && change.namespace === ref.namespace)
      .filter((change) => !isRestartedOnChange(workload, change, change.body))
      .map((change) => ({
        use,
        change,
        object: `${use.kind}/${use.name}`,
        keys: change.keys.filter((key) => use.readsKey(key)),
      }))
      .filter(({ keys }) => keys.length > 0),
  );
  const objectsOf = (some: typeof reads): string => listOf(unique(some.map(({ object }) => object)), 3);
  const stale = reads.filter(({ use }) => isReadOnlyAtStart(use));
  if (stale.length === 0) {
    const mounted = reads.filter(({ use }) => use.how === 'volume');
    const files = `${objectsOf(mounted)} changes, and ${name} is not restarted. The change takes effect only if its pods read their files again.`;
    return mounted.length > 0 ? [files] : [];
  }
  const isCertain = stale.some(({ change }) => !change.mayBeLookedUp);
  const restart = commandLine(['kubectl', 'rollout', 'restart', `${ref.kind}/${ref.name}`, '-n', ref.namespace!]);
  const conclusion: Conclusion = {
    code: 'config-not-loaded',
    severity: isCertain ? 'warning' : 'info',
    subject: name,
    summary: `The change to ${objectsOf(stale)} will not reach ${name}: the deploy restarts none of its pods.`,
    cause: `The pods read it only when they start, and their template stays the same.${isCertain ? '' : ' If the chart keeps the live value with lookup, only helm template shows a change.'}`,
    evidence: unique(
      stale.map(
        ({ use, object, keys }) =>
          `Container ${use.container} reads ${listOf(keys, 4)} of ${object} ${use.how === 'env' ? 'into its environment' : 'through a subPath mount'}.`,
      ),
    ).slice(0, 6),
    advice: `Put a checksum of it in the pod template's annotations, or after the deploy run: ${restart}`,
  };
  return [conclusion];
}
