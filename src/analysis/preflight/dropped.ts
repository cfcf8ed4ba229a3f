import type { Conclusion } from '../../model/finding/finding.js';
import { formatPath, type Path } from '../../model/manifest/field-path.js';
import { getField } from '../../model/manifest/fields.js';
import { type JsonObject, listAt, same, textAt } from '../../model/manifest/json.js';
import { isKind, type ObjectRef } from '../../model/manifest/object-ref.js';
import { formatValue } from '../../model/manifest/show.js';
import type { LiveObject } from '../../sources/helm/live-objects.js';
import { type Harm, harmOfDropping } from '../diff/load-bearing.js';
import { nameObject } from '../drift/drift-report.js';
import { ignoreReason } from '../drift/ignore-rules.js';
import { isDeliberate } from '../explain/history/deliberate-removal.js';
import { pathsLost } from '../explain/history/dropped-fields.js';
import type { Observation } from '../explain/observation/observation.js';
import type { Deploy } from './deploy.js';
import type { DryRun } from './dry-run.js';

/** The load-bearing fields that the record has and the new manifest has not. */
export function predictDroppedFields({ target, result }: DryRun, { seen, targets, masker }: Deploy): Conclusion[] {
  const { ref, name, recorded } = target;
  const earlier = target.earlier?.recorded.body;
  if (!seen || !earlier || earlier === recorded.body) return [];
  const baseline = seen.history.find(({ revision }) => revision.number === seen.baseline!.number)!;
  // The next revision's values are not known, so no switch in them can excuse a removal.
  const step = { before: baseline, after: baseline, attempts: [], certain: true };
  return pathsLost(earlier, [recorded.body], []).flatMap((path): Conclusion[] => {
    const value = getField(earlier, path)!;
    const harm = harmOfDropping(ref, path, value);
    if (!harm || isIgnored(seen, ref, path, earlier)) return [];
    if (isDeliberate({ object: target, path, value, step, earlier }, harm, { ...seen, objects: targets })) return [];
    const stays = same(getField(result, path), value);
    const field = formatPath(path);
    return [
      {
        code: 'field-dropped',
        severity: stays ? 'warning' : harm.severity,
        subject: `${name} ${field}`,
        summary: stays
          ? `The upgrade drops ${field} from the record of ${name}; without it, ${harm.impact}.`
          : `The upgrade drops ${field} from ${name}: ${harm.impact}.`,
        cause: `Revision ${baseline.revision.number} has the field, and the new manifest does not.`,
        evidence: [
          `It is ${formatValue(masker.value(ref.kind, path, value, earlier))} in revision ${baseline.revision.number}.`,
          ...(stays ? ['In a dry run the live object keeps it for now.'] : []),
          ...(recorded.template ? [`The object comes from ${recorded.template}.`] : []),
        ],
        advice: "Unless that is meant, put the lost value back in the pipeline's values or chart before you deploy.",
      },
    ];
  });
}

/** The objects that leave the chart, and whose deletion loses more than a deploy can bring back. */
export function predictDeletedObjects({ seen, leaving }: Deploy): Conclusion[] {
  return leaving.flatMap((object): Conclusion[] => {
    const { ref, live } = object;
    // Helm reads the policy from the live object.
    if (!seen || !live || textAt(live, 'metadata', 'annotations', 'helm.sh/resource-policy') === 'keep') return [];
    const harm = harmOfDeleting(object, live);
    if (!harm || isIgnored(seen, ref, null, live)) return [];
    const name = nameObject(ref, seen);
    return [
      {
        code: 'field-dropped',
        severity: harm.severity,
        subject: name,
        summary: `The upgrade deletes ${name}: ${harm.impact}.`,
        cause: `Revision ${seen.baseline!.number} has the object, and the new manifest does not.`,
        evidence: ['A renamed object counts as deleted. This one has no helm.sh/resource-policy: keep.'],
        advice:
          'Unless that is meant, keep it in the chart under its name. To let it leave the release and live on, annotate it helm.sh/resource-policy=keep first.',
      },
    ];
  });
}

function harmOfDeleting({ ref }: LiveObject, live: JsonObject): Harm | undefined {
  const critical = (impact: string): Harm => ({ severity: 'critical', impact });
  if (isKind(ref, 'PersistentVolumeClaim') || isKind(ref, 'PersistentVolume'))
    return critical("the volume's data can go with it");
  if (isKind(ref, 'Namespace')) return critical('everything in it goes with it');
  if (isKind(ref, 'CustomResourceDefinition', 'apiextensions.k8s.io'))
    return critical('every object of that kind goes with it, in all namespaces');
  if (isKind(ref, 'Service') && textAt(live, 'spec', 'type') === 'LoadBalancer')
    return critical('its load balancer goes too, which cuts off clients of that address');
  if (isKind(ref, 'StatefulSet', 'apps') && listAt(live, 'spec', 'volumeClaimTemplates').length > 0) {
    return textAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete'
      ? critical('its claims, and their data, go with it')
      : { severity: 'warning', impact: 'its claims stay, but pods under another name start without their data' };
  }
  return undefined;
}

function isIgnored(
  { config, release, now }: Observation,
  object: ObjectRef,
  path: Path | null,
  body: JsonObject,
): boolean {
  return ignoreReason(config.ignore, { release, object, path, manager: null, bodies: [body] }, now) !== undefined;
}
