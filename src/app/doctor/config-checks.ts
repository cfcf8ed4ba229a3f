import { matchesGlob, unique } from '../../base/collections.js';
import { suggest } from '../../base/errors.js';
import { count } from '../../base/words.js';
import type { Config } from '../../platform/config/config.js';
import type { Environment } from '../../platform/config/schema.js';
import { formatProblem } from '../../platform/config/yaml-file.js';
import { isGroup } from '../../platform/slack-api/ids.js';
import { loadCatalogue } from '../../remediation/runbooks/catalogue.js';
import { requestersOf, requiredApprovals } from '../../workflows/access/rules.js';
import { failed, ok, type SetupCheck, warning } from './check.js';

/** What a valid file can still get wrong. */
export function checkConfig(config: Config): SetupCheck[] {
  const file = config.path
    ? ok('file', `${config.path} is valid.`)
    : warning(
        'file',
        'There is no config file, so Slack can read but not fix.',
        'Copy kedge.example.yaml, and name the copy in KEDGE_CONFIG.',
      );
  const clusters = Object.values(config.clusters);
  const inUse = clusters.length > 0 ? unique(clusters.map(({ environment }) => environment)) : ['production'];
  const environments = unique([...(config.path ? inUse : []), ...Object.keys(config.environments)]);
  return [
    file,
    ...environments.map((name) =>
      inUse.includes(name)
        ? checkEnvironment(name, config.environments[name])
        : warning(
            `environment ${name}`,
            'No cluster is in it.',
            `Give a cluster "environment: ${name}", or remove it.`,
          ),
    ),
  ];
}

function checkEnvironment(key: string, environment: Environment | undefined): SetupCheck {
  const name = `environment ${key}`;
  if (!environment || requestersOf(environment).length === 0)
    return warning(name, 'Nobody may ask for a fix.', `To allow fixes, list people in environments.${key}.approvers.`);
  const { approvals, approvers } = environment;
  const shortage = [
    findShortage('A fix', approvals, requestersOf(environment), approvers),
    ...Object.entries(environment.runbooks).map(([runbook, rule]) =>
      rule.disabled
        ? undefined
        : findShortage(
            runbook,
            requiredApprovals(environment, runbook),
            rule.requesters ?? requestersOf(environment),
            rule.approvers ?? approvers,
          ),
    ),
  ].find(Boolean);
  return shortage
    ? failed(name, shortage, `Add approvers in environments.${key}, or lower approvals.`)
    : ok(name, `A fix needs ${count(approvals, 'approval')}.`);
}

/** Nobody approves their own request, so one of the approvers may not count. */
function findShortage(what: string, needed: number, requesters: string[], approvers: string[]): string | undefined {
  const enoughFor = (requester: string): boolean => unique(approvers).filter((id) => id !== requester).length >= needed;
  if (requesters.length === 0 || approvers.some(isGroup) || requesters.some(enoughFor)) return undefined;
  return `${what} needs ${count(needed, 'approver')} besides the requester, and too few are listed.`;
}

/** A rule that names no cluster applies to nothing, in silence. */
export function checkClusterNames(config: Config, clusters: readonly string[]): SetupCheck[] {
  const mentions = [
    ...config.reports.map(({ name, scope }) => [`report ${name}`, scope.split('/')[0]] as const),
    ...config.watches.map(({ name, scope }) => [`watch ${name}`, scope.split('/')[0]] as const),
    ...config.expect.map(
      ({ cluster, release }, index) => [`expect[${index}]`, cluster ?? release?.split('/').at(-3)] as const,
    ),
    ...config.repositories.map(({ release }, index) => [`repositories[${index}]`, release.split('/').at(-3)] as const),
    ...config.ignore.map(({ cluster }, index) => [`ignore[${index}]`, cluster] as const),
  ];
  return mentions.flatMap(([name, pattern]) =>
    pattern === undefined || clusters.some((cluster) => matchesGlob(pattern, cluster))
      ? []
      : [failed(name, `There is no cluster named ${pattern}.`, suggest(pattern, clusters)!)],
  );
}

export async function checkRunbooks(config: Config): Promise<SetupCheck[]> {
  const { runbooks, problems } = await loadCatalogue(config);
  const names = runbooks.map(({ name }) => name);
  const strayRules = Object.entries(config.environments).flatMap(([key, environment]) =>
    Object.keys(environment.runbooks)
      .filter((name) => !names.includes(name))
      .map((name) =>
        failed(
          `environment ${key}`,
          `Its rule for ${name} applies to no runbook.`,
          suggest(name, names) ?? 'Remove the rule.',
        ),
      ),
  );
  return [
    ok('catalogue', `${count(runbooks.length, 'runbook')} loaded.`),
    ...problems.map((problem) =>
      failed('file', formatProblem(problem), 'Mend it, or take it out of runbookFolders. Until then it is not loaded.'),
    ),
    ...strayRules,
  ];
}
