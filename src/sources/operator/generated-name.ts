import { attempt, KedgeError } from '../../base/errors.js';
import { textAt } from '../../model/manifest/json.js';
import { isSameLink, type Link } from '../../model/manifest/link.js';
import { ScopeReader } from '../../platform/kube/scope-reader.js';
import { detectDeployer, type Deployer, type Owner } from '../helm/deployer.js';
import { readLive } from '../helm/live-objects.js';
import type { Release } from '../helm/release.js';

/** Proof that a release is named after its owner's UID. */
export interface GeneratedName {
  owner: Owner;
  uid: string;
  suffix: string;
}

/** The UID's 16 bytes as one big-endian number in base 36, with a `0` for each leading zero byte. */
export function uidSuffix(uid: string): string | undefined {
  const hex = uid.replaceAll('-', '');
  if (!/^[\da-f]{32}$/i.test(hex)) return undefined;
  const number = BigInt(`0x${hex}`);
  return '0'.repeat(/^(00)*/.exec(hex)![0].length / 2) + (number > 0n ? number.toString(36) : '');
}

/** Whether the name has the form of one generated for `ownerName`. That alone proves nothing. */
function mayBeGenerated(release: string, ownerName: string): boolean {
  return release.startsWith(`${ownerName}-`) && /^[\da-z]{16,25}$/.test(release.slice(ownerName.length + 1));
}

/** Reads the owner only where its children do not state its UID. */
export async function proveGeneratedName(
  reader: ScopeReader,
  release: string,
  deployer: Deployer,
): Promise<GeneratedName | undefined> {
  if (deployer.kind !== 'operator' || !mayBeGenerated(release, deployer.owner.name)) return undefined;
  const { owner } = deployer;
  const uid = owner.uid ?? textAt(await reader.get(owner), 'metadata', 'uid') ?? '';
  const suffix = uidSuffix(uid);
  return suffix && release === `${owner.name}-${suffix}` ? { owner, uid, suffix } : undefined;
}

/** Those of `releases` that are proven to be named after an owner called `ownerName`. */
export async function releasesNamedAfter(
  ownerName: string,
  releases: readonly Release[],
): Promise<{ releases: Release[]; problems: KedgeError[] }> {
  const prove = async (release: Release): Promise<Release | undefined> => {
    const { cluster, namespace, name } = release;
    const deployer = await readDeployer(release);
    const proof = await proveGeneratedName(new ScopeReader({ cluster, namespace, single: true }), name, deployer);
    return proof?.owner.name === ownerName ? release : undefined;
  };
  const candidates = releases.filter(({ name }) => mayBeGenerated(name, ownerName));
  const results = await Promise.all(candidates.map((release) => attempt(prove(release))));
  return {
    releases: results.flatMap((result) => (result instanceof KedgeError ? [] : (result ?? []))),
    problems: results.filter((result) => result instanceof KedgeError),
  };
}

/** Those of `releases` that an operator deploys for `owner`. It names them after it, with or without a suffix. */
export async function releasesOwnedBy(owner: Link, releases: readonly Release[]): Promise<Release[]> {
  const candidates = releases.filter(({ name }) => name === owner.name || mayBeGenerated(name, owner.name));
  const deployers = await Promise.all(candidates.map(readDeployer));
  return candidates.filter((_, index) => {
    const deployer = deployers[index]!;
    return deployer.kind === 'operator' && isSameLink(deployer.owner, owner);
  });
}

async function readDeployer(release: Release): Promise<Deployer> {
  const revision = await release.revision(release.baseline ?? release.newest);
  return detectDeployer(release, await readLive(release.cluster, release.namespace, await revision.objects()));
}
