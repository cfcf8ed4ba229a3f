import { connectRedis, Database } from '../platform/redis/database.js';
import { ButtonStore } from '../platform/slack-api/button-store.js';
import { AlertStore } from './alerts/alert-store.js';
import { AuditTrail } from './audit/audit-trail.js';
import { ReportStore } from './reports/report-store.js';
import { RunStore } from './runs/run-store.js';

/** All that Kedge keeps in Redis, queues aside. */
export class Store {
  readonly runs: RunStore;
  readonly audit: AuditTrail;
  readonly buttons: ButtonStore;
  readonly reports: ReportStore;
  readonly alerts: AlertStore;

  private constructor(readonly database: Database) {
    this.runs = new RunStore(database);
    this.audit = new AuditTrail(database);
    this.buttons = new ButtonStore(database);
    this.reports = new ReportStore(database);
    this.alerts = new AlertStore(database);
  }

  /** Fails if Redis does not answer now. Later it reconnects by itself. */
  static async open(url: string): Promise<Store> {
    const database = new Database(connectRedis(url), url);
    await database.call((redis) =>
      new Promise<void>((resolve, reject) => {
        // The first error says why; `connect` only says that the connection closed.
        redis.once('error', reject).connect().then(resolve, reject);
      }).catch((error: unknown) => {
        redis.disconnect();
        throw error;
      }),
    );
    return new Store(database);
  }

  close(): void {
    this.database.redis.disconnect();
  }
}
