import { explainScope } from '../../analysis/explain/explain-scope.js';
import { latestChanges, latestChangesView } from '../../analysis/timeline/latest-changes.js';
import { hasCode, KedgeError } from '../../base/errors.js';
import { type Finding, worstFirst } from '../../model/finding/finding.js';
import { type Block, paragraph, suggestions } from '../../model/view/view.js';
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

/** What `explain` finds. A failure that a second try will not mend is said in its place, so that the message still goes out. */
export async function explainDeploy(release: NamedRelease, config: Config, question: DeployQuestion): Promise<Block[]> {
  try {
    return await explanationView(release, config, question);
  } catch (error) {
    if (hasCode(error, 'unreachable')) throw error;
    const reason = error instanceof KedgeError ? ` ${error.message}` : '';
    return [
      paragraph(`Kedge could not work out the cause.${reason}`),
      suggestions({ label: 'Explain', command: ['explain', release.outline.address] }),
    ];
  }
}

/** The deploy's own findings in full, and a line for each of the others. */
async function explanationView(release: NamedRelease, config: Config, question: DeployQuestion): Promise<Block[]> {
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
