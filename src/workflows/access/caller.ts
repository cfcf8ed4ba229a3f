import type { EntryPoint, Person, TargetName } from '../../model/run/run.js';
import type { Where } from '../../platform/clusters/where.js';
import type { GuardedReport } from './report-access.js';

/** Whether something that is stored about a target, such as a run or a finding, is to be shown. */
export type Visibility = (target: TargetName) => boolean;

/** Who runs a command, and what they may see and change. It refuses by throwing, so a handler holds no rule. */
export interface Caller {
  person: Person;
  /** Recorded with their runs. */
  entryPoint: EntryPoint;
  /** What lies in `where`, and within what they may read. */
  visibility(where: Where): Promise<Visibility>;
  /** Those of the bot's clusters that may be named to them. */
  visibleClusters(names: string[]): Promise<string[]>;
  visibleReports<Report extends GuardedReport>(reports: Report[]): Promise<Report[]>;
  /** Where to seek the journal of a run that Redis has stored under `target`. */
  journalLocation(target: TargetName, asked: Where): Where;
  assertMayRemoveReport(report: GuardedReport): Promise<void>;
  assertMaySnooze(target: TargetName): Promise<void>;
}
