import { unique } from '../../base/collections.js';
import { sha256 } from '../../base/hash.js';
import { truncate } from '../../base/words.js';
import type { Finding } from '../../model/finding/finding.js';

type Substance = Pick<Finding, 'subject' | 'summary' | 'state'>;

/** Times, ages, and counts of pods and restarts. They move while the problem stays the same. */
const CHURN =
  /\d{4}-\d\d-\d\d[ T][\d:.]+Z?|\b\d+(?: of \d+)? (?:\w+ )?(?:pod|restart|time|second|minute|hour|day)s?\b|\b(?:\d+[smhd])+\b(?= ago)/g;

/** A number, a version, `Kind/name` or a field's path. */
const FACT = /\d|\w[./:=@_]\w/;

/** How much of a value a stored summary holds. */
const SHOWN_CHARACTERS = 160;

/**
 * Stays the same for as long as a finding's substance does: its `state`, or else the numbers and names in its summary,
 * so that new wording is no change. Both are masked, so no secret can be guessed from it.
 */
export function findingFingerprint({ state, summary }: Substance): string {
  return shortHash(state ?? factsIn(summary).join(' '));
}

export function shortHash(text: string): string {
  return sha256(text).slice(0, 16);
}

/** Whether a summary that was stored without a fingerprint shows that the finding has changed since. */
export function contradicts(stored: string, finding: Substance & Pick<Finding, 'code'>): boolean {
  if (finding.code === 'live-drift' && finding.state !== undefined) return namesOtherValue(stored, finding);
  // Its wording may be older, so a number counts only where another has taken its place.
  const [before, now] = [numbersIn(stored), numbersIn(finding.summary)];
  return before.some((each) => !now.includes(each)) && now.some((each) => !before.includes(each));
}

/** The summary said "SUBJECT is VALUE live, …", or of a file or a list, quoted only the line or item that differs. */
function namesOtherValue(stored: string, { subject, summary, state = '' }: Substance): boolean {
  if (/\((masked|hidden)/.test(stored + state)) return false;
  const [, line] = / (?:which is|has) (.+?) live[,.]/.exec(stored) ?? [];
  if (line !== undefined) return ![' ', ',', '.'].some((end) => summary.includes(` ${line}${end}`));
  const [, said] = stored.split(`${subject} is `);
  const value = truncate(state, SHOWN_CHARACTERS);
  return !!said?.includes(', ') && !said.startsWith(`${value} live,`) && !said.startsWith(`${value},`);
}

function factsIn(summary: string): string[] {
  const words = summary.replace(CHURN, '').split(/\s+/);
  return unique(words.map((word) => word.replace(/^[("]+|[)",.:;]+$/g, '')).filter((word) => FACT.test(word))).sort();
}

function numbersIn(summary: string): string[] {
  return factsIn(summary).filter((fact) => /^v?\d/.test(fact));
}
