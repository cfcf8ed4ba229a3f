import { explainScope } from '../../analysis/explain/explain-scope.js';
import { describeNoFindings } from '../../analysis/explain/explain-view.js';
import { attempt, KedgeError } from '../../base/errors.js';
import { asSentence, firstLines, truncate } from '../../base/words.js';
import { withoutConsequences } from '../../model/finding/finding.js';
import { countFindings } from '../../model/finding/findings-view.js';
import { addressOf, type Afterwards, type Run } from '../../model/run/run.js';
import { kindOfTarget } from '../../remediation/engine/target.js';
import { resolveScopes } from '../../sources/releases/scope.js';
import type { Planning } from './plan-run.js';

const MOST_LISTED = 5;
const LINE_CHARACTERS = 300;

/** A fix mends one thing, so `explain` says what is wrong with its target now. A failure to look is an answer too. */
export async function checkAfterwards({ fleet, config }: Planning, { target }: Run): Promise<Afterwards> {
  const now = new Date();
  const at = now.toISOString();
  const release = kindOfTarget(target) === 'release' ? addressOf(target) : undefined;
  const where = release ? {} : { cluster: target.cluster, namespace: target.namespace };
  const look = async (): Promise<Afterwards> => {
    const listed = await resolveScopes(fleet, release, where);
    const explained = await Promise.all(listed.scopes.map((scope) => explainScope(scope, { config, now })));
    const findings = withoutConsequences(explained.flatMap((each) => each.findings));
    const unchecked = [listed, ...explained].flatMap((each) => each.unchecked);
    const lines = [
      ...findings.map(({ summary }) => summary),
      ...unchecked.map(({ reason }) => `Not checked: ${reason}`),
    ];
    const details = firstLines(lines, MOST_LISTED).map((line) => truncate(line, LINE_CHARACTERS));
    if (findings.length > 0) {
      const summary = `${release ?? `Namespace ${target.namespace}`} still has ${countFindings(findings)}.`;
      return { at, summary, details, isClear: false };
    }
    const workloads = explained.flatMap((each) => each.workloads);
    const { verdict, covered, isClear } = describeNoFindings(listed.scopes, unchecked.length > 0, workloads);
    return { at, summary: [asSentence(verdict), ...(covered ? [covered] : [])].join(' '), details, isClear };
  };
  const result = await attempt(look());
  if (!(result instanceof KedgeError)) return result;
  const summary =
    result.code === 'not-found' ? result.message : `Kedge could not tell what is still wrong: ${result.message}`;
  return { at, summary, details: [], isClear: result.code === 'not-found' };
}
