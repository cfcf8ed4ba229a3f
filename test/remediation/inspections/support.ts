import { renderTerminal } from '../../../src/model/view/terminal.js';
import { loadFleet } from '../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../src/platform/config/config.js';
import { fullAccess } from '../../../src/platform/kube/access.js';
import { parseParameters } from '../../../src/remediation/engine/parameters.js';
import { Planner } from '../../../src/remediation/engine/plan/planner.js';
import { resolveTarget } from '../../../src/remediation/engine/target.js';
import { inspections } from '../../../src/remediation/inspections/index.js';

/** Runs one inspection as a step would, and gives what a terminal shows. A target with a kind in it is an object. */
export async function inspect(kubeconfig, address, name, parameters = {}, access = {}) {
  const fleet = await loadFleet(noConfig, { path: kubeconfig, env: {} });
  const target = await resolveTarget(fleet, /\/[A-Z]/.test(address) ? 'object' : 'release', address, {});
  const cluster = target.cluster.with({ access: { ...fullAccess, ...access } });
  const request = { door: 'terminal', requester: { id: 'test', name: 'test' } };
  const planner = await Planner.open({ ...target, cluster }, { config: noConfig, checks: [] }, request);
  const inspection = inspections.find((each) => each.name === name);
  const blocks = await inspection.look(parseParameters(inspection, parameters), planner);
  return renderTerminal(blocks);
}
