import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Lab } from '../lab.js';
import { startDaemon, waitFor } from '../processes.js';
import { tools } from '../tools.js';
import { chartOf, deployment, service } from './objects.js';
import { failureOf, liveImage, pipelineFor, type Refused, type StagedRelease, type StageOptions } from './staging.js';

export interface StuckPending extends StagedRelease, Refused {
  oldImage: string;
  newImage: string;
}

const release = 'payments';
const oldImage = 'registry.example.com/payments:3.1.0';
// The pull takes a minute, so Helm's wait cannot end before it is killed.
const newImage = 'registry.example.com/payments:3.2.0-slow-60';

/** Helm is killed while it waits for revision 2, which stays `pending-upgrade` with its objects applied. */
export async function stageStuckPending(lab: Lab, options: StageOptions): Promise<StuckPending> {
  const { helm, namespace } = options;
  const chart = (version: string, image: string): Promise<string> =>
    chartOf(lab, release, version, [deployment({ name: release }, image), service({ name: release })]);
  const pipeline = pipelineFor(lab, options, release);
  await pipeline.deploy(await chart('3.1.0', oldImage));

  const next = await chart('3.2.0', newImage);
  const log = join(await lab.folder({}), 'helm.log');
  const args = ['upgrade', release, next, '--namespace', namespace, '--wait'];
  const writer = startDaemon(helm === 3 ? tools.helm3 : tools.helm4, args, log, lab.env);
  try {
    await waitFor('Helm to apply revision 2', async () => {
      if (writer.process.exitCode !== null) throw new Error(`Helm did not wait:\n${await readFile(log, 'utf8')}`);
      return (await liveImage(lab, namespace, release)) === newImage;
    });
  } finally {
    await writer.stop('SIGKILL');
  }

  const staged = await pipeline.next(next);
  const error = failureOf(await staged.upgrade(), /another operation \(install\/upgrade\/rollback\) is in progress/);
  return { ...staged, error, oldImage, newImage };
}
