import { explainScope } from '../../analysis/explain/explain-scope.js';
import { describeNoFindings, describeUnconfirmed } from '../../analysis/explain/explain-view.js';
import { isUnconfirmed } from '../../analysis/explain/observation/workloads.js';
import { hasCode, KedgeError } from '../../base/errors.js';
import { within } from '../../base/within.js';
import { asSentence, firstLines, truncate } from '../../base/words.js';
import { withoutConsequences } from '../../model/finding/finding.js';
import { countFindings } from '../../model/finding/findings-view.js';
import { lastingKeys, type WithSourceChange } from '../../model/finding/source-change.js';
import { addressOf, type Afterwards, type Run } from '../../model/run/run.js';
import { hasStages } from '../../model/run/stages.js';
import { kindOfTarget } from '../../remediation/engine/target.js';
import { resolveScopes } from '../../sources/releases/scope.js';
import type { Planning } from './plan-run.js';

interface Verdict extends Omit<Afterwards, 'at'> {
  /** What the source lacks of the run, if the cluster has shown that. */
  lacking?: WithSourceChange;
}

/** The run's result waits this long for it. */
const DEADLINE_MS = 10_000;
const MOST_LISTED = 5;
const LINE_CHARACTERS = 300;

/** A fix mends one thing, so `explain` says what is wrong with its target now. Nothing here can change the outcome. */
export async function withAfterwards(planning: Planning, run: Run): Promise<Run> {
  if (run.state !== 'succeeded') return run;
  const now = new Date();
  const unknown = (why: string): Verdict => ({
    summary: 'Kedge could not tell what is still wrong.',
    details: [why],
  });
  const verdict = await within(DEADLINE_MS, explainTarget(planning, run, now)).catch((error: unknown): Verdict => {
    // Such as after a failed install has been cleared.
    if (hasCode(error, 'not-found')) return { summary: error.message, details: [] };
    return unknown(error instanceof KedgeError ? error.message : 'It failed while it looked.');
  });
  const tooSlow = unknown(`The check did not finish within ${DEADLINE_MS / 1000} s.`);
  const { lacking, ...said } = verdict ?? tooSlow;
  // A later stage may have been planned anew since the request.
  const lasting = hasStages(run) && lacking && { sourceChange: undefined, ...lacking };
  return { ...run, ...lasting, afterwards: { at: now.toISOString(), ...said } };
}

async function explainTarget({ fleet, config }: Planning, { id, target }: Run, now: Date): Promise<Verdict> {
  const release = kindOfTarget(target) === 'release' ? addressOf(target) : undefined;
  const listed = await resolveScopes(
    fleet,
    release,
    release ? {} : { cluster: target.cluster, namespace: target.namespace },
  );
  const explained = await Promise.all(listed.scopes.map((scope) => explainScope(scope, { config, now })));
  const all = explained.flatMap((each) => each.findings);
  // The result says that itself, with the change to commit.
  const own = all.find((finding) => finding.code === 'fix-not-in-source' && finding.subject === `run ${id}`);
  const findings = withoutConsequences(all).filter((finding) => finding !== own);
  const unchecked = [listed, ...explained].flatMap((each) => each.unchecked);
  const workloads = explained.flatMap((each) => each.workloads);
  const lines = [
    ...findings.map(({ summary }) => summary),
    ...unchecked.map(({ reason }) => `Not checked: ${reason}`),
    ...workloads.filter(isUnconfirmed).map(describeUnconfirmed),
  ];
  const details = firstLines(lines, MOST_LISTED).map((line) => truncate(line, LINE_CHARACTERS));
  const lacking = unchecked.length === 0 ? lastingKeys(own?.sourceChange) : undefined;
  if (findings.length > 0) {
    const summary = `${release ?? `Namespace ${target.namespace}`} still has ${countFindings(findings)}.`;
    return { summary, details, lacking };
  }
  const { verdict, covered } = describeNoFindings(listed.scopes, unchecked.length > 0, workloads);
  return { summary: [asSentence(verdict), ...(covered ? [covered] : [])].join(' '), details, lacking };
}
