import { explainScope } from '../../analysis/explain/explain-scope.js';
import { latestChanges, latestChangesView } from '../../analysis/timeline/latest-changes.js';
import { type Finding, worstFirst } from '../../model/finding/finding.js';
import type { Block } from '../../model/view/view.js';
import type { Config } from '../../platform/config/config.js';
import type { NamedRelease } from '../../sources/releases/find-by-name.js';
import { scopeOfNamed } from '../../sources/releases/scope.js';
import { briefingView } from '../announcements/briefing-view.js';

export interface DeployQuestion {
  /** The error of a failed revision that has been rolled back. With it, `explain` looks at that revision. */
  pastedError?: string;
  /** Helm is probably still waiting, so the pending revision is not what to fix. */
  isHelmWaiting?: boolean;
}

/** These were so before the deploy, or say nothing of why it went wrong. */
const BESIDE_THE_POINT = ['live-drift', 'version-unpinned', 'source-unpinned', 'generated-name', 'unreviewed-change'];

/** What `explain` finds, with the deploy's own findings in full and a line for each of the others. */
export async function explainDeploy(release: NamedRelease, config: Config, question: DeployQuestion): Promise<Block[]> {
  const [scope, now] = [scopeOfNamed(release), new Date()];
  const [found, changes] = await Promise.all([
    explainScope(scope, { config, now, pastedError: question.pastedError }),
    latestChanges(scope, { config, now }),
  ]);
  const aside = [...BESIDE_THE_POINT, ...(question.isHelmWaiting ? ['stuck-pending'] : [])];
  const isAside = ({ code, severity }: Finding): boolean => severity === 'warning' && aside.includes(code);
  const findings = worstFirst(
    found.findings.map((each): Finding => (isAside(each) ? { ...each, severity: 'info' } : each)),
  );
  return briefingView({ ...found, findings }, scope, latestChangesView(changes), now);
}
