import { unique } from '../../base/collections.js';
import type { Conclusion } from '../../model/finding/finding.js';
import { isObject, type JsonObject, listAt, same } from '../../model/manifest/json.js';
import { formatObject, isKind, refOf } from '../../model/manifest/object-ref.js';
import { isBuiltInGroup } from '../../sources/helm/api-migration.js';
import { onlyReads } from '../health/makers.js';
import { serviceSelector } from '../health/service-reach.js';
import { hasPodEnded, isWorkload, objectName, podTemplateOf } from '../health/workload.js';
import type { DryRun } from './dry-run.js';
import {
  type Backends,
  type Change,
  describeLostBackends,
  findLostPorts,
  keepsMatching,
  lostBackends,
} from './pods/services.js';
import type { Rehearsal } from './rehearsal.js';

/** Services, of this release or not, that the deploy cuts off from their pods. */
export async function predictUnreachableServices(rehearsal: Rehearsal): Promise<Conclusion[]> {
  const namespaces = unique(rehearsal.dryRuns.flatMap(({ target }) => target.ref.namespace ?? []));
  return (await Promise.all(namespaces.map((namespace) => judgeNamespace(namespace, rehearsal)))).flat();
}

async function judgeNamespace(namespace: string, { deploy, dryRuns, facts }: Rehearsal): Promise<Conclusion[]> {
  const here = dryRuns.filter(({ target }) => target.ref.namespace === namespace);
  const leaving = deploy.leaving.filter(({ ref }) => ref.namespace === namespace);
  const templateOf = (object: JsonObject | undefined): JsonObject | undefined => object && podTemplateOf(object);
  // Argo Rollouts and the like hold a template where a Deployment does.
  const hasPods = ({ target: { ref, sent } }: DryRun): boolean =>
    isWorkload(ref) || listAt(podTemplateOf(sent), 'spec', 'containers').length > 0;
  const templates: Change[] = [
    ...here.filter(hasPods).map(changeOf),
    ...leaving
      .filter(({ ref }) => isWorkload(ref))
      .map(({ ref, live }) => ({ name: formatObject(ref, deploy.release.namespace), before: live, after: undefined })),
  ].map((change) => ({ ...change, before: templateOf(change.before), after: templateOf(change.after) }));
  const own = here.filter(({ target }) => isKind(target.ref, 'Service')).map(changeOf);

  const isKnown = (service: JsonObject): boolean =>
    [...here.map(({ target }) => target), ...leaving].some(
      ({ ref }) => ref.kind === 'Service' && ref.name === objectName(service),
    );
  const isInPodTemplate = templates.some(({ before, after }) => before && !same(before, after));
  const listed =
    isInPodTemplate &&
    (await facts.list({ apiVersion: 'v1', kind: 'Service' }, namespace, 'check Services outside the release'));
  const foreign = (listed || [])
    .filter((each) => !isKnown(each))
    .map((each) => ({ name: formatObject(refOf(each), deploy.release.namespace), before: each, after: each }));

  const services = [...own, ...foreign];
  const backends: Backends = {
    templates,
    selectors: services.map(({ after }) => serviceSelector(after)).filter(isObject),
    hasOperator: here.some(({ target: { ref } }) => !isBuiltInGroup(ref.apiVersion) && !onlyReads(ref)),
  };
  const judged = services.map(async (service) => {
    const meant = lostBackends(service, backends);
    if (!meant) return findLostPorts(service, backends);
    const pods = await facts.list(
      { apiVersion: 'v1', kind: 'Pod' },
      namespace,
      'check which other pods a Service matches',
    );
    const isServed = pods?.some(
      (pod) => !hasPodEnded(pod) && keepsMatching(pod, serviceSelector(service.after)!, templates),
    );
    return isServed ? [] : [describeLostBackends(service, meant, pods !== undefined)];
  });
  return (await Promise.all(judged)).flat();
}

/** Helm carries on after a refused write, so that object stays as it is while the others change. */
function changeOf({ target: { name, live, sent }, result, rejection }: DryRun): Change {
  const isRefused = !!rejection && !!live;
  return { name, before: live, after: isRefused ? live : (result ?? sent), isRefused };
}
