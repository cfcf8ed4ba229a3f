import { z } from 'zod';
import { matchesGlob } from '../../base/collections.js';
import { parseSpan } from '../../base/words.js';
import { parsePath } from '../../model/manifest/field-path.js';
import { parseObject } from '../../model/manifest/object-ref.js';
import { isConstraint } from '../../model/release/versions.js';
import { nextTick } from './cron.js';
import { releasePattern, repositorySchema } from './repository-schema.js';
import { parsedBy, writtenText } from './yaml-file.js';

const name = z.string().min(1);
const span = z.string().refine((text) => (parseSpan(text) ?? 0) > 0, 'must be a span such as 90s, 30m, 12h or 7d');
const people = z.array(
  z.string().regex(/^[UWS][A-Z\d_]+$/, 'must be a Slack user ID (U…) or user group ID (S…), not a name'),
);
const channel = z.string().regex(/^[CGD][A-Z\d_]+$/, 'must be a Slack channel ID (C…), not a name');
const approvals = z.int().min(0).max(10);
const field = z.string().check(parsedBy(parsePath));

const cluster = z.strictObject({
  context: name.optional().describe("Kubeconfig context. Default: the current one, or the pod's own account."),
  kubeconfig: name.optional().describe('A kubeconfig file for this cluster alone, relative to the config file.'),
  environment: name.default('production').describe('Whose rules apply.'),
  namespaces: z.array(name).optional().describe("Where to look, if Kedge's account cannot list across the cluster."),
  timeout: span
    .default('30s')
    .describe('How long the API server may be silent in a call. An answer that keeps coming may take longer.'),
  scanTimeout: span.optional().describe("Deadline of a report's whole scan. Default: 2m."),
});

const runbookRule = z.strictObject({
  approvals: approvals.optional().describe("Raises the environment's number. It never lowers it."),
  approvers: people.optional().describe('An approver must also be one of these.'),
  requesters: people.optional().describe('A requester must also be one of these.'),
  disabled: z.boolean().optional().describe('Refuses the runbook from Slack.'),
});

const environment = z.strictObject({
  approvals: approvals
    .default(1)
    .describe('Distinct approvers that a fix needs. With 0, the requester confirms the plan.'),
  approvers: people.default([]).describe('Users and user groups who may approve.'),
  requesters: people.optional().describe('Who may ask for a fix. Default: the approvers.'),
  readers: people.optional().describe('Who may read, besides requesters and approvers. Default: every full member.'),
  reporters: people.optional().describe('Who may add a report from Slack. Default: everyone who may read.'),
  minReportInterval: span
    .optional()
    .describe('The shortest time between two runs of a report that was added by command. Default: no limit.'),
  channels: z.array(channel).optional().describe('Where Kedge answers about this environment. Default: anywhere.'),
  namespaces: z
    .array(name)
    .optional()
    .describe(
      'Namespaces that Slack may read and write, with the HelmReleases and Applications that deploy to them; `*` is a wildcard. Default: all.',
    ),
  expires: span.default('30m').describe('How long a plan may wait to be approved and started.'),
  allowClusterScopedReads: z.boolean().optional().describe('Default: true, unless `namespaces` is set.'),
  allowClusterScopedWrites: z.boolean().default(false).describe('Such a plan always needs an approver.'),
  allowRbacWrites: z.boolean().default(false).describe('Such a plan always needs an approver.'),
  allowLogs: z.boolean().default(false).describe("Shows a crashed container's last log lines, masked, in Slack."),
  hideFreeText: z
    .boolean()
    .default(false)
    .describe('Slack sees where file contents, args, env values and other free text changed, and never the text.'),
  runbooks: z.record(name, runbookRule).default({}).describe('Stricter rules, by runbook name.'),
});

const expectation = z
  .strictObject({
    release: releasePattern.optional(),
    chartVersion: writtenText
      .refine(isConstraint, 'must be a version or a range')
      .optional()
      .describe('A version or a range.'),
    cluster: name.optional().describe('Default: every cluster.'),
    namespace: name.optional().describe("The object's namespace."),
    object: z.string().check(parsedBy(parseObject)).optional().describe('`Kind[.group]/name`.'),
    field: field.optional().describe('The field that holds the version.'),
    equals: writtenText.optional().describe('What it should hold, or a range of versions.'),
  })
  .refine(
    ({ release, chartVersion, cluster, namespace, object, field, equals }) =>
      release
        ? chartVersion && !(cluster ?? namespace ?? object ?? field ?? equals)
        : !chartVersion && namespace && object && field && equals !== undefined,
    'needs either release and chartVersion, or namespace, object, field and equals',
  );

const ignoreRule = z
  .strictObject({
    cluster: name.optional(),
    namespace: name.optional().describe("The release's or the object's namespace."),
    release: name.optional().describe('`[[cluster/]namespace/]name`.'),
    kind: name.optional(),
    name: name.optional().describe("The object's name."),
    field: field.optional().describe('This field and all within it. `[*]` is any list item.'),
    manager: name.optional().describe('The tool that wrote the field.'),
    reason: name.describe('Shown by `--show-ignored`.'),
    until: z.iso
      .date('must be a date such as 2027-01-31')
      .optional()
      .describe('The last day, in UTC, on which the rule holds.'),
  })
  .refine(
    ({ reason, until, ...match }) => Object.keys(match).length > 0,
    'would ignore everything: say what it matches',
  );

const entryName = z.string().regex(/^[a-z\d][a-z\d-]{0,62}$/i, 'must be letters, digits and dashes');
const postedIn = channel.describe('The bot must be a member.');
const scope = z
  .string()
  .regex(/^[^/]+(\/[^/]+){0,2}$/, 'must be cluster[/namespace[/glob]]')
  .describe('`cluster[/namespace[/glob]]`; `*` is a wildcard in each part.');

