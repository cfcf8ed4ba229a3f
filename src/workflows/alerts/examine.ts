import { observeScope } from '../../analysis/explain/observation/observer.js';
import { describeError, KedgeError, messageOf } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { within } from '../../base/within.js';
import { asSentence, truncate } from '../../base/words.js';
import type { Finding } from '../../model/finding/finding.js';
import { canonicalJson } from '../../model/manifest/json.js';
import { Masker } from '../../model/masking/masker.js';
import { labelled, paragraph, suggestions, type Block } from '../../model/view/view.js';
import type { Config } from '../../platform/config/config.js';
import type { NamedRelease } from '../../sources/releases/find-by-name.js';
import { scopeOfNamed } from '../../sources/releases/scope.js';
import { briefFoundRelease, type Briefing } from '../announcements/brief-release.js';

/** An alert that is late is of little use, so it goes out without what takes longer than this. */
const DEADLINE_MS = 20_000;

const MAY_BE_UNRELATED =
  'Kedge found the following in the release. It cannot tell whether that is why the alert fires.';

/** What Kedge can say about the place of some alerts. */
export interface Examination {
  view: Block[];
  foundNoCause: boolean;
  /** Changes when the findings do. */
  findings: string;
  /** It knows the release's secrets, if they could be read. */
  masker: Masker;
}

/** What `work` gives in time, or else why not. It never rejects: an alert is posted whatever goes wrong here. */
export async function inTime<T>(
  work: Promise<T>,
  deadline: number = Date.now() + DEADLINE_MS,
): Promise<T | KedgeError> {
  const late = new KedgeError('unreachable', `The cluster did not answer within ${DEADLINE_MS / 1000} s.`);
  return (await within(Math.max(0, deadline - Date.now()), work.catch(asKedgeError))) ?? late;
}

export function examinationDeadline(): number {
  return Date.now() + DEADLINE_MS;
}

export async function examineRelease(release: NamedRelease, config: Config): Promise<Examination> {
  const [briefing, masker] = await Promise.all([
    inTime(briefFoundRelease(release, config)),
    inTime(maskerOf(release, config)),
  ]);
  const blank = unexamined([]);
  const known = masker instanceof KedgeError ? blank.masker : masker;
  if (briefing instanceof KedgeError) {
    const { address } = release.outline;
    const view = [
      labelled(`Kedge could not examine ${address}`, known.text(describeError(briefing))),
      suggestions({ label: 'Explain', command: ['explain', address] }),
    ];
    return { ...blank, view, masker: known };
  }
  const problems = problemsIn(briefing);
  return {
    view: [
      ...(problems.length > 0 && !problems.some(isBreakage) ? [paragraph(MAY_BE_UNRELATED)] : []),
      ...briefing.view,
    ],
    foundNoCause: problems.length === 0,
    findings: sha256(canonicalJson(problems.map(({ code, subject }) => `${code} ${subject}`).sort())),
    masker: known,
  };
}

/** Unlike drift or a blocked deploy, which a release can live with for months. */
function isBreakage({ code, outage }: Finding): boolean {
  return outage === true || code === 'workload-failing';
}

function problemsIn({ findings }: Briefing): Finding[] {
  return findings.filter(({ severity }) => severity !== 'info');
}

/** A line for each problem, and for each thing that could not be checked. */
export function summariseBriefing(briefing: Briefing | KedgeError): { findings: string[]; unchecked: string[] } {
  if (briefing instanceof KedgeError)
    return { findings: [], unchecked: [truncate(new Masker().typed(briefing.message), 300)] };
  return {
    findings: problemsIn(briefing).map(({ summary }) => truncate(summary, 200)),
    unchecked: briefing.unchecked.map(({ reason }) => truncate(reason, 300)),
  };
}

/** For alerts without a release. */
export function unexamined(view: Block[]): Examination {
  return { view, foundNoCause: false, findings: '', masker: new Masker({ readsFreeText: true }) };
}

/** An annotation can quote anything that a metric's label holds, such as a connection string. */
async function maskerOf(release: NamedRelease, config: Config): Promise<Masker> {
  for await (const batch of observeScope(scopeOfNamed(release), { config, now: new Date() })) {
    const [seen] = [...batch.observations, ...batch.declared, ...batch.stale];
    if (seen) return seen.masker.withSecretsOnly();
  }
  return new Masker(release.cluster.access);
}

/** A fault of Kedge's own must not keep an alert from being posted, nor be tried again forever. */
export function asKedgeError(error: unknown): KedgeError {
  return error instanceof KedgeError
    ? error
    : new KedgeError('internal', `Kedge failed: ${asSentence(messageOf(error))}`);
}
