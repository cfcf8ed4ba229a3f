import type { FORMAT } from '../../base/stored-format.js';
import { formatTime } from '../../base/words.js';
import type { Person } from '../../model/run/run.js';
import { type Block, note, paragraph } from '../../model/view/view.js';
import { nextTick } from '../../platform/config/cron.js';
import type { ReportSettings } from '../../platform/config/schema.js';

export interface Schedule extends ReportSettings {
  format: typeof FORMAT;
  /** Absent for a report from the config. */
  author?: Person;
}

/** What the running bots' config says, so that every replica and terminal works from the same list. */
export interface BotConfig {
  format: typeof FORMAT;
  /** When the process that wrote it started. */
  startedAt: number;
  /** Until when that process is taken to be alive. */
  heldUntil: number;
  clusters: string[];
  reports: ReportSettings[];
}

export function describeSchedule({ name, scope, cron, timezone, channel, quiet }: Schedule): string {
  return `${name} on ${scope} to ${channel} at "${cron}" ${timezone}${quiet ? ', quiet' : ''}`;
}

export function scheduleView(
  { name, scope, cron, timezone, channel, quiet, author }: Schedule,
  next: Date = nextTick(cron, timezone),
): Block[] {
  return [
    paragraph(
      { strong: name },
      ' reports on ',
      { code: scope },
      ' in ',
      { channel },
      ', on the schedule ',
      { code: cron },
      ` (${timezone})${quiet ? ', only when something changed' : ''}. `,
      author ? `Added by ${author.name}.` : 'From the config.',
    ),
    note(`Next run: ${formatTime(next.getTime())}`),
  ];
}
