import type { SuggestedCommand } from '../view/view.js';

export const severities = ['critical', 'warning', 'info'] as const;
export type Severity = (typeof severities)[number];

/** A runbook, with the inputs that fix one finding. */
export interface Remedy {
  runbook: string;
  /** What `run` takes in place of the finding's release: `cluster/namespace/Kind/name`, or another release. */
  target?: string;
  inputs: Record<string, string | number | boolean>;
  /** For its button. */
  label: string;
}

/** What a diagnosis concludes. Values in it are masked by the diagnosis; known secrets are masked again after. */
export interface Conclusion {
  code: string;
  severity: Severity;
  /** Tells it from the release's other findings of this code. It stays the same from one scan to the next. */
  subject: string;
  /** The impact, in one sentence. */
  summary: string;
  /** No more than the evidence shows. */
  cause: string;
  evidence: string[];
  /** The best first. */
  remedies?: Remedy[];
  /** What to do that no runbook does. Without a remedy, it is the fix. */
  advice?: string;
}

export interface Finding extends Omit<Conclusion, 'remedies' | 'advice'> {
  cluster: string;
  namespace: string | null;
  release: string | null;
  /** The deployer: who runs Helm for the release. */
  driver: string | null;
  remedy: Remedy | null;
  alternatives: Remedy[];
  advice: string | null;
}

export function worstFirst<Item extends Pick<Finding, 'severity'>>(findings: readonly Item[]): Item[] {
  return findings.toSorted((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
}

/** `cluster/namespace/release`, as far as the finding has them. */
export function placeOf({ cluster, namespace, release }: Pick<Finding, 'cluster' | 'namespace' | 'release'>): string {
  return [cluster, namespace, release].filter(Boolean).join('/');
}

/** The `run` command behind a remedy's button. */
export function remedyCommand({ runbook, target, inputs, label }: Remedy, release: string): SuggestedCommand {
  const pairs = Object.entries(inputs).map(([key, value]) => `${key}=${value}`);
  return { label, command: ['run', runbook, target ?? release, ...pairs] };
}
