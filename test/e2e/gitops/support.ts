import { inject } from 'vitest';
import { Site } from '../../../lab/gitops/site.js';
import { liveImage } from '../../../lab/incidents/staging.js';
import { runInTerminal } from '../../../src/app/cli/terminal-commands.js';
import { describeError, KedgeError } from '../../../src/base/errors.js';
import { parseInvocation } from '../../../src/commands/parse.js';
import { withoutConsequences } from '../../../src/model/finding/finding.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { podLab } from '../../support/lab.js';

export const IMAGE_FIELD = 'spec.template.spec.containers[name=app].image';

/** An engineer at a terminal, with one incident before them. `env` may name another kubeconfig or a config. */
export function userAt(lab, names, env = {}) {
  const kedge = async (...words) => {
    const confirms = ['run', 'undo'].includes(words[0]) && !words.includes('--dry-run');
    const { command, input } = parseInvocation([...words, ...(confirms ? ['--yes'] : []), '-o', 'json'], 'terminal');
    try {
      const { json, view, exitCode = 0 } = await runInTerminal(command, input, { ...lab.env, ...env });
      return { code: exitCode, json: JSON.parse(JSON.stringify(json)), text: renderTerminal(view()) };
    } catch (error) {
      if (!(error instanceof KedgeError)) throw error;
      return { code: 1, text: describeError(error) };
    }
  };
  return {
    ...names,
    lab,
    kedge,
    /** The name of Flux's Helm release. */
    record: `${names.namespace}-${names.name}`,
    kubectl: (...args) => lab.kubectl(['-n', names.namespace, ...args]),
    image: async () => (await liveImage(lab, names.namespace, 'web')).split(':').at(-1),
    /** One for each cause. */
    findings: async () => withoutConsequences((await kedge('explain', names.name)).json.findings),
    run: (runbook, ...more) => kedge('run', runbook, names.name, ...more),
  };
}

/** A new site on the cluster where the real controllers run. */
export async function openSite() {
  const site = await Site.open(podLab, inject('gitServer'));
  return { site, user: userAt(podLab, site.names), ...site.names };
}

export const offersOf = ({ remedy, alternatives }) =>
  [remedy ?? [], ...alternatives].flat().map(({ runbook }) => runbook);
