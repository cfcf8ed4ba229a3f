import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startControlPlane } from '../../lab/control-plane.js';
import { startArgoCd } from '../../lab/gitops/argocd.js';
import { startFlux } from '../../lab/gitops/flux.js';
import { startGitServer } from '../../lab/gitops/git-server.js';
import { PodLab } from '../../lab/pod-lab.js';

/** One control plane with pods, Argo CD, Flux and a Git server. `KEDGE_LAB_PLANE` names a running one, with `git`. */
export default async function setup(project) {
  const parts = [];
  const start = async () => {
    const plane = await startControlPlane({ pods: true });
    const git = await startGitServer(join(plane.folder, 'git'));
    const lab = new PodLab(plane);
    parts.push(...(await Promise.all([startFlux(lab), startArgoCd(lab)])).flat(), git, plane);
    return { ...plane, git };
  };
  const file = process.env.KEDGE_LAB_PLANE;
  const { stop, pods, git, ...address } = file ? JSON.parse(await readFile(file, 'utf8')) : await start();
  project.provide('controlPlane', address);
  project.provide('podControlPlane', address);
  project.provide('gitServer', { url: git.url, folder: git.folder });
  return async () => {
    for (const part of parts) await part.stop();
  };
}
