import { groupBy, unique } from '../../../base/collections.js';
import { capitalise, listOf } from '../../../base/words.js';
import type { Conclusion } from '../../../model/finding/finding.js';
import { isBuiltInGroup, obstacleToMigrating, REWRITE_BY_HAND } from '../../../sources/helm/api-migration.js';
import { describeDeployer, ownsRecord } from '../../../sources/helm/deployer.js';
import { errorsOfType, parseHelmErrors } from '../../../sources/helm/helm-error.js';
import type { LiveObject } from '../../../sources/helm/live-objects.js';
import { isPending } from '../../../sources/helm/record-ref.js';
import { nameObject } from '../../drift/drift-report.js';
import { perRelease } from '../observation/diagnosis.js';
import type { Observation } from '../observation/observation.js';
import type { Observer } from '../observation/observer.js';
import { APPLY_CRDS, CRDS_NOT_UPGRADED, storedCrdOf } from '../refusals/crds.js';

interface UnservedObject extends LiveObject {
  /** Why it does not carry over to the served version. */
  obstacle: string | undefined;
}

/** A type that the chart renders and the cluster does not serve. */
export interface UnservedType {
  apiVersion: string;
  kind: string;
  /** Where the cluster serves the kind. */
  successor: string | undefined;
}

export const removedApi = perRelease({
  codes: { 'removed-api': 'The record, or the chart, uses an API version that the cluster does not serve.' },
  observe: async (seen, observer) => ({
    recorded: await readRecorded(seen, observer),
    pasted: await readPasted(seen, observer),
  }),
  diagnose: (seen, { recorded, pasted }) => [
    ...(recorded.length > 0 ? [describeRecorded(recorded, seen)] : []),
    ...pasted.map((type) => describeUnserved(type, ['The pasted error is about the new release manifest.'])),
  ],
});

function readRecorded({ objects }: Observation, { cluster }: Observer): Promise<UnservedObject[]> {
  const { schemas } = cluster.connection;
  return Promise.all(
    objects
      .filter(({ unserved }) => unserved)
      .map(async (object) => {
        const { successor } = object.unserved!;
        const obstacle = successor && obstacleToMigrating(object.recorded.body, await schemas.shapeOf(successor));
        return { ...object, obstacle };
      }),
  );
}

/** Such an error names no release, so it counts only for one that was asked about. */
async function readPasted({ pastedError }: Observation, { scope, cluster }: Observer): Promise<UnservedType[]> {
  if (!pastedError || !scope.single) return [];
  const { discovery } = cluster;
  const errors = errorsOfType(parseHelmErrors(pastedError), 'no-matches').filter(({ manifest }) => manifest === 'new');
  const types: UnservedType[] = [];
  for (const [{ apiVersion, kind }] of groupBy(errors, (error) => `${error.apiVersion}/${error.kind}`).values()) {
    if (await discovery.resource(apiVersion, kind)) continue;
    const served = await discovery.find(kind);
    types.push({ apiVersion, kind, successor: served.length === 1 ? served[0]!.apiVersion : undefined });
  }
  return types;
}

function describeRecorded(recorded: UnservedObject[], seen: Observation): Conclusion {
  const number = seen.baseline!.number;
  const types = [...groupBy(recorded, ({ ref }) => `${ref.kind} at ${ref.apiVersion}`).keys()];
  const evidence = recorded.map(({ ref, unserved, obstacle }) => {
    const served = unserved!.successor?.apiVersion;
    const now = served
      ? `the cluster serves ${served}${obstacle ? `, but Kedge cannot convert it: ${obstacle}` : ''}`
      : `the cluster serves no version of ${ref.kind}`;
    return `${nameObject(ref, seen)} is stored as ${ref.apiVersion}; ${now}.`;
  });
  return {
    code: 'removed-api',
    severity: 'critical',
    subject: 'record',
    summary: `Every upgrade fails: revision ${number} contains ${listOf(types, 2)}, which the cluster does not serve.`,
    cause:
      'Helm must read the stored manifest before it upgrades, so a corrected chart is not enough. This failure does not appear in helm history.',
    evidence: [...evidence, ...describeDeletedCrds(recorded)],
    ...fixFor(recorded, seen),
  };
}

