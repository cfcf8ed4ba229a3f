import { withStoredData } from '../../../model/manifest/secret-data.js';
import { spell } from '../failures/failure-causes.js';
import type { Obstacle, Refusal, RefusedWrite } from './refusal.js';

/** Finds what stands in the way of one refused write, and where it came from. It needs only get and list. */
export async function explainRefusal(refusal: Refusal, write: RefusedWrite): Promise<Obstacle> {
  const { code, problem, cause, advice, object } = refusal;
  const target = write.target && {
    ...write.target,
    wanted: write.target.wanted && withStoredData(write.target.wanted),
    earlier: write.target.earlier && withStoredData(write.target.earlier),
  };
  const subject = target?.name ?? (object ? spell(object) : 'deploy');
  const untraced = { code, problem, cause, advice, subject, evidence: [], remedies: [], stands: undefined };
  const obstacle = { ...untraced, ...(await refusal.trace({ ...write, target })) };
  const remedies = obstacle.remedies.filter(
    ({ runbook }) => obstacle.stands !== false && (write.isRepairable || runbook === 'bypass-webhook'),
  );
  return { ...obstacle, remedies };
}
