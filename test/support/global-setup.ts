import { readFile } from 'node:fs/promises';
import { startControlPlane } from '../../lab/control-plane.js';
import { installFluxCrds } from '../../lab/incidents/flux-crds.js';
import { Lab } from '../../lab/lab.js';

/**
 * Two control planes, one with pods, serve every test file; tests keep apart by namespace.
 * `KEDGE_LAB_PLANE` names a JSON file with the address of a running one, and under `pods` that of the other.
 */
export default async function setup(project) {
  const file = process.env.KEDGE_LAB_PLANE;
  const running = file && JSON.parse(await readFile(file, 'utf8'));
  const planes = await Promise.all([
    running || startControlPlane(),
    running?.pods ?? startControlPlane({ pods: true }),
  ]);
  const [plain, withPods] = planes.map(({ stop, pods, ...address }) => address);
  // Kedge lists HelmReleases wherever they are served, so that must not depend on which test came first.
  await installFluxCrds(new Lab(plain));
  project.provide('controlPlane', plain);
  project.provide('podControlPlane', withPods);
  return async () => void (await Promise.all(planes.map((plane) => plane.stop?.())));
}
