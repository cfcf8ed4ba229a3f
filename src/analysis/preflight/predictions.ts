import { removedApi } from '../explain/diagnoses/removed-api.js';
import { recordStatus } from '../explain/diagnoses/states/record-status.js';
import { releaseUninstalled } from '../explain/diagnoses/states/release-uninstalled.js';
import { stuckUninstalling } from '../explain/diagnoses/states/stuck-uninstalling.js';
import { stuckPending } from '../explain/diagnoses/stuck-pending.js';
import type { Diagnosis } from '../explain/observation/diagnosis.js';
import { findUnadopted, foreignTargets } from './adoption.js';
import { predictBlockedHooks } from './blocked-hooks.js';
import { findConflicts } from './conflicts.js';
import type { Deploy } from './deploy.js';
import { predictDroppedFields } from './dropped.js';
import type { DryRun } from './dry-run.js';
import { findForceDamage, findForceWithApply } from './forced.js';
import { harmCodes, predictHarm } from './harm.js';
import { findLostHotfixes } from './lost-hotfixes.js';
import { predictMissingReferences } from './missing-references.js';
import { predictQuotas } from './quotas.js';
import { predictRecordSize } from './record-size.js';
import { predictRefusedPods } from './refused-pods.js';
import { predictRefusedWrites } from './refused-writes.js';
import type { Predicted, Rehearsal } from './rehearsal.js';
import { predictReplicaResets } from './replica-resets.js';
import { predictUnschedulable } from './scheduling.js';
import { predictStaleConfig } from './stale-config.js';
import { predictUnboundClaims } from './storage-classes.js';
import { predictUndoneFixes } from './undone-fixes.js';
import { predictUnreachableServices } from './unreachable-services.js';
import { findUnserved } from './unserved.js';

export interface Prediction {
  /** What each finding code means, for the reference. */
  codes: Record<string, string>;
  predict(rehearsal: Rehearsal): Predicted[] | Promise<Predicted[]>;
}

/** The diagnoses of `explain` that say that Helm will not even start. */
export const blockingStates: readonly Diagnosis[] = [
  only(stuckPending, { 'stuck-pending': 'The newest revision is pending, so Helm refuses to start.' }),
  only(stuckUninstalling, { 'stuck-uninstalling': 'An uninstall has not finished, so Helm refuses to start.' }),
  only(releaseUninstalled, {
    'release-uninstalled': 'Only its history is left, so an upgrade needs --install. Information.',
  }),
  only(recordStatus, { 'no-deployed-revision': 'Helm finds no revision to start from: "has no deployed releases".' }),
  removedApi,
];

export const predictions: readonly Prediction[] = [
  {
    codes: {
      'removed-api':
        'The record, the new manifest or a hook uses an API version or a CRD that the cluster does not serve.',
    },
    predict: ({ deploy }) => findUnserved(deploy),
  },
  {
    codes: { 'record-too-large': "Helm's record of the new revision would pass the 1 MiB that Kubernetes stores." },
    predict: ({ deploy }) => predictRecordSize(deploy),
  },
  {
    codes: { 'hook-blocked': 'An object that an earlier run of a hook left keeps it from running.' },
    predict: ({ deploy }) => predictBlockedHooks(deploy),
  },
  {
    codes: { 'not-adoptable': "An object that is new to the release exists without the release's ownership marks." },
    predict: ({ deploy }) => findUnadopted(deploy),
  },
  {
    codes: { 'ownership-conflict': 'Another manager owns a field to which a server-side upgrade gives another value.' },
    predict({ deploy, dryRuns }) {
      // Adopting an object ends other managers' ownership of it.
      const foreign = foreignTargets(deploy);
      return dryRuns.flatMap((each) => (foreign.includes(each.target) ? [] : findConflicts(each, deploy)));
    },
  },
  {
    codes: {
      'immutable-field': 'The new manifest changes a field that the server does not let change.',
      'field-clash': "A field that only the live object has is invalid beside the chart's.",
      'webhook-unavailable': 'The server must call a webhook for a write, and cannot.',
      'crd-outdated': "The cluster's CRD lacks a field of the manifest, so the server refuses or drops it.",
      'object-rejected': 'The server rejects an object or a hook for another reason: validation, admission or a quota.',
    },
    predict: predictRefusedWrites,
  },
  {
    codes: {
      'force-replace':
        'With --force-replace: force fails on an object, silently drops or resets fields, or meets a server-side release.',
    },
    predict: (rehearsal) => [...findForceWithApply(rehearsal.deploy), ...perObject(findForceDamage)(rehearsal)],
  },
  {
    codes: {
      'pods-refused':
        'The server accepts a workload and refuses its pods: Pod Security, a LimitRange, or another admission rule.',
    },
    predict: predictRefusedPods,
  },
  {
    codes: { 'quota-exceeded': "The deploy's pods and objects, or a rollout's surge, do not fit a ResourceQuota." },
    predict: predictQuotas,
  },
  {
    codes: {
      'reference-missing': 'Pods need a Secret, ConfigMap, key, ServiceAccount, claim or class that will not be there.',
    },
    predict: async (rehearsal) =>
      (await Promise.all([predictMissingReferences(rehearsal), predictUnboundClaims(rehearsal)])).flat(),
  },
  {
    codes: { 'pods-unschedulable': 'No node could hold a new pod, even if it were empty.' },
    predict: predictUnschedulable,
  },
  {
    codes: { 'service-unreachable': "A Service's selector or target port will match no pod." },
    predict: predictUnreachableServices,
  },
  {
    codes: { 'replicas-reset': 'The upgrade lowers the replicas of a workload that an autoscaler manages.' },
    predict: predictReplicaResets,
  },
  {
    codes: {
      'config-not-loaded':
        'A ConfigMap or Secret changes under pods that read it only at their start, and are not restarted.',
    },
    predict: predictStaleConfig,
  },
  {
    codes: {
      'field-dropped':
        'The upgrade drops a field whose loss does harm, or deletes an object that holds data or an address.',
    },
    predict: perObject(predictDroppedFields),
  },
  { codes: harmCodes, predict: ({ deploy }) => predictHarm(deploy) },
  {
    codes: {
      'fix-undone': 'The new manifest takes back what a run wrote into the record.',
      'fix-replaced': 'The new manifest gives a field that a run fixed a third value. Information.',
      'fix-not-in-source': 'Without --against: a run has fixed something that no deploy has rendered yet. Information.',
    },
    predict: ({ deploy }) => predictUndoneFixes(deploy),
  },
  {
    codes: { 'live-drift': 'The upgrade undoes a change that someone made to a live object.' },
    predict: perObject(findLostHotfixes),
  },
];

function perObject(find: (dryRun: DryRun, deploy: Deploy) => Predicted[]): (rehearsal: Rehearsal) => Predicted[] {
  return ({ deploy, dryRuns }) => dryRuns.flatMap((each) => find(each, deploy));
}

function only(diagnosis: Diagnosis, codes: Diagnosis['codes']): Diagnosis {
  return {
    codes,
    run: async (observer) =>
      (await diagnosis.run!(observer)).filter((result) => result instanceof Error || result.code in codes),
  };
}
