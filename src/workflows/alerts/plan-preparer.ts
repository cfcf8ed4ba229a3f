import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { allInOrder, describeError, KedgeError } from '../../base/errors.js';
import { capitalise } from '../../base/words.js';
import { labelled, paragraph, suggestions, type Block } from '../../model/view/view.js';
import { Database } from '../../platform/redis/database.js';
import { Messenger } from '../../platform/slack-api/messenger.js';
import { Announcer } from '../announcements/announcer.js';
import { prepareRun, type PreparingParts } from '../runs/prepare-run.js';
import { asKedgeError } from './examine.js';
import { ThreadStore, type WantedPlan } from './thread-store.js';
import { stillFiring, type AlertThread } from './thread.js';

const PLANS_AT_ONCE = 4;

export interface PlanPreparerParts extends PreparingParts {
  database: Database;
  messenger: Pick<Messenger, 'pointTo'>;
  announcer: Announcer;
  leaseMs: number;
  log: Logger;
}

/** Prepares the plans that routes name, and answers in each alert's thread. After a kill, the waiting plan is found again. */
export class PlanPreparer {
  private readonly threads: ThreadStore;

  constructor(private readonly parts: PlanPreparerParts) {
    this.threads = new ThreadStore(parts.database);
  }

  async prepareAll(stop: AbortSignal): Promise<void> {
    const { database, leaseMs } = this.parts;
    const inTurn = pLimit(PLANS_AT_ONCE);
    const prepare = (wanted: WantedPlan): Promise<unknown> | undefined =>
      stop.aborted ? undefined : database.withLock(wanted.key, leaseMs, () => this.prepare(wanted));
    await allInOrder((await this.threads.wantedPlans()).map((wanted) => inTurn(prepare, wanted)));
  }

  private async prepare(wanted: WantedPlan): Promise<void> {
    const { database, announcer } = this.parts;
    if (!(await this.threads.isWanted(wanted))) return;
    const thread = await this.threads.get(wanted.thread);
    const isFiring = thread && stillFiring(thread.alerts).length > 0;
    // The alert comes first in the channel, and the plan's time does not run out while Slack is down.
    if (isFiring && (await announcer.store.awaitsPosting(thread.channel, thread.key))) return;
    const answer = isFiring ? await this.answer(wanted, thread) : undefined;
    await database.transact((writes) => {
      if (thread && answer)
        announcer.store.put(
          writes,
          { key: wanted.key, channel: thread.channel, replyTo: thread.key, view: answer.view },
          'once',
        );
      this.threads.settlePlan(writes, wanted, answer?.run);
    });
  }

  private async answer(
    { runbook, inputs, alert }: WantedPlan,
    { place, channel }: AlertThread,
  ): Promise<{ view: Block[]; run?: string }> {
    const { messenger, log } = this.parts;
    // It goes into the audit trail and the cluster, so it must be no more than a name.
    const by = /^[\w.:-]+$/.test(alert) ? `alert ${alert}` : 'an alert';
    const preparation = { runbook, inputs, release: place, channel, by, reason: `${capitalise(by)} is firing.` };
    const run = await prepareRun(this.parts, preparation).catch(asKedgeError);
    if (run instanceof KedgeError) {
      log.warn({ runbook, release: place, code: run.code }, 'Could not prepare the plan of an alert');
      const command = ['run', runbook, place, ...inputs];
      return {
        view: [
          labelled(`Kedge prepared no plan of ${runbook}`, describeError(run)),
          suggestions({ label: 'Try again', command }),
        ],
      };
    }
    const { message } = (await this.parts.store.runs.get(run.id)) ?? run;
    const where = await messenger.pointTo(message);
    return {
      run: run.id,
      view: [
        paragraph(
          { strong: `A plan of ${runbook} is ready: ` },
          `run ${run.id} in `,
          ...where,
          '. It changes nothing until it is approved.',
        ),
      ],
    };
  }
}