/** The custom resources whose kind is gone at every version. */
function withoutCrd(recorded: UnservedObject[]): UnservedObject[] {
  return recorded.filter(({ ref, unserved }) => !unserved!.successor && !isBuiltInGroup(ref.apiVersion));
}

function kindsOf(objects: UnservedObject[]): string {
  return listOf(unique(objects.map(({ ref }) => ref.kind)));
}

function describeDeletedCrds(recorded: UnservedObject[]): string[] {
  const kinds = kindsOf(withoutCrd(recorded));
  return kinds
    ? [`The CRD of ${kinds} is gone. Deleting a CRD deletes its objects, but not Helm's record of them.`]
    : [];
}

function fixFor(recorded: UnservedObject[], seen: Observation): Pick<Conclusion, 'remedies' | 'advice'> {
  const { deployer, release, baseline } = seen;
  const gone = recorded.filter(({ unserved }) => !unserved!.successor);
  const custom = withoutCrd(recorded);
  const reinstall =
    custom.length > 0 ? `Install the CRD of ${kindsOf(custom)} again, if it is still needed. Otherwise: ` : '';
  if (ownsRecord(deployer)) {
    const advice = `Pause ${describeDeployer(deployer)}, since it owns the record. Correct the chart there, rewrite the record with the helm mapkubeapis plugin, and resume.`;
    return { advice: reinstall + advice };
  }
  if (isPending(release.newest.status))
    return {
      advice:
        'First wait for the pending revision to end, or run unstick if its Helm process has stopped. Then run migrate-api.',
    };
  if (baseline!.status !== 'deployed' || recorded.some(({ obstacle }) => obstacle))
    return { advice: reinstall + REWRITE_BY_HAND };
  const inputs: Record<string, boolean> = gone.length > 0 ? { dropUnserved: true } : {};
  const chart =
    gone.length > 0
      ? 'remove the kinds that are no longer served from the record and the chart'
      : 'correct the chart too';
  return {
    remedies: [
      { runbook: 'migrate-api', inputs, label: 'Fix API versions in the record' },
      ...unique(custom.map(({ ref }) => storedCrdOf(seen.history.at(-1)?.revision, ref)?.ref.name)).flatMap((crd) =>
        crd ? [{ runbook: 'update-crd', inputs: { crd }, label: 'Create the CRD again' }] : [],
      ),
    ],
    advice: `${reinstall ? reinstall + chart : capitalise(chart)}. Do not roll back to revision ${baseline!.number} or an earlier one: that leaves the release stuck.`,
  };
}

export function describeUnserved({ apiVersion, kind, successor }: UnservedType, evidence: string[]): Conclusion {
  const install = isBuiltInGroup(apiVersion)
    ? `Take the ${kind} out of the chart.`
    : "Install its CRD first. Helm installs a chart's crds folder only on a first install, and never waits for a CRD among the templates.";
  const update = isBuiltInGroup(apiVersion)
    ? ''
    : `If that version is newer than the cluster's CRD, update the CRD. ${CRDS_NOT_UPGRADED} Run: ${APPLY_CRDS}. Otherwise: `;
  return {
    code: 'removed-api',
    severity: 'critical',
    subject: `${apiVersion}/${kind}`,
    summary: `The deploy fails: the chart renders ${kind} at ${apiVersion}, which the cluster does not serve.`,
    cause: successor ? `The cluster serves ${kind} at ${successor}.` : `The cluster serves no version of ${kind}.`,
    evidence,
    advice: successor
      ? `${update}Change the chart to ${successor}, or use a chart version that already does so.`
      : install,
  };
}
