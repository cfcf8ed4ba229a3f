import { expect, it } from 'vitest';
import { loadFleet } from '../../../../src/platform/clusters/fleet.js';
import { noConfig } from '../../../../src/platform/config/config.js';
import { checks } from '../../../../src/remediation/checks/index.js';
import { resumeRun, startRun } from '../../../../src/remediation/engine/execute/execute.js';
import { StoppedForShutdown } from '../../../../src/remediation/engine/execute/execution.js';
import { Journal, JournalLost } from '../../../../src/remediation/engine/journal/journal.js';
import { resolveTarget } from '../../../../src/remediation/engine/target.js';
import { loadCatalogue, selectRunbook } from '../../../../src/remediation/runbooks/catalogue.js';
import { planRunbook } from '../../../../src/remediation/runbooks/plan-runbook.js';
import { lab } from '../../../support/lab.js';
import { slowRunbook } from '../../../support/runbook-files.js';
import { requester } from '../../../support/runs.js';
import { installShop } from '../../../support/shop.js';

it('ends a wait when another process has the run, and resumes it with the time that is left', async () => {
  const [shop, folder, fleet] = await Promise.all([
    installShop(),
    lab.folder({ 'slow.yaml': slowRunbook }),
    loadFleet(noConfig, { env: lab.env }),
  ]);
  const config = { ...noConfig, runbookFolders: [folder] };
  const runbook = selectRunbook(await loadCatalogue(config), 'slow');
  const target = await resolveTarget(fleet, runbook.target, shop.release, {});
  const { run, plan } = await planRunbook(runbook, target, {}, config, { door: 'terminal', requester });
  const cluster = await fleet.members[0].open();
  const read = () => Journal.read(cluster, shop.namespace, run.id);
  const note = async () => (await lab.get(shop.namespace, 'configmap/settings')).data.note;
  const whenWaiting = (show, more) => ({ config, checks, progress: { everyMs: 0, show }, ...more });

  const stop = new AbortController();
  const stopped = startRun(
    cluster,
    run,
    plan,
    whenWaiting(() => stop.abort(), { shutdown: stop.signal }),
  );
  await expect(stopped).rejects.toBeInstanceOf(StoppedForShutdown);
  const { waiting } = (await read()).progress;

  const overtaken = resumeRun(
    await read(),
    whenWaiting(async () => (await read()).takeOver()),
  );
  await expect(overtaken).rejects.toBeInstanceOf(JournalLost);
  const journal = await read();
  expect([journal.progress.waiting, await note()]).toEqual([waiting, 'written']);

  await journal.save({ waiting: { ...waiting, since: waiting.since - 30 * 60_000 } });
  const { run: ended } = await resumeRun(journal, { config, checks });
  expect(ended).toMatchObject({ state: 'reverted', result: { message: expect.stringContaining('After 1800 s') } });
  expect(await note()).toBeUndefined();
});
