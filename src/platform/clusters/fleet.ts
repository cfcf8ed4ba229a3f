import { KedgeError, suggest } from '../../base/errors.js';
import { parseSpan } from '../../base/words.js';
import type { Config } from '../config/config.js';
import type { ClusterSettings } from '../config/schema.js';
import { fullAccess } from '../kube/access.js';
import { Cluster, Connection } from '../kube/cluster.js';
import { type KubeconfigSource, loadContext } from '../kube/kubeconfig.js';

/** A cluster that commands may name. Opening it can fail without affecting the others. */
export interface FleetCluster {
  name: string;
  environment: string;
  open(): Promise<Cluster>;
}

/** The clusters that one caller can see. */
export class Fleet {
  constructor(
    readonly members: readonly FleetCluster[],
    /** The clusters that this caller may not see, and why. */
    private readonly withheld: ReadonlyMap<string, KedgeError> = new Map(),
  ) {}

  get names(): string[] {
    return this.members.map(({ name }) => name);
  }

  /** Also true of a cluster that is withheld, for which `member` says why. */
  knows(name: string): boolean {
    return this.names.includes(name) || this.withheld.has(name);
  }

  member(name: string): FleetCluster {
    const member = this.members.find((candidate) => candidate.name === name);
    if (member) return member;
    const hint = suggest(name, this.names);
    throw this.withheld.get(name) ?? new KedgeError('not-found', `There is no cluster named ${name}.`, { hint });
  }
}

const defaults: ClusterSettings = { environment: 'production', timeout: '30s' };

/** The configured clusters. With none, or with `--kube-context`, the one that the kubeconfig gives. */
export async function loadFleet(config: Config, source: KubeconfigSource, context?: string): Promise<Fleet> {
  const configured = Object.entries(config.clusters);
  const chosen =
    context === undefined ? configured : configured.filter(([, settings]) => settings.context === context).slice(0, 1);
  if (chosen.length > 0) return new Fleet(chosen.map(([name, settings]) => toMember(name, settings, source)));
  const { name } = await loadContext(source, context);
  // An EKS context is an ARN, whose slash would read as a separator in a release's address.
  return new Fleet([toMember(name.split('/').at(-1)!, { ...defaults, context }, source)]);
}

function toMember(name: string, settings: ClusterSettings, source: KubeconfigSource): FleetCluster {
  let opened: Promise<Cluster> | undefined;
  const open = async (): Promise<Cluster> => {
    const context = await loadContext({ ...source, path: settings.kubeconfig ?? source.path }, settings.context);
    const connection = new Connection(context, parseSpan(settings.timeout));
    return new Cluster(name, connection, { access: { ...fullAccess, namespaces: settings.namespaces } });
  };
  return {
    name,
    environment: settings.environment,
    open: () =>
      (opened ??= open().catch((error: unknown) => {
        opened = undefined;
        throw error;
      })),
  };
}
