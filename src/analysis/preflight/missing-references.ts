import { unique } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import { type JsonObject, listAt, textAt } from '../../model/manifest/json.js';
import { identityOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import { isBuiltInGroup } from '../../sources/helm/api-migration.js';
import { deletePoliciesOf } from '../../sources/helm/hook-obstacle.js';
import { possibleMaker, type Written } from '../health/makers.js';
import { dataKeysOf, type Need, neededKinds, needsOf } from '../health/needs.js';
import { type DeployedObject, writtenBefore } from './deploy.js';
import type { NextPods } from './pods/next-pods.js';
import { describeLacks, type Lack } from './pods/references.js';
import type { Predicted, Rehearsal } from './rehearsal.js';

type Supply = Pick<Lack, 'found' | 'timing'>;

/** What pods need in order to start, and will not find. */
export async function predictMissingReferences(rehearsal: Rehearsal): Promise<Predicted[]> {
  const { deploy, pods } = rehearsal;
  const judged = pods.flatMap((user) => {
    const claims = listAt(user.workload, 'spec', 'volumeClaimTemplates').map((claim) =>
      textAt(claim, 'metadata', 'name')!,
    );
    return needsOf(user.pod, claims).map((need) => findLack(need, user, rehearsal));
  });
  const lacks = (await Promise.all(judged)).filter((lack) => lack !== undefined);
  const makerOf = ({ need, user, timing }: Lack): string | undefined => {
    if (timing) return undefined;
    // A manifest's pod can wait for a later hook, unless Helm runs with --wait.
    const inTime = user.hook ? writtenBefore(user, deploy) : [...deploy.hooks, ...deploy.targets];
    const written = inTime.map(({ name, ref, sent }): Written => ({
      name,
      body: sent,
      isCustom: !isBuiltInGroup(ref.apiVersion),
      pods: pods.find((each) => each.ref === ref),
    }));
    return possibleMaker(need, user, written);
  };
  const trusted = lacks.flatMap((lack) => {
    const maker = makerOf(lack);
    return maker ? [`${lack.need.kind}/${lack.need.name} (${maker})`] : [];
  });
  return [
    ...describeLacks(lacks.filter((lack) => !makerOf(lack))),
    ...(trusted.length > 0
      ? [
          `Pods need these objects, which do not exist yet. Kedge assumes that the deploy causes them to be created: ${listOf(unique(trusted))}.`,
        ]
      : []),
  ];
}

async function findLack(need: Need, user: NextPods, rehearsal: Rehearsal): Promise<Lack | undefined> {
  const { kind, name, key } = need;
  const ref = {
    apiVersion: neededKinds[kind],
    kind,
    name,
    namespace: /Class$/.test(kind) ? undefined : user.ref.namespace,
  };
  const isMet = (object: JsonObject | undefined): boolean =>
    !!object && (key === undefined || dataKeysOf(object).includes(key));
  const { targets, leaving } = rehearsal.deploy;
  // Deleting what a pod needs is a harm with a finding of its own.
  if (named(leaving, ref)?.live) return undefined;
  if (user.starts === 'never') {
    // Pods that run on do not miss a key that the deploy takes away, until they restart.
    const willRestart = user.wanted > 0 && !['Job', 'Pod'].includes(user.ref.kind);
    if (!willRestart || !isMet(named(targets, ref)?.live)) return undefined;
  }
  const supply = await supplyOf(ref, user, rehearsal, isMet);
  return supply && !isMet(supply.found) ? { need, user, ...supply } : undefined;
}

/** The object as `user` will find it. Undefined when that cannot be read. */
async function supplyOf(
  ref: ObjectRef,
  user: NextPods,
  { deploy, dryRuns, facts }: Rehearsal,
  isMet: (object: JsonObject | undefined) => boolean,
): Promise<Supply | undefined> {
  const [hook, target] = [named(deploy.hooks, ref), named(deploy.targets, ref)];
  if (target && user.hook !== 'pre') {
    return { found: dryRuns.find((run) => run.target === target)?.result ?? withForeignKeys(target) };
  }
  if (hook) {
    const isSamePhase = hook.hook === user.hook;
    const isLate = user.hook !== undefined && !writtenBefore(user, deploy).includes(hook);
    if (isLate) return isMet(hook.live) ? { found: hook.live } : { found: hook.live, timing: 'hook-is-later' };
    const isDeleted = !isSamePhase && deletePoliciesOf(hook.sent).includes('hook-succeeded');
    return isDeleted ? { found: undefined, timing: 'hook-is-deleted' } : { found: hook.sent };
  }
  if (target)
    return target.problem
      ? undefined
      : { found: target.live, timing: isMet(target.sent) ? 'manifest-is-later' : undefined };
  const read = await facts.get(ref, 'check that what new pods refer to exists');
  return read && { found: read.live };
}

/** Helm leaves alone the keys that others have added. */
function withForeignKeys({ sent, live, earlier }: DeployedObject): JsonObject {
  const own = dataKeysOf(earlier?.recorded.body ?? {});
  const keys = [...dataKeysOf(sent), ...dataKeysOf(live ?? {}).filter((key) => !own.includes(key))];
  return { data: Object.fromEntries(keys.map((key) => [key, ''])) };
}

function named<Item extends { ref: ObjectRef }>(objects: readonly Item[], ref: ObjectRef): Item | undefined {
  return objects.find((object) => identityOf(object.ref) === identityOf(ref));
}
