import pLimit from 'p-limit';
import { prepareForStates, restoreState } from '../gitops/states.js';
import type { PodLab } from '../pod-lab.js';
import { stageCrashingUpgrade } from './crashing-upgrade.js';
import { stageDowngrade } from './downgrade.js';
import { stageDroppedField } from './dropped-field.js';
import { stageFailedHook } from './failed-hook.js';
import { stageForcedUpgrade } from './forced-upgrade.js';
import { stageGeneratedName } from './generated-name.js';
import { stageImmutableSelector } from './immutable-selector.js';
import { stageLiveDrift } from './live-drift.js';
import { stageMovingSource } from './moving-source.js';
import { stageNameCollision } from './name-collision.js';
import { stageNotAdoptable } from './not-adoptable.js';
import { stageOwnershipConflict } from './ownership-conflict.js';
import { stageRemovedApi } from './removed-api.js';
import { stageStuckPending } from './stuck-pending.js';
import { stageWrongVersion } from './wrong-version.js';

export interface DemoIncident {
  title: string;
  namespace: string;
  /** What to type after `/kedge`. */
  command: string;
}

/** An entry of `expect:` in the config file. */
export type Expectation =
  | { release: string; chartVersion: string }
  | { cluster: string; namespace: string; object: string; field: string; equals: string };

export interface Demo {
  incidents: DemoIncident[];
  expect: Expectation[];
}

interface IncidentSetup {
  title: string;
  namespace: string;
  stage(lab: PodLab, namespace: string, cluster: string): Promise<{ command: string; expect?: Expectation }>;
}

const setups: IncidentSetup[] = [
  {
    title: 'An upgrade succeeded, and its pods crash',
    namespace: 'orders',
    async stage(lab, namespace) {
      const { release } = await stageCrashingUpgrade(lab, { helm: 4, namespace });
      return { command: `explain ${release}` };
    },
  },
  {
    title: 'A migration hook failed',
    namespace: 'ledger',
    async stage(lab, namespace) {
      const { release } = await stageFailedHook(lab, { helm: 3, namespace });
      return { command: `explain ${release}` };
    },
  },
  {
    title: 'An upgrade silently dropped a Service’s IP',
    namespace: 'gitlab',
    async stage(lab, namespace) {
      const { release } = await stageDroppedField(lab, { helm: 4, namespace });
      return {
        command: `explain ${release}`,
      };
    },
  },
  {
    title: 'A forced upgrade failed halfway',
    namespace: 'agones',
    async stage(lab, namespace) {
      const { release } = await stageForcedUpgrade(lab, { helm: 3, namespace });
      return { command: `explain ${release}` };
    },
  },
  {
    title: 'A changed selector left a Service without pods',
    namespace: 'checkout',
    async stage(lab, namespace) {
      const { release } = await stageImmutableSelector(lab, { helm: 4, namespace });
      return { command: `explain ${release}` };
    },
  },
  {
    title: 'An operator deployed the wrong chart version',
    namespace: 'gitlab-system',
    async stage(lab, namespace, cluster) {
      const { object, field, intendedVersion } = await stageWrongVersion(lab, { namespace });
      return {
        command: `explain -n ${namespace}`,
        expect: { cluster, namespace, object, field, equals: intendedVersion },
      };
    },
  },
  {
    title: 'An upgrade was really a downgrade',
    namespace: 'registry',
    async stage(lab, namespace, cluster) {
      const { release, intendedVersion } = await stageDowngrade(lab, { helm: 3, namespace });
      return {
        command: `explain ${release}`,
        expect: { release: `${cluster}/${namespace}/${release}`, chartVersion: intendedVersion },
      };
    },
  },
  {
    title: 'Flux deployed HEAD, not the tag',
    namespace: 'bigbang',
    async stage(lab, namespace) {
      const { release } = await stageMovingSource(lab, { helm: 3, namespace });
      return { command: `explain ${release}` };
    },
  },
  {
    title: 'An operator gave a release an unpredictable name',
    namespace: 'sessions',
    async stage(lab, namespace) {
      const { ownerName } = await stageGeneratedName(lab, { helm: 3, namespace });
      return { command: `explain ${ownerName}` };
    },
  },
  {
    title: 'Two resources want the same release name',
    namespace: 'cache',
    async stage(lab, namespace) {
      const { release } = await stageNameCollision(lab, { helm: 3, namespace });
      return { command: `explain ${release}` };
    },
  },
  {
    title: 'Hand edits drifted from the record',
    namespace: 'storefront',
    async stage(lab, namespace) {
      const { release } = await stageLiveDrift(lab, { helm: 4, namespace });
      return {
        command: `drift ${release}`,
      };
    },
  },
  {
    title: 'A killed pipeline left a release pending',
    namespace: 'payments',
    async stage(lab, namespace) {
      const { release } = await stageStuckPending(lab, { helm: 4, namespace });
      return { command: `explain ${release}` };
    },
  },
  {
    title: 'The record names an API that the cluster removed',
    namespace: 'backups',
    async stage(lab, namespace) {
      const { release } = await stageRemovedApi(lab, { helm: 3, namespace });
      return { command: `explain ${release}` };
    },
  },
  {
    title: 'Helm refuses an object that was made by hand',
    namespace: 'billing',
    async stage(lab, namespace) {
      const { release, error } = await stageNotAdoptable(lab, { helm: 3, namespace });
      // No revision records this failure, so only the pasted error can show it.
      return { command: `explain ${release} --error '${error}'` };
    },
  },
  {
    title: 'A hotfix owns a field that the chart changes',
    namespace: 'search',
    async stage(lab, namespace) {
      const { release } = await stageOwnershipConflict(lab, { namespace });
      return { command: `explain ${release}` };
    },
  },
  recorded('Flux will overwrite a hotfix', 'flux-drift-rules', 'catalog'),
  recorded('Flux has given up on an upgrade', 'flux-rolled-back', 'reviews'),
  recorded('A sync of Argo CD failed halfway', 'argocd-sync-failed', 'shipping'),
  recorded('Argo CD took over a Helm release', 'argocd-took-over', 'wishlist'),
];

/** As the real controller left it. The demo does not run Flux or Argo CD, so nothing answers a reconcile. */
function recorded(title: string, incident: string, name: string): IncidentSetup {
  return {
    title,
    namespace: name,
    async stage(lab, namespace) {
      await restoreState(lab, incident, { namespace, name, fluxNamespace: 'flux-system' });
      return { command: `explain ${name}` };
    },
  };
}

/** Stages every incident once, on a control plane that has none yet. `cluster` is its name in the config file. */
export async function stageAll(lab: PodLab, cluster: string = 'lab'): Promise<Demo> {
  await Promise.all([prepareForStates(lab), lab.createNamespace('flux-system')]);
  const limit = pLimit(4);
  const staged = await Promise.all(
    setups.map(({ title, namespace, stage }) =>
      limit(async () => {
        await lab.createNamespace(namespace);
        return { title, namespace, ...(await stage(lab, namespace, cluster)) };
      }),
    ),
  );
  return {
    incidents: staged.map(({ expect, ...incident }) => incident),
    expect: staged.flatMap(({ expect }) => expect ?? []),
  };
}
