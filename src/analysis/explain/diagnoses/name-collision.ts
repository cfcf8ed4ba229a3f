import { unique } from '../../../base/collections.js';
import { attempt, KedgeError } from '../../../base/errors.js';
import { isBlank, type JsonObject, listAt, textAt } from '../../../model/manifest/json.js';
import { formatLink, isSameLink, type Link, linkAddress, linkTo } from '../../../model/manifest/link.js';
import { releaseOf } from '../../../model/release/marks.js';
import type { ScopeReader } from '../../../platform/kube/scope-reader.js';
import { resourceOwnersOf } from '../../../sources/helm/deployer.js';
import { perScope, type PlacedConclusion } from '../observation/diagnosis.js';
import type { ReleaseSummary, ScopeSummary } from '../observation/observation.js';

type Kind = Pick<Link, 'group' | 'kind'>;

interface Namesake {
  about: ReleaseSummary;
  rival: JsonObject;
}

export const nameCollision = perScope({
  codes: { 'name-collision': "An operator's resource needs the release name that another release holds." },
  async observe({ scope, cluster, reader }) {
    const owners = scope.observations.flatMap(({ deployer }) => (deployer.kind === 'operator' ? [deployer.owner] : []));
    const isBare = ({ deployer, release }: ReleaseSummary): boolean =>
      deployer.kind === 'operator' && deployer.owner.name === release.name;
    const groups = unique(
      scope.observations.flatMap((seen) =>
        seen.deployer.kind === 'operator' && isBare(seen) ? seen.deployer.owner.group : [],
      ),
    );
    // Only a kind that is known to own releases, or one of its group, can be expected to want one.
    const siblings = await Promise.all(
      groups.map(async (group) =>
        (await cluster.discovery.kindsIn(group))
          .filter(({ namespaced }) => namespaced)
          .map(({ kind }) => ({ group, kind })),
      ),
    );
    const known = scope.single ? [] : owners;
    const kinds = new Map(
      [...siblings.flat(), ...known].map(({ group, kind }) => [`${kind}.${group}`, { group, kind }]),
    );
    const found = await Promise.all([...kinds.values()].map((kind) => attempt(findNamesakes(kind, scope, reader))));
    const owning = new Set(owners.map(linkAddress));
    return found.flat().filter((each) => each instanceof KedgeError || !owning.has(linkAddress(linkTo(each.rival))));
  },
  diagnose: (_scope, found) => found.flatMap((each) => (each instanceof KedgeError ? each : (judge(each) ?? []))),
});

/** The resources of one kind that have the name and namespace of a release. */
async function findNamesakes(
  kind: Kind,
  { observations, single }: ScopeSummary,
  reader: ScopeReader,
): Promise<Namesake[]> {
  if (single) {
    const about = observations[0]!;
    const link = { ...kind, namespace: about.release.namespace, name: about.release.name };
    const isOwner = about.deployer.kind === 'operator' && isSameLink(link, about.deployer.owner);
    const rival = !isOwner && (await reader.get(link));
    return rival ? [{ about, rival }] : [];
  }
  const byLabel = new Map(observations.map((seen) => [seen.release.label, seen]));
  return (await reader.list(kind)).flatMap((rival) => {
    const { namespace, name } = linkTo(rival);
    const about = byLabel.get(`${namespace}/${name}`);
    return about ? [{ about, rival }] : [];
  });
}

function judge({ about, rival }: Namesake): PlacedConclusion | undefined {
  const { release, deployer, baseline } = about;
  const link = linkTo(rival);
  const name = `${link.kind}/${link.name}`;
  const holder = deployer.kind === 'operator' ? `${deployer.owner.kind}/${deployer.owner.name}` : 'another deploy';
  const complaint = listAt(rival, 'status', 'conditions')
    .map((condition) => textAt(condition, 'message') ?? '')
    .find((message) => message.includes('duplicate release name'));
  const shares = deployer.kind === 'operator' && textAt(rival, 'status', 'deployedRelease', 'name') === release.name;
  const isPartOfIt = releaseOf(rival)?.name === release.name || resourceOwnersOf(rival, link.namespace).length > 0;
  // An operator that meets the name gives up before it writes any status.
  const isUntouched = isBlank(rival.status) && !isPartOfIt;
  if (!complaint && !shares && !isUntouched) return undefined;
  return {
    about,
    code: 'name-collision',
    severity: isUntouched ? 'warning' : 'critical',
    subject: formatLink(link),
    summary: shares
      ? `${name} and ${holder} both claim release ${release.name}, so each can overwrite or uninstall the other's objects.`
      : `${name} ${complaint ? 'cannot' : 'may never'} be deployed: ${holder} already uses the release name ${release.name}.`,
    cause: isUntouched
      ? `A Helm-based operator gives a release the name of its resource, so two kinds with the same name collide. Kedge cannot tell whether ${link.kind} has such an operator. If it has, the operator's log says "duplicate release name".`
      : 'A Helm-based operator gives a release the name of its resource, so two kinds with the same name collide.',
    evidence: [
      `Release ${release.name} has chart ${baseline?.chart.name ?? 'unknown'}.`,
      describeStatus(name, complaint && about.masker.text(complaint), shares),
    ],
    advice: shares
      ? `Do not delete either resource yet: its finalizer uninstalls the shared release. Create ${link.kind} under another name, and remove the finalizer of ${name} before you delete it.`
      : `Create the ${link.kind} under another name, then delete ${name}. Before you delete it, check that it has no uninstall finalizer. Do not uninstall or rename the release: that deletes its objects.`,
  };
}

function describeStatus(name: string, complaint: string | undefined, shares: boolean): string {
  if (complaint) return `${name} reports: ${complaint}`;
  if (shares) return `The status of ${name} names the same release.`;
  return `${name} has no status, so no operator has deployed it.`;
}
