import { type JsonObject, listAt, textAt, dig } from '../../../model/manifest/json.js';
import { formatLink, type Link, linkAddress, linkTo } from '../../../model/manifest/link.js';
import type { ScopeReader } from '../../../platform/kube/scope-reader.js';
import { firstFailing, readSuppliers, type Supplier } from '../../../sources/flux/chart-supply.js';
import { helmReleases } from '../../../sources/flux/links.js';
import { fluxCondition, isSuspended } from '../../../sources/flux/status.js';

/** What keeps Flux from even starting Helm, as the objects show it now. Undefined where they show nothing any more. */
export type FluxObstacle =
  | { kind: 'source'; supplier: Supplier }
  | { kind: 'values'; link: Link; key: string | undefined }
  /** `chain` leads from the HelmRelease's own dependency to the one that holds up the rest. */
  | { kind: 'dependency'; chain: Supplier[]; isCircle: boolean };

/** By the reason of a Ready condition that is false. */
export const OBSTACLES: Record<string, FluxObstacle['kind']> = {
  SourceNotReady: 'source',
  ArtifactFailed: 'source',
  ValuesError: 'values',
  DependencyNotReady: 'dependency',
};

export async function readFluxObstacle(
  reader: ScopeReader,
  helmRelease: JsonObject,
  kind: FluxObstacle['kind'],
): Promise<FluxObstacle | undefined> {
  if (kind === 'dependency') return readDependencies(reader, helmRelease, []);
  if (kind === 'values') return readValuesFrom(reader, helmRelease);
  const supplier = firstFailing(await readSuppliers(reader, helmRelease));
  return supplier && { kind, supplier };
}

async function readValuesFrom(reader: ScopeReader, helmRelease: JsonObject): Promise<FluxObstacle | undefined> {
  const { namespace } = linkTo(helmRelease);
  for (const reference of listAt(helmRelease, 'spec', 'valuesFrom')) {
    const [kind = '', name = '', key = 'values.yaml'] = ['kind', 'name', 'valuesKey'].map((each) =>
      textAt(reference, each),
    );
    const link = { group: '', kind, namespace, name };
    // Not through the reader, which would list every Secret of a wide scope.
    const live = await reader.cluster.get({ apiVersion: 'v1', kind, namespace, name });
    if (live ? dig(live, 'data', key) === undefined : dig(reference, 'optional') !== true)
      return { kind: 'values', link, key: live && key };
  }
  return undefined;
}

async function readDependencies(
  reader: ScopeReader,
  dependent: JsonObject,
  chain: Supplier[],
): Promise<FluxObstacle | undefined> {
  for (const reference of listAt(dependent, 'spec', 'dependsOn')) {
    const namespace = textAt(reference, 'namespace') || linkTo(dependent).namespace;
    const link = { ...helmReleases, namespace, name: textAt(reference, 'name') ?? '' };
    if (chain.some((each) => linkAddress(each.link) === linkAddress(link)))
      return { kind: 'dependency', chain, isCircle: true };
    const live = await reader.get(link);
    if (live && isReadyNow(live)) continue;
    const longer = [...chain, { link, live }];
    const waits = live && !isSuspended(live) && fluxCondition(live, 'Ready', 'False')?.reason === 'DependencyNotReady';
    return (
      (waits && (await readDependencies(reader, live, longer))) || {
        kind: 'dependency',
        chain: longer,
        isCircle: false,
      }
    );
  }
  return undefined;
}

function isReadyNow(live: JsonObject): boolean {
  return (
    !!fluxCondition(live, 'Ready', 'True') &&
    dig(live, 'status', 'observedGeneration') === dig(live, 'metadata', 'generation')
  );
}

export interface ObstacleWords {
  cause: string;
  /** Not masked. */
  reports?: { name: string; message: string };
  advice: string;
}

export function describeFluxObstacle(obstacle: FluxObstacle): ObstacleWords {
  switch (obstacle.kind) {
    case 'source':
      return describeSupplier(obstacle.supplier);
    case 'values': {
      const { link, key } = obstacle;
      return {
        cause: `Its valuesFrom names ${formatLink(link)}, which ${key ? `has no key ${key}` : 'does not exist'}.`,
        advice: `${key ? 'Add the key' : "Create it in the HelmRelease's namespace"}, or correct valuesFrom in Git. Then run reconcile, or wait for Flux to try again.`,
      };
    }
    case 'dependency': {
      const { chain, isCircle } = obstacle;
      const last = chain.at(-1)!;
      const waits = `It depends on ${chain.map(({ link }) => formatLink(link)).join(', which depends on ')}`;
      if (isCircle)
        return {
          cause: `${waits}. These HelmReleases wait for each other.`,
          advice: 'Take one of them out of dependsOn, in Git.',
        };
      if (!last.live)
        return { cause: `${waits}, which does not exist.`, advice: 'Create it, or correct dependsOn in Git.' };
      return {
        cause: `${waits}, which is ${isSuspended(last.live) ? 'suspended and ' : ''}not ready.`,
        reports: reportOf(last),
        advice: `Fix that one first: explain ${last.link.namespace}/${last.link.name}. Flux then continues by itself.`,
      };
    }
  }
}

export function describeSupplier(supplier: Supplier): ObstacleWords {
  const { link, live } = supplier;
  const name = formatLink(link);
  if (!live) return { cause: `Its source, ${name}, does not exist.`, advice: 'Create it, or correct its name in Git.' };
  const asked = ['chart', 'version'].map((key) => textAt(live, 'spec', key)).filter((text) => text && text !== '*');
  return link.kind === 'HelmChart'
    ? {
        cause: `Flux cannot get chart ${asked.join(' ')} from its source.`,
        reports: reportOf(supplier),
        advice: 'Check that the source has a chart with this name or path, and this version. Correct them in Git.',
      }
    : {
        cause: `Flux cannot fetch its source, ${name}.`,
        reports: reportOf(supplier),
        advice:
          "Check the source's URL, ref and credentials. Once that is fixed, run reconcile, or wait for Flux to try again.",
      };
}

function reportOf({ link, live }: Supplier): ObstacleWords['reports'] {
  const failed = fluxCondition(live, 'Ready', 'False');
  return failed && { name: formatLink(link), message: failed.message };
}