const alertRoute = z
  .strictObject({
    match: z.record(name, writtenText).default({}).describe('Labels that the alert must have. Default: every alert.'),
    cluster: name.describe('Where its release is looked for.'),
    channel: postedIn,
    runbook: name.optional().describe('Also prepares this plan, which always needs an approver.'),
    inputs: z
      .record(
        z.string().regex(/^[^=\s]+$/),
        z.union([writtenText, z.array(writtenText)], 'must be text or a list of texts'),
      )
      .default({})
      .describe("The runbook's inputs. They are fixed: none comes from the alert."),
  })
  .refine(({ runbook, inputs }) => runbook !== undefined || Object.keys(inputs).length === 0, {
    path: ['inputs'],
    message: 'needs a runbook',
  });

const watch = z.strictObject({ name: entryName, scope, channel: postedIn });

export const reportSchema = z.strictObject({
  name: entryName,
  cron: z.string().check(parsedBy(nextTick)).describe('Five fields, or six with seconds first.'),
  timezone: z
    .string()
    .check(parsedBy((timeZone) => new Intl.DateTimeFormat('en', { timeZone })))
    .default('UTC')
    .describe('An IANA name.'),
  channel: postedIn,
  scope,
  quiet: z.boolean().default(false).describe('Posts nothing when nothing changed.'),
});

export const configSchema = z
  .strictObject({
    version: z.literal(1, 'must be 1'),
    clusters: z
      .record(z.string().regex(/^[^/\s]+$/), cluster)
      .default({})
      .describe('Default: the current context.'),
    environments: z.record(name, environment).default({}).describe('Who may do what from Slack.'),
    expect: z.array(expectation).default([]).describe('The versions that are meant to run.'),
    ignore: z
      .array(ignoreRule)
      .default([])
      .describe('Drift to set aside. `*` is a wildcard in every key that matches.'),
    reports: z.array(reportSchema).default([]).describe('Scheduled reports.'),
    alerts: z.array(alertRoute).default([]).describe("Where Alertmanager's alerts go. The first match wins."),
    watches: z.array(watch).default([]).describe('Scopes whose failed deploys are explained in a channel, unasked.'),
    repositories: z
      .array(repositorySchema)
      .default([])
      .describe("Where each release's values are kept, for pull requests. The first match wins."),
    runbookFolders: z.array(name).default([]).describe("The team's own runbooks, relative to the config file."),
    requestsPerMinute: z.int().min(1).default(120).describe('Commands and clicks that one person may send.'),
  })
  .check(({ value: config, issues }) => {
    const complain = (path: (string | number)[], message: string): void =>
      void issues.push({ code: 'custom', input: config, path, message });
    const defined = Object.keys(config.environments);
    for (const [key, { environment }] of Object.entries(config.clusters)) {
      // A misspelt environment would silently lose its limits on who may read.
      if (defined.length > 0 && environment !== 'production' && !defined.includes(environment)) {
        complain(['clusters', key, 'environment'], `is not one of the environments: ${defined.join(', ')}`);
      }
    }
    for (const [key, { allowLogs, hideFreeText }] of Object.entries(config.environments)) {
      if (allowLogs && hideFreeText)
        complain(['environments', key, 'allowLogs'], 'cannot be set with hideFreeText, since a log is free text');
    }
    const clusters = Object.keys(config.clusters);
    for (const section of ['expect', 'repositories'] as const) {
      const entries: { release?: string; cluster?: string }[] = config[section];
      entries.forEach(({ release, cluster = release?.split('/').at(-3) }, index) => {
        // An entry for a misspelt cluster would never apply.
        if (cluster && clusters.length > 0 && !clusters.some((each) => matchesGlob(cluster, each)))
          complain(
            [section, index, release ? 'release' : 'cluster'],
            `names none of the clusters: ${clusters.join(', ')}`,
          );
      });
    }
    const unasked = [
      ...config.alerts.map(({ cluster, channel }, index) => ({
        at: ['alerts', index],
        key: 'cluster',
        channel,
        named: clusters.filter((each) => each === cluster),
      })),
      ...config.watches.map(({ scope, channel }, index) => {
        const [cluster = ''] = scope.split('/');
        return {
          at: ['watches', index],
          key: 'scope',
          channel,
          named: clusters.filter((each) => matchesGlob(cluster, each)),
        };
      }),
    ];
    // Nobody waits for these messages, so nobody would notice that they never come.
    for (const { at, key, channel, named } of clusters.length > 0 ? unasked : []) {
      const mayPost = (cluster: string): boolean =>
        config.environments[config.clusters[cluster]!.environment]?.channels?.includes(channel) ?? true;
      if (named.length === 0) complain([...at, key], `names none of the clusters: ${clusters.join(', ')}`);
      else if (!named.some(mayPost))
        complain([...at, 'channel'], `is not among the channels of the environment of ${named.join(' or ')}`);
    }
    for (const key of ['reports', 'watches'] as const) {
      const names = config[key].map(({ name }) => name);
      names.forEach((name, index) => {
        if (names.indexOf(name) < index) complain([key, index, 'name'], 'is used twice');
      });
    }
  });

export type ConfigFile = z.output<typeof configSchema>;
export type ClusterSettings = z.output<typeof cluster>;
export type Environment = z.output<typeof environment>;
export type Expectation = z.output<typeof expectation>;
export type IgnoreRule = z.output<typeof ignoreRule>;
export type ReportSettings = z.output<typeof reportSchema>;
export type AlertRoute = z.output<typeof alertRoute>;
export type WatchSettings = z.output<typeof watch>;
