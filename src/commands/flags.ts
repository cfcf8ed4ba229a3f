export interface Flag {
  help: string;
  /** What its value is called. A flag without one is a switch. */
  value?: string;
  short?: string;
  multiple?: boolean;
  /** It names a path on the server or skips approval, so Slack refuses it. */
  terminalOnly?: boolean;
}

export const flags = {
  help: { short: 'h', help: 'Show help' },
  output: { short: 'o', value: 'FORMAT', help: 'text or json' },
  config: { value: 'FILE', terminalOnly: true, help: "Kedge's config file; default $KEDGE_CONFIG" },
  kubeconfig: { value: 'FILE', terminalOnly: true, help: 'Default: $KUBECONFIG, then ~/.kube/config' },
  'kube-context': { value: 'NAME', terminalOnly: true, help: 'Use this context alone' },
  cluster: { value: 'NAME', help: 'One of the configured clusters' },
  namespace: { short: 'n', value: 'NAME', help: 'The namespace' },
  'all-namespaces': { short: 'A', help: 'Every namespace' },
  against: { value: 'FILE', terminalOnly: true, help: 'A rendered manifest; - is stdin' },
  context: { short: 'C', value: 'LINES', help: 'Unchanged lines around each change; default 3' },
  suppress: { value: 'KIND', multiple: true, help: 'Hide the changes within objects of this kind' },
  'detailed-exitcode': { help: 'Exit with 2 when there are differences' },
  'include-tests': { help: "Compare the chart's test hooks too" },
  'no-hooks': { help: 'Do not compare hooks' },
  'show-ignored': { help: 'List what was set aside, and why' },
  error: { value: 'TEXT', help: 'An error pasted from Helm or Terraform' },
  'force-replace': { help: 'Say what a forced upgrade would break' },
  'dry-run': { help: 'Only plan' },
  yes: { short: 'y', terminalOnly: true, help: 'Do not ask before executing' },
  'break-glass': {
    value: 'REASON',
    terminalOnly: true,
    help: 'Execute without the approvals that the config requires',
  },
  role: { value: 'ROLE', help: 'slack or worker; default both' },
  'post-to': {
    value: 'CHANNEL',
    help: 'Post one of each kind of message in the channel with this ID, and report what Slack refuses',
  },
  release: { value: 'RELEASE', help: 'Only this release; * is a wildcard' },
  person: {
    value: 'WHO',
    help: 'Only what this person did, by mention, ID or name. For a terminal, its user on the machine or in the cluster',
  },
  since: { value: 'TIME', help: 'A date, a time in ISO 8601, or a span back such as 12h' },
  until: { value: 'TIME', help: 'A date, a time in ISO 8601, or a span such as 7d' },
  cron: { value: 'CRON', help: 'When; five fields, or six with seconds first' },
  timezone: { value: 'ZONE', help: 'An IANA name; default UTC' },
  channel: { value: 'CHANNEL', help: "A channel's ID; in Slack, the current one by default" },
  scope: { value: 'SCOPE', help: 'cluster[/namespace[/glob]]; * is a wildcard; default: the only cluster' },
  quiet: { help: 'Post nothing when nothing changed' },
  reason: { value: 'TEXT', help: 'Why; kept in the audit trail' },
} as const satisfies Record<string, Flag>;

export type FlagName = keyof typeof flags;

type ValueOf<F> = F extends { multiple: true } ? string[] : F extends { value: string } ? string : boolean;
export type Flags = { [Name in FlagName]?: ValueOf<(typeof flags)[Name]> };

/** Every command takes these. */
export const commonFlags: FlagName[] = ['output', 'config', 'kubeconfig', 'kube-context', 'help'];
