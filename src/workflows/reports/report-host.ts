import { KedgeError } from '../../base/errors.js';
import { type Admission, type AdmissionParts, admitReport } from './admit-report.js';
import { delegate, reportQueues } from './queues.js';
import type { ReportStorage } from './report-store.js';
import type { Schedule } from './schedule.js';

const BOT_ANSWER_MS = 15_000;

/** The bot that posts the reports, as a command sees it. */
export interface ReportHost {
  /** The clusters that it can scan. Undefined if no bot has ever said. */
  clusters: string[] | undefined;
  isRunning: boolean;
  /** Refuses a report that it may not scan or cannot post, and gives its warnings. Undefined if it did not answer. */
  admit(schedule: Schedule): Promise<string[] | undefined>;
}

/** The bot is this process. */
export function localReportHost(parts: AdmissionParts): ReportHost {
  return {
    clusters: parts.policy.clusterNames,
    isRunning: true,
    admit: (schedule) => admitReport(parts, schedule),
  };
}

/** The bot is another process, which is reached through Redis. */
export async function remoteReportHost({ database, reports }: ReportStorage): Promise<ReportHost> {
  const config = await reports.botConfig();
  const isRunning = (config?.heldUntil ?? 0) > Date.now();
  const ask = async (admit: Schedule): Promise<string[] | undefined> => {
    const answer = await database.call(() =>
      delegate<Admission>(reportQueues(database).reports, { admit }, BOT_ANSWER_MS),
    );
    if (answer?.problem) throw new KedgeError(answer.problem.code, answer.problem.message, answer.problem);
    return answer && (answer.warnings ?? []);
  };
  return { clusters: config?.clusters, isRunning, admit: async (schedule) => (isRunning ? ask(schedule) : undefined) };
}
