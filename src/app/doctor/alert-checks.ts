import { unique } from '../../base/collections.js';
import { KedgeError, refusal, suggest } from '../../base/errors.js';
import { count } from '../../base/words.js';
import { Fleet } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import type { AlertRoute, Environment } from '../../platform/config/schema.js';
import { isGroup } from '../../platform/slack-api/ids.js';
import { selectRunbook, type Catalogue } from '../../remediation/runbooks/catalogue.js';
import { parseInputs } from '../../remediation/runbooks/inputs.js';
import { environmentFor, requiredApprovals, ruleFor } from '../../workflows/access/rules.js';
import { inputsOfRoute } from '../../workflows/alerts/receive.js';
import { HOOK_PATH } from '../server/alert-hook.js';
import { alertWarnings } from '../server/alert-wiring.js';
import { readServeSettings } from '../server/settings.js';
import { failed, ok, unchecked, warning, type SetupCheck } from './check.js';

const MAKE_TOKEN = 'Make one with: openssl rand -hex 32';

/** The hook takes routes, a token and a port. Where none is asked for, it says nothing. */
export function checkHook({ alerts }: Pick<Config, 'alerts'>, env: NodeJS.ProcessEnv): SetupCheck[] {
  if (!env.KEDGE_HOOK_TOKEN?.trim()) {
    const detail = `The config has alerts:, but KEDGE_HOOK_TOKEN is not set, so ${HOOK_PATH} does not exist.`;
    return alerts.length > 0
      ? [failed('hook', detail, `Give Kedge and Alertmanager the same token. ${MAKE_TOKEN}`)]
      : [];
  }
  const settings = readServeSettings(undefined, env);
  const { host, port } = settings;
  if (alerts.length === 0)
    return [
      warning(
        'hook',
        'KEDGE_HOOK_TOKEN is set, but the config has no alerts:, so every alert is dropped.',
        'Add a route under alerts:, or unset the token.',
      ),
    ];
  if (port === 0)
    return [failed('hook', 'PORT is 0, so the hook gets another port at each start.', 'Set a fixed PORT.')];
  const isLocal = /^(127\.|localhost$|::1$)/.test(host);
  return [
    ...alertWarnings(
      { alerts },
      settings,
      alerts.map(({ cluster }) => cluster),
    ).map((text) => warning('token', text, 'Give Alertmanager the new token too, and restart Kedge.')),
    unchecked(
      'hook',
      `Kedge takes alerts on port ${port}${isLocal ? `, only from this machine, since it listens on ${host}` : ''}. Only a request from Alertmanager can prove its address and token.`,
      `Point a webhook at ${HOOK_PATH}, fire a test alert, and look at kedge_hook_requests_total in /metrics.`,
    ),
  ];
}

/** A route is first needed in an incident, and nobody is there to see it refused. */
export function checkRoutes(
  config: Config,
  catalogue: Catalogue,
  { members, names }: Pick<Fleet, 'members' | 'names'>,
): SetupCheck[] {
  return config.alerts.flatMap((route, index) => {
    const name = `alerts[${index}]`;
    const member = members.find((each) => each.name === route.cluster);
    // With --kube-context, the config's other clusters are left out.
    if (!member && Object.hasOwn(config.clusters, route.cluster)) return [];
    if (!member) return failed(name, `There is no cluster named ${route.cluster}.`, suggest(route.cluster, names)!);
    const environment = environmentFor(config, member);
    const barred = checkChannelAllowed(name, route, environment);
    if (barred) return barred;
    const refused = route.runbook === undefined ? undefined : findRefusal(route, route.runbook, catalogue, environment);
    if (refused)
      return failed(name, `It can prepare no plan. ${refused.message}`, refused.hint ?? 'Name another runbook.');
    const covers = ({ match }: AlertRoute): boolean =>
      Object.entries(match).every(([key, value]) => route.match[key] === value);
    const first = config.alerts.findIndex(covers);
    if (first < index)
      return warning(
        name,
        `It gets no alert, since alerts[${first}] matches all that it does.`,
        'Put the narrower route first.',
      );
    const plan = route.runbook ? `, with a plan of ${route.runbook} where that suits the release` : '';
    return ok(name, `Alerts about ${route.cluster} go to ${route.channel}${plan}.`);
  });
}

/** Undefined if the cluster's environment lets Kedge post there. */
export function checkChannelAllowed(
  name: string,
  { cluster, channel }: Pick<AlertRoute, 'cluster' | 'channel'>,
  { channels }: Environment,
): SetupCheck | undefined {
  if (!channels || channels.includes(channel)) return undefined;
  return failed(
    name,
    `Kedge may not post about ${cluster} in ${channel}.`,
    "Add it to the environment's channels, or name one of those.",
  );
}

/** Why the plan would be refused, whichever release the alert is about. */
function findRefusal(
  route: AlertRoute,
  wanted: string,
  catalogue: Catalogue,
  environment: Environment,
): KedgeError | undefined {
  try {
    const runbook = selectRunbook(catalogue, wanted);
    if (runbook.target !== 'release')
      return refusal(`${runbook.name} runs on an object, and an alert gives a release.`, 'Name another runbook.');
    parseInputs(runbook, inputsOfRoute(route));
    const rule = ruleFor(environment, runbook.name);
    if (rule.disabled)
      return refusal(`${runbook.name} is disabled on ${route.cluster}.`, 'Allow it there, or name another runbook.');
    const needed = Math.max(1, requiredApprovals(environment, runbook.name));
    // An approver must be on both lists. Only Slack knows who is in a group.
    const lists = [environment.approvers, rule.approvers ?? environment.approvers].filter((ids) => !ids.some(isGroup));
    const possible = unique(lists.flat()).filter((id) => lists.every((ids) => ids.includes(id)));
    if (lists.length === 0 || possible.length >= needed) return undefined;
    return refusal(
      `It needs ${count(needed, 'approver')}, and too few may approve ${runbook.name} on ${route.cluster}.`,
      "Add people to the environment's approvers.",
    );
  } catch (error) {
    if (error instanceof KedgeError) return error;
    throw error;
  }
}
