import { hasCode, KedgeError } from '../../base/errors.js';
import { type Block, paragraph, suggestions } from '../../model/view/view.js';
import { briefFoundRelease, type BriefingQuestion } from '../announcements/brief-release.js';
import type { DeployCheck } from './deploy-check.js';

export interface DeployQuestion extends Pick<BriefingQuestion, 'pastedError'> {
  /** Helm is probably still waiting, so the pending revision is not what to fix. */
  isHelmWaiting?: boolean;
}

/** These were so before the deploy, or say nothing of why it went wrong. */
const BESIDE_THE_POINT = ['live-drift', 'version-unpinned', 'source-unpinned', 'generated-name', 'unreviewed-change'];

/** What `explain` finds. A failure that a second try will not mend is said in its place, so that the message still goes out. */
export async function explainDeploy(
  check: DeployCheck,
  { pastedError, isHelmWaiting }: DeployQuestion,
): Promise<Block[]> {
  const { watched, config } = check.subject;
  const aside = [...BESIDE_THE_POINT, ...(isHelmWaiting ? ['stuck-pending'] : [])];
  try {
    return (await briefFoundRelease(watched.named!, config, { pastedError, aside })).view;
  } catch (error) {
    if (hasCode(error, 'unreachable')) throw error;
    check.problems.push(error);
    return [
      paragraph(
        `Kedge could not work out the cause. ${error instanceof KedgeError ? error.message : 'Its log says why.'}`,
      ),
      suggestions({ label: 'Explain', command: ['explain', watched.address] }),
    ];
  }
}
