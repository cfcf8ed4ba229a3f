import type { Choice, SuggestedCommand } from '../view/view.js';
import type { SourceChange, WithSourceChange } from './source-change.js';

export const severities = ['critical', 'warning', 'info'] as const;
export type Severity = (typeof severities)[number];

/** A runbook, with the inputs that fix one finding. */
export interface Remedy {
  runbook: string;
  /** What `run` takes in place of the finding's release: `cluster/namespace/Kind/name`, or another release. */
  target?: string;
  /** A list is an input that is given several times. */
  inputs: Record<string, string | number | boolean | string[]>;
  /** For its button. */
  label: string;
  /** One more input, which the person gives. */
  choose?: Choice;
}

/** Some findings of a release. No subject means any. */
export interface FindingQuery {
  code: string;
  subject?: string;
}

/** What a diagnosis concludes. Values in it are masked by the diagnosis; known secrets are masked again after. */
export interface Conclusion {
  code: string;
  severity: Severity;
  /** Tells it from the release's other findings of this code. It stays the same from one scan to the next. */
  subject: string;
  /** What must stay the same for a report to call the finding unchanged, such as a drifted field's live value. */
  state?: string;
  /** The impact, in one sentence. */
  summary: string;
  /** No more than the evidence shows. */
  cause: string;
  evidence: string[];
  /** The best first. */
  remedies?: Remedy[];
  /** What to do that no runbook does. Without a remedy, it is the fix. */
  advice?: string;
  /** What to commit, so that deploys keep the fix or the live value. */
  sourceChange?: SourceChange;
  /** The release is failing its users now. That ranks above a blocked deploy. */
  outage?: boolean;
  /** The release's other findings that follow from this cause, and so become its evidence. */
  explains?: FindingQuery[];
  /** The reverse of `explains`: where the release has one of these findings, this becomes its evidence. */
  follows?: FindingQuery[];
  /** Fixes that this evidence shows cannot help, whichever finding offers them. No inputs means any. */
  rulesOut?: { runbook: string; inputs?: Remedy['inputs'] }[];
  /** The `text` of each pasted error that this accounts for. */
  answers?: string[];
}

export interface Finding
  extends Omit<Conclusion, 'remedies' | 'advice' | 'explains' | 'follows' | 'rulesOut' | 'answers'>, WithSourceChange {
  cluster: string;
  namespace: string | null;
  /** Where Flux puts the release's objects, if that is not `namespace`. */
  targetNamespace?: string;
  release: string | null;
  /** The deployer: who deploys the release. */
  driver: string | null;
  remedy: Remedy | null;
  alternatives: Remedy[];
  advice: string | null;
  /** The finding that shows this one as its evidence. This one is then `info`, and stays only so that its code is found. */
  partOf?: Pick<Conclusion, 'code' | 'subject'>;
}

export function worstFirst<Item extends Pick<Finding, 'severity' | 'outage'>>(findings: readonly Item[]): Item[] {
  const rank = ({ severity, outage }: Item): number => severities.indexOf(severity) * 2 + (outage ? 0 : 1);
  return findings.toSorted((a, b) => rank(a) - rank(b));
}

/** Those to show: one for each cause. */
export function withoutConsequences<Item extends Pick<Finding, 'partOf'>>(findings: readonly Item[]): Item[] {
  return findings.filter(({ partOf }) => !partOf);
}

/** `cluster/namespace/release`, as far as the finding has them. */
export function placeOf({ cluster, namespace, release }: Pick<Finding, 'cluster' | 'namespace' | 'release'>): string {
  return [cluster, namespace, release].filter(Boolean).join('/');
}

/** The button that explains a finding's release, or else the place where it was found. */
export function explainCommand(finding: Pick<Finding, 'cluster' | 'namespace' | 'release'>): SuggestedCommand {
  const { cluster, namespace, release } = finding;
  const around = ['--cluster', cluster, ...(namespace ? ['-n', namespace] : ['-A'])];
  return { label: 'Explain', command: ['explain', ...(release ? [placeOf(finding)] : around)] };
}

/** The `run` command behind a remedy's button. */
export function remedyCommand({ runbook, target, inputs, label, choose }: Remedy, release: string): SuggestedCommand {
  const pairs = Object.entries(inputs).flatMap(([key, value]) => [value].flat().map((each) => `${key}=${each}`));
  return { label, command: ['run', runbook, target ?? release, ...pairs], ...(choose && { choose }) };
}
