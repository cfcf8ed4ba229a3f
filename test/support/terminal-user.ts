import { expect } from 'vitest';
import { buildConfig } from '../../lab/builders/observation.js';
import { describeError, KedgeError } from '../../src/base/errors.js';
import { placeOf, remedyCommand } from '../../src/model/finding/finding.js';
import { loadFleet } from '../../src/platform/clusters/fleet.js';
import { callCommand } from './in-process.js';
import { lab } from './lab.js';

/** Someone at a terminal, in this process: explains, runs runbooks with `--yes`, and undoes them. */
export function terminalUser({ kubeconfig = lab.plane.kubeconfig, ...settings } = {}) {
  const config = buildConfig(settings);
  const fleet = loadFleet(config, { path: kubeconfig, env: {} });

  async function command(...words) {
    const { json, exitCode } = await callCommand([...words, '-o', 'json'], { config, fleet: () => fleet });
    return { ...json, exitCode };
  }

  async function succeed(...words) {
    const run = await command(...words, '--yes');
    expect(run.state, JSON.stringify(run.result)).toBe('succeeded');
    return { ...run, warnings: run.plan.warnings.join('\n') };
  }

  return {
    command,
    async explain(...words) {
      const result = await command('explain', ...words);
      const codes = result.findings.map(({ code }) => code);
      return { ...result, codes, find: (code) => result.findings.find((finding) => finding.code === code) };
    },
    run: (...words) => succeed('run', ...words),
    /** Presses the finding's first button. */
    fix: (finding) => succeed(...remedyCommand(finding.remedy, placeOf(finding)).command),
    undo: (run) => succeed('undo', run.id, '-n', run.target.namespace),
    warningsOf: async (...words) => (await command('run', ...words, '--dry-run')).plan.warnings.join('\n'),
    /** The reason and the next step of a run that must not start. */
    async refusalOf(...words) {
      const outcome = await command('run', ...words, '--yes').catch((error) => error);
      expect(outcome).toBeInstanceOf(KedgeError);
      return describeError(outcome);
    },
  };
}
