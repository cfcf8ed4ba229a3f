import { type Opened, parseEach, parseStored } from '../../base/stored-format.js';
import type { Database } from '../../platform/redis/database.js';
import type { AuditEntry } from './audit-entry.js';

export const AUDIT_KEY = 'kedge:audit';
const PAGE = 1000;

/** A Redis stream that Kedge appends to and never trims or edits. */
export class AuditTrail {
  constructor(private readonly database: Database) {}

  async append(entry: AuditEntry): Promise<void> {
    await this.database.call((redis) => redis.xadd(AUDIT_KEY, '*', 'entry', JSON.stringify(entry)));
  }

  /** Oldest first. */
  async search(matches: (entry: AuditEntry) => boolean): Promise<Opened<AuditEntry>> {
    const found: Opened<AuditEntry> = { values: [], skipped: [] };
    for (let start = '-'; ;) {
      const page = await this.database.call((redis) => redis.xrange(AUDIT_KEY, start, '+', 'COUNT', PAGE));
      const { values, skipped } = parseEach(
        page.map(([id, [, text]]) => [id, text!]),
        (text, id) => parseStored<AuditEntry>(text, `Audit entry ${id}`),
      );
      found.values.push(...values.filter(matches));
      found.skipped.push(...skipped);
      if (page.length < PAGE) return found;
      start = `(${page.at(-1)![0]}`;
    }
  }
}
