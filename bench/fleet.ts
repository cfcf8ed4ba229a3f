import { type ControlPlaneAddress, startControlPlane } from '../lab/control-plane.js';
import { Lab } from '../lab/lab.js';
import type { ReleaseName } from '../src/model/release/marks.js';
import { loadFleet } from '../src/platform/clusters/fleet.js';
import { noConfig } from '../src/platform/config/config.js';
import type { Cluster } from '../src/platform/kube/cluster.js';
import { cloneRelease } from './clone.js';
import { driftSome } from './drift.js';
import { heavyChart, SMALL_CHART } from './heavy-chart.js';
import { inParallel } from './in-parallel.js';
import { markReady } from './ready.js';

export interface FleetPlan {
  releases: number;
  revisions: number;
  /** Whether Helm installs only the first release, and the rest are copies of it. */
  cloned: boolean;
  /** Of the 400 kB chart, whose version changes twice in ten revisions. */
  heavy?: boolean;
}

/** Releases of one chart, alone on a control plane. */
export interface BenchFleet {
  lab: Lab;
  releases: ReleaseName[];
  /** Each as `namespace/name`, sorted. */
  drifted: string[];
}

export const fleetPlans = {
  base: { releases: 200, revisions: 1, cloned: false },
  history: { releases: 200, revisions: 10, cloned: true },
  large: { releases: 2000, revisions: 1, cloned: true },
  deep: { releases: 2000, revisions: 10, cloned: true },
  heavy: { releases: 60, revisions: 10, cloned: true, heavy: true },
  fewHeavy: { releases: 6, revisions: 10, cloned: true, heavy: true },
  single: { releases: 1, revisions: 3, cloned: false },
} satisfies Record<string, FleetPlan>;

export type FleetName = keyof typeof fleetPlans;

const RELEASES_PER_NAMESPACE = 10;

export async function startFleet(plan: FleetPlan): Promise<BenchFleet & { stop(): Promise<void> }> {
  const plane = await startControlPlane();
  try {
    return { ...(await fillFleet(plane, plan)), stop: plane.stop };
  } catch (error) {
    await plane.stop();
    throw error;
  }
}

export async function openCluster(lab: Lab): Promise<Cluster> {
  return (await loadFleet(noConfig, { env: lab.env })).members[0]!.open();
}

async function fillFleet(plane: ControlPlaneAddress, plan: FleetPlan): Promise<BenchFleet> {
  const lab = new Lab(plane);
  const cluster = await openCluster(lab);
  const releases = Array.from({ length: plan.releases }, (_, index) => ({
    namespace: `team-${String(Math.floor(index / RELEASES_PER_NAMESPACE)).padStart(3, '0')}`,
    name: `app-${String(index).padStart(4, '0')}`,
  }));
  for (const name of new Set(releases.map(({ namespace }) => namespace))) {
    await cluster.create({ apiVersion: 'v1', kind: 'Namespace', name }, { metadata: { name } });
  }
  const installed = plan.cloned ? releases.slice(0, 1) : releases;
  const files = plan.heavy && (await heavyChart(cluster));
  const chartOf = async (revision: number): Promise<string> => {
    const metadata = `apiVersion: v2\nname: operator\nversion: 1.${Math.floor(revision / 4)}.0\nappVersion: 2.4.0\n`;
    return files ? lab.folder({ ...files, 'Chart.yaml': metadata }) : SMALL_CHART;
  };
  await inParallel(3, installed, async ({ namespace, name }) => {
    for (let revision = 1; revision <= plan.revisions; revision++) {
      const settings = ['--set', `tag=2.4.${revision}`, '--disable-openapi-validation'];
      await lab.helm(4, ['upgrade', '--install', name, await chartOf(revision), '-n', namespace, ...settings]);
    }
  });
  await cloneRelease(cluster, releases[0]!, releases.slice(installed.length));
  const drifted = await driftSome(cluster, releases);
  await markReady(cluster);
  return { lab, releases, drifted };
}
