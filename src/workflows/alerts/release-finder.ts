import { remember, unique } from '../../base/collections.js';
import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { listOf } from '../../base/words.js';
import { child, isObject, listAt, textAt, type JsonObject } from '../../model/manifest/json.js';
import { identityOf, refOf, type ObjectRef } from '../../model/manifest/object-ref.js';
import { releaseOf } from '../../model/release/marks.js';
import { trackedBy } from '../../model/release/tracking.js';
import type { FleetCluster } from '../../platform/clusters/fleet.js';
import { assertMayRead } from '../../platform/kube/access.js';
import { refOfResource } from '../../sources/argocd/application.js';
import { searchReleases, type Located, type NamedRelease } from '../../sources/releases/find-by-name.js';
import { holderOf } from '../../sources/releases/find-by-object.js';
import { applicationOf } from '../../sources/releases/reconcilers.js';
import type { AlertSubject } from './alert.js';
import { isNamedAfter } from './owner-names.js';

type Named = AlertSubject['objects'][number];

/** A pod, its ReplicaSet, its Deployment, and an operator's resources above that. */
const MOST_OWNERS = 6;

/** Finds the releases of one batch of alerts in one cluster. It reads nothing twice. */
export class ReleaseFinder {
  private readonly namespaces = new Map<string, Promise<NamedRelease[]>>();
  private readonly objects = new Map<string, Promise<JsonObject | undefined>>();
  private readonly holders = new Map<JsonObject, Promise<Located>>();
  private readonly contents = new Map<NamedRelease, Promise<Omit<Named, 'apiVersion'>[]>>();

  /** `member` sets the limits on what is read. */
  constructor(private readonly member: FleetCluster) {}

  /** It throws a `KedgeError` that says why there is none. It never guesses between two. */
  async find({ namespace, objects }: AlertSubject): Promise<NamedRelease> {
    if (namespace === undefined) throw new KedgeError('not-found', 'Its labels name nothing in a namespace.');
    assertMayRead((await this.member.open()).access, namespace);
    if (objects.length === 0)
      throw new KedgeError('not-found', `Its labels name no pod, workload or Service in namespace ${namespace}.`);
    const releases = await this.releasesIn(namespace);
    for (const object of objects) {
      const release = await this.holding({ ...object, namespace }, releases);
      if (release) return release;
    }
    const names = objects.map(({ kind, name }) => `${kind}/${name}`).join(' or ');
    throw new KedgeError('not-found', `No release that Kedge can see has ${names} in namespace ${namespace}.`);
  }

  private async holding(ref: ObjectRef, releases: NamedRelease[]): Promise<NamedRelease | undefined> {
    if (ref.kind === 'Application' || ref.kind === 'HelmRelease') {
      const isDeployedBy = ({ outline, declared }: NamedRelease): boolean => {
        const deployer = refOf((outline.reconciler ?? declared?.reconciler)?.object ?? {});
        return deployer.kind === ref.kind && deployer.name === ref.name;
      };
      return theOnly(releases.filter(isDeployedBy), ref);
    }
    const chain = await this.withOwners(ref);
    for (const { live } of chain) {
      if (!live || !(releaseOf(live) ?? trackedBy(live))) continue;
      const { release } = await remember(this.holders, live, () => holderOf(this.member, live, false));
      if (!(release instanceof KedgeError)) return release;
    }
    // Hooks and claims carry no mark, and what is gone has left only its name.
    const top = chain.at(-1)!;
    const goesByName = !top.live || top.ref.kind === 'PersistentVolumeClaim';
    const has = (owner: Omit<Named, 'apiVersion'>): boolean =>
      goesByName ? isNamedAfter(top.ref, owner) : owner.kind === top.ref.kind && owner.name === top.ref.name;
    const matches: NamedRelease[] = [];
    for (const release of releases)
      if ((await remember(this.contents, release, () => contentsOf(release))).some(has)) matches.push(release);
    return theOnly(matches, ref);
  }

  /** The object and its controllers, up to the first that is gone or may not be read. */
  private async withOwners(start: ObjectRef): Promise<{ ref: ObjectRef; live: JsonObject | undefined }[]> {
    const chain = [];
    for (let ref: ObjectRef | undefined = start; ref && chain.length < MOST_OWNERS;) {
      const live: JsonObject | undefined = await this.read(ref);
      chain.push({ ref, live });
      const owner = listAt(live, 'metadata', 'ownerReferences').find((each) => child(each, 'controller') === true);
      const [apiVersion = '', kind = '', name = ''] = ['apiVersion', 'kind', 'name'].map((key) => textAt(owner, key));
      ref = owner === undefined ? undefined : { apiVersion, kind, name, namespace: start.namespace };
    }
    return chain;
  }

  private read(ref: ObjectRef): Promise<JsonObject | undefined> {
    return remember(this.objects, identityOf(ref), async () => {
      const live = await attempt((await this.member.open()).get(ref));
      if (hasCode(live, 'forbidden', 'rejected')) return undefined;
      if (live instanceof KedgeError) throw live;
      return live;
    });
  }

  private releasesIn(namespace: string): Promise<NamedRelease[]> {
    return remember(this.namespaces, namespace, async () => {
      const { found, problems } = await searchReleases([this.member], namespace);
      if (found.length === 0 && problems[0]) throw problems[0];
      return found;
    });
  }
}

function theOnly(matches: readonly NamedRelease[], { kind, name }: ObjectRef): NamedRelease | undefined {
  if (matches.length < 2) return matches[0];
  const labels = listOf(matches.map(({ outline }) => outline.label));
  throw new KedgeError('ambiguous', `${kind}/${name} could belong to any of ${labels}.`);
}

/** What it deploys or has last tried to, with its hooks. A record that cannot be read adds nothing. */
async function contentsOf({ recorded, declared }: NamedRelease): Promise<Omit<Named, 'apiVersion'>[]> {
  const application = declared && applicationOf(declared);
  const contents: Omit<Named, 'apiVersion'>[] = listAt(application, 'status', 'resources')
    .filter(isObject)
    .map(refOfResource);
  for (const ref of recorded ? unique([recorded.newest, recorded.baseline ?? recorded.newest]) : []) {
    const read = await attempt(
      recorded!
        .revision(ref)
        .then(async (revision) => [...revision.hooks, ...(await revision.objects()).map((each) => each.ref)]),
    );
    if (hasCode(read, 'unreachable')) throw read;
    if (!(read instanceof KedgeError)) contents.push(...read.map(({ kind, name }) => ({ kind, name })));
  }
  return contents;
}
