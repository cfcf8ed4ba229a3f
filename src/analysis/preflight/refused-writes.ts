import { groupBy, unique } from '../../base/collections.js';
import { listOf } from '../../base/words.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { getField } from '../../model/manifest/fields.js';
import { withStoredData } from '../../model/manifest/secret-data.js';
import type { ApiError } from '../../platform/kube/api-client.js';
import { isHookTask } from '../../sources/helm/hook-obstacle.js';
import { pathOfField } from '../explain/refusals/complaints.js';
import { APPLY_CRDS, CRDS_NOT_UPGRADED } from '../explain/refusals/crds.js';
import { explainRefusal } from '../explain/refusals/explain-refusal.js';
import { clusterLookup } from '../explain/refusals/lookup.js';
import { describeWanted } from '../explain/refusals/origin.js';
import { parseRefusal } from '../explain/refusals/parse-refusal.js';
import type { Obstacle, RefusedWrite } from '../explain/refusals/refusal.js';
import { type Deploy, type DeployedObject, writtenBefore } from './deploy.js';
import { type DryRun, redefines } from './dry-run.js';
import { foreseeImmutable } from './immutable-fields.js';
import type { Predicted, Rehearsal } from './rehearsal.js';
import { serverComplaints } from './server-words.js';

const UNKNOWN_FIELD = /^unknown field "(.+)"$/;

/** What the server refuses with or without force. One obstacle is one finding, however many objects it stops. */
export async function predictRefusedWrites({ deploy, dryRuns, hookRuns }: Rehearsal): Promise<Predicted[]> {
  const all = [...dryRuns, ...hookRuns];
  const refused = all.flatMap((dryRun) => {
    const rejection = dryRun.rejection && (dryRun.unforced ?? dryRun).rejection;
    return rejection
      ? [findObstacle(rejection, dryRun.target, deploy).then((obstacle) => ({ ...dryRun, obstacle }))]
      : [];
  });
  const byObstacle = groupBy(await Promise.all(refused), ({ obstacle }) => `${obstacle.code} ${obstacle.subject}`);
  return [
    ...[...byObstacle.values()].map((group) => describeRefusal(group, deploy)),
    ...dryRuns.flatMap(({ untested, target }) => (untested ? foreseeImmutable(writeOf(target, deploy)) : [])),
    ...all.flatMap((dryRun) => findPrunedFields(dryRun, deploy)),
  ];
}

function writeOf(target: DeployedObject, deploy: Deploy): RefusedWrite {
  const { name, ref, shape, live, sent, earlier, recorded, hook } = target;
  const { release, source, masker, deployedAt, cluster, optional } = deploy;
  return {
    namespace: release.namespace,
    release,
    target: {
      name,
      ref,
      shape,
      live: hook ? undefined : live,
      wanted: withStoredData(sent),
      earlier: earlier && withStoredData(earlier.recorded.body),
      template: recorded.template,
    },
    source,
    deployedAt,
    masker,
    lookup: clusterLookup(cluster, optional),
  };
}

async function findObstacle(rejection: ApiError, target: DeployedObject, deploy: Deploy): Promise<Obstacle> {
  const said = serverComplaints(rejection, target.ref.kind, deploy.masker);
  const bare = { subject: target.name, evidence: said, remedies: [], stands: true };
  const refusal = parseRefusal(rejection.message.replace(/\.$/, ''), deploy.masker);
  if (!refusal) {
    const advice =
      "Kedge does not recognise this error. The API server's message says whether the chart or the cluster must change.";
    return {
      ...bare,
      code: 'object-rejected',
      problem: 'the server refuses it',
      cause: 'The server refused a dry run of this write.',
      advice,
    };
  }
  const obstacle = await explainRefusal(refusal, writeOf(target, deploy));
  // The dry run is the proof. Where reading finds no obstacle, only the server's words are of use.
  if (obstacle.stands === false) return { ...refusal, ...bare };
  return obstacle.evidence.length > 0 ? obstacle : { ...obstacle, evidence: said };
}

type Refused = DryRun & { obstacle: Obstacle };

function describeRefusal(group: [Refused, ...Refused[]], deploy: Deploy): Conclusion {
  const [{ obstacle, installsClientSide, target }] = group;
  const { code, subject, problem, cause, remedies, advice } = obstacle;
  const names = listOf(
    group.map(({ target }) => (target.hook ? `hook ${target.name}` : target.name)),
    3,
  );
  const updater = code === 'crd-outdated' ? crdUpdater(target, deploy) : undefined;
  const fails = installsClientSide ? `With Helm 4, though not with Helm 3, the install fails` : 'The deploy fails';
  const changesOthers = target.hook !== 'pre' && deploy.targets.length > group.length;
  return {
    code,
    severity: updater ? 'info' : installsClientSide ? 'warning' : 'critical',
    subject,
    summary: `${fails} on ${names}, because ${problem}${updater ? `, unless ${updater} updates it first` : ''}.`,
    cause: changesOthers ? `${cause} Helm may change other objects before it fails.` : cause,
    evidence: unique(group.flatMap((each) => each.obstacle.evidence)),
    // The other fixes take the object from a failed revision, and there is none yet.
    remedies: remedies.filter(({ runbook }) => deploy.repairable && runbook === 'bypass-webhook'),
    advice,
  };
}

/** Client-side, the server drops the fields that it does not know, and only warns. */
function findPrunedFields({ target, warnings, rejection }: DryRun, deploy: Deploy): Predicted[] {
  const fields = warnings.flatMap((warning) => UNKNOWN_FIELD.exec(warning)?.[1] ?? []);
  if (fields.length === 0 || rejection) return [];
  const { name, ref, shape, earlier } = target;
  const dropped = `The server will drop ${listOf(fields, 3)} from ${name}`;
  if (shape.builtIn) return [`${dropped}: a ${ref.kind} has no such field.`];
  const isAsBefore = fields.every((field) => getField(earlier?.recorded.body, pathOfField(field)) !== undefined);
  const updater = crdUpdater(target, deploy);
  return [
    {
      code: 'crd-outdated',
      severity: isAsBefore || updater ? 'info' : 'warning',
      subject: name,
      summary: `${dropped}${updater ? `, unless ${updater} updates its CRD first` : ', and Helm will report success'}.`,
      cause: `The cluster's CRD of ${ref.kind} has no such field: it is older than the chart expects, or the field is a mistake. ${CRDS_NOT_UPGRADED}`,
      evidence: fields.slice(0, 3).map((field) => describeWanted(pathOfField(field), writeOf(target, deploy))),
      advice: `If the chart has a newer CRD, apply it before you deploy: ${APPLY_CRDS}`,
    },
  ];
}

/** What in the deploy may bring a newer CRD before this object is written: the CRD itself, or a Job that applies it. */
function crdUpdater(target: DeployedObject, deploy: Deploy): string | undefined {
  const updates = (other: DeployedObject): boolean =>
    redefines(other, target.ref) || (!!other.hook && isHookTask(other.ref) && /crd/i.test(other.ref.name));
  return writtenBefore(target, deploy).find(updates)?.name;
}
