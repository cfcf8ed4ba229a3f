import { groupBy, unique } from '../../../../base/collections.js';
import { firstLines, listOf } from '../../../../base/words.js';
import type { Conclusion } from '../../../../model/finding/finding.js';
import { type ManifestObject, parseManifest } from '../../../../model/manifest/documents.js';
import type { JsonObject } from '../../../../model/manifest/json.js';
import { isKind } from '../../../../model/manifest/object-ref.js';
import { isBuiltInGroup } from '../../../../sources/helm/api-migration.js';
import type { LiveObject } from '../../../../sources/helm/live-objects.js';
import { nameObject } from '../../../drift/drift-report.js';
import { possibleMaker, type Written } from '../../../health/makers.js';
import { dataKeysOf, type Need, needsOf } from '../../../health/needs.js';
import { podCounts } from '../../../health/status.js';
import { isWorkload, podTemplateOf } from '../../../health/workload.js';
import { perAnyRelease } from '../../observation/diagnosis.js';
import type { AnyObservation } from '../../observation/observation.js';
import { runningWorkloads } from '../../references/changed-inputs.js';

/** A Secret or ConfigMap outside the release that a workload's ready pods needed at their start. */
export interface OutsideNeed {
  need: Need;
  workload: LiveObject;
}

export interface ReadNeed extends OutsideNeed {
  found: JsonObject | undefined;
}

export const referenceMissing = perAnyRelease({
  codes: {
    'reference-missing':
      'A Secret, ConfigMap or key that ready pods needed at their start is gone, so the next pod cannot start. Information.',
  },
  async observe(seen, { scope, reader, optional }): Promise<ReadNeed[]> {
    // Objects outside the release cost a request each, which a fleet cannot afford.
    const reads = (scope.single ? outsideNeeds(seen) : []).map(({ need, workload }) =>
      optional.read(
        reader
          .get({ group: '', kind: need.kind, name: need.name, namespace: workload.ref.namespace! })
          .then((found) => ({ need, workload, found })),
        `get ${need.kind.toLowerCase()}s`,
        'check that what the next pod needs exists',
      ),
    );
    return (await Promise.all(reads)).filter((read) => read !== undefined);
  },
  diagnose(seen, needs) {
    const lacks = needs
      .filter(({ need: { key }, found }) => !found || (key !== undefined && !dataKeysOf(found).includes(key)))
      .filter((lack) => !isMadeAtRunTime(lack, seen));
    return [...groupBy(lacks, ({ need }) => `${need.kind}/${need.name}`)].map(([subject, group]): Conclusion => {
      const users = listOf(unique(group.map(({ workload }) => nameObject(workload.ref, seen))), 3);
      const keys = listOf(unique(group.flatMap(({ need }) => need.key ?? [])), 3);
      const places = group.map(({ need, workload }) => `${nameObject(workload.ref, seen)} names it in ${need.place}.`);
      return {
        code: 'reference-missing',
        severity: 'info',
        subject,
        state: `${users} ${group[0].found ? keys : 'absent'}`,
        summary: `The next pod of ${users} cannot start: ${subject} ${group[0].found ? `has no key ${keys}` : 'does not exist'}.`,
        cause: 'It is not part of the release, so no deploy brings it back. Running pods keep what they have read.',
        evidence: firstLines(unique(places), 6),
        advice: 'Put it back before a pod restarts or the next deploy runs.',
        rulesOut: group.map(({ workload }) => ({
          runbook: 'restart',
          inputs: { object: nameObject(workload.ref, seen) },
        })),
      };
    });
  },
});

/** A pod that has already failed on it is `workload-failing`, and a missing object of the release is `live-drift`. */
export function outsideNeeds(seen: AnyObservation): OutsideNeed[] {
  return runningWorkloads(seen).flatMap((workload) => {
    const { ready, all } = podCounts(workload.live!);
    return (ready < all ? [] : needsOf(podTemplateOf(workload.live!)))
      .filter(({ kind }) => kind === 'Secret' || kind === 'ConfigMap')
      .filter(({ kind, name }) => !seen.objects.some(({ ref }) => isKind(ref, kind) && ref.name === name))
      .map((need) => ({ need, workload }));
  });
}

function isMadeAtRunTime({ need, workload }: OutsideNeed, seen: AnyObservation): boolean {
  const hooks = (seen.baseline?.hooks ?? []).flatMap(({ manifest, path }) => parseManifest(manifest, path));
  const written = [...seen.objects.map(({ recorded }) => recorded), ...hooks].map(
    ({ ref, body }: ManifestObject): Written => ({
      name: ref.name,
      body,
      isCustom: !isBuiltInGroup(ref.apiVersion),
      pods: isWorkload(ref) ? { ref, workload: body, pod: podTemplateOf(body) } : undefined,
    }),
  );
  const user = { ref: workload.ref, workload: workload.live!, pod: podTemplateOf(workload.live!) };
  return possibleMaker(need, user, written) !== undefined;
}
