import { unique } from '../../base/collections.js';
import type { Person } from '../../model/run/run.js';
import type { AuditEntry } from './audit-entry.js';

export interface EntriesOfPerson {
  entries: AuditEntry[];
  /** The people whose name holds what was typed, and whose entries are left out since another's is just that. */
  similar: string[];
}

/** What Kedge did by itself counts for the person who asked for the run. */
function actorOf({ person, requester }: AuditEntry): Person | undefined {
  return person ?? requester;
}

/**
 * `typed` is an ID, a mention, a Slack name, or a terminal's user on the machine or in the cluster. Case and
 * punctuation do not count, so "Sam Lee" is sam.lee. Where nobody has the whole name, some of its words will do.
 */
export function entriesBy(typed: string, entries: readonly AuditEntry[]): EntriesOfPerson {
  const wanted = wordsOf(/^<@([^|>]+)/.exec(typed)?.[1] ?? typed);
  const matching = (fits: (words: string[]) => boolean): AuditEntry[] =>
    entries.filter((entry) => {
      const { id, name, clusterUser } = actorOf(entry) ?? {};
      return wanted.length > 0 && [id, name, clusterUser].some((each) => each !== undefined && fits(wordsOf(each)));
    });
  const whole = new Set(matching((words) => words.join('') === wanted.join('')));
  const partly = matching((words) => wanted.every((word) => words.includes(word)));
  if (whole.size === 0) return { entries: partly, similar: [] };
  return { entries: [...whole], similar: peopleIn(partly.filter((entry) => !whole.has(entry))) };
}

/** By the name that tells them apart best. */
export function peopleIn(entries: readonly AuditEntry[]): string[] {
  return unique(entries.flatMap((entry) => actorOf(entry) ?? []).map(({ name, clusterUser = name }) => clusterUser));
}

function wordsOf(name: string): string[] {
  return name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}
