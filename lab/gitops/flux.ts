import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { installFluxCrds } from '../incidents/flux-crds.js';
import type { Lab } from '../lab.js';
import { type Daemon, freePort, startDaemon } from '../processes.js';

/** Flux's controllers are not packaged, so whoever runs the tests supplies them. */
export function fluxProgram(name: 'source' | 'helm' | 'kustomize'): string | undefined {
  const folder = process.env.KEDGE_FLUX_BIN;
  const program = folder && join(folder, `${name}-controller`);
  return program && existsSync(program) ? program : undefined;
}

/** Those of Flux's controllers that `KEDGE_FLUX_BIN` holds. */
export async function startFlux(lab: Lab): Promise<Daemon[]> {
  await installFluxCrds(lab);
  const folder = join(lab.plane.folder, 'flux');
  await mkdir(folder);
  const storage = `127.0.0.1:${await freePort()}`;
  const flags = {
    source: [`--storage-path=${folder}`, `--storage-addr=${storage}`, `--storage-adv-addr=${storage}`],
    helm: ['--requeue-dependency=2s'],
    kustomize: ['--requeue-dependency=2s'],
  };
  const env = { ...lab.env, HOME: folder, TMPDIR: folder };
  return (['source', 'helm', 'kustomize'] as const).flatMap((name) => {
    const program = fluxProgram(name);
    const args = ['--metrics-addr=0', '--health-addr=0', '--concurrent=8', '--max-retry-delay=5s', ...flags[name]];
    return program ? [startDaemon(program, args, join(lab.plane.folder, `${name}-controller.log`), env)] : [];
  });
}
