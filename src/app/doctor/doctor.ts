import { attempt, KedgeError } from '../../base/errors.js';
import type { Context, Input, Outcome } from '../../commands/command.js';
import type { Flags } from '../../commands/flags.js';
import { loadFleet } from '../../platform/clusters/fleet.js';
import { type Config, loadConfig, noConfig } from '../../platform/config/config.js';
import { loadCatalogue } from '../../remediation/runbooks/catalogue.js';
import { limitCluster } from '../../workflows/access/cluster-limits.js';
import { checkHook, checkRoutes } from './alert-checks.js';
import { checking, failed, type SetupCheck, unchecked } from './check.js';
import { checkCluster } from './cluster-checks.js';
import { checkClusterNames, checkConfig, checkRunbooks } from './config-checks.js';
import { type AreaCheck, doctorView } from './doctor-view.js';
import { checkMessages } from './message-checks.js';
import { checkRedis } from './redis-checks.js';
import { checkRepositories } from './repository-checks.js';
import { checkSlack } from './slack-checks.js';

export async function doctor(
  { flags }: Input,
  { env, progress }: Pick<Context, 'progress'> & { env: NodeJS.ProcessEnv },
): Promise<Outcome> {
  progress('Checking');
  const loaded = await attempt(loadConfig(flags.config ?? env.KEDGE_CONFIG));
  const config = loaded instanceof KedgeError ? noConfig : loaded;
  const areas = await Promise.all([
    within('config', loaded instanceof KedgeError ? invalidConfig(loaded) : checkConfig(config)),
    within('runbooks', checkRunbooks(config)),
    within('redis', checkRedis(env)),
    within('slack', checkSlack(config, env)),
    loaded instanceof KedgeError
      ? []
      : within(
          'alerts',
          checking('hook', 'Run doctor again.', async () => checkHook(config, env)),
        ),
    within('repositories', checkRepositories(config, env)),
    flags['post-to'] === undefined ? [] : within('slack messages', checkMessages(flags['post-to'], env)),
    loaded instanceof KedgeError ? [] : checkFleet(config, flags, env),
  ]);
  const checks = areas.flat();
  const ok = checks.every(({ status }) => status !== 'failed');
  return { json: { ok, checks }, view: () => doctorView(checks), exitCode: ok ? 0 : 1 };
}

async function within(area: string, checks: SetupCheck[] | Promise<SetupCheck[]>): Promise<AreaCheck[]> {
  return (await checks).map((check) => ({ area, ...check }));
}

function invalidConfig({ message, hint }: KedgeError): SetupCheck[] {
  return [
    failed('file', message, hint ?? 'Mend the file; kedge.example.yaml shows its shape.'),
    unchecked(
      'contents',
      'Its clusters, people, channels and runbook folders are unknown.',
      'Mend it, and run doctor again.',
    ),
  ];
}

async function checkFleet(config: Config, flags: Flags, env: NodeJS.ProcessEnv): Promise<AreaCheck[]> {
  const fleet = await attempt(loadFleet(config, { path: flags.kubeconfig, env }, flags['kube-context']));
  if (fleet instanceof KedgeError)
    return within('cluster', [failed('kubeconfig', fleet.message, fleet.hint ?? 'Check it with kubectl config view.')]);
  const configured = Object.keys(config.clusters);
  const names = configured.length > 0 ? configured : fleet.names;
  const areas = await Promise.all([
    within('config', checkClusterNames(config, names)),
    config.alerts.length > 0
      ? within(
          'alerts',
          loadCatalogue(config).then((all) => checkRoutes(config, all, fleet)),
        )
      : [],
    ...fleet.members.map((member) =>
      within(`cluster ${member.name}`, checkCluster(limitCluster(config, member), config)),
    ),
  ]);
  return areas.flat();
}
