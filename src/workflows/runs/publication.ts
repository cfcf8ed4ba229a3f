import type { Logger } from 'pino';
import { nextView, resultView, runHeading, runView } from '../../model/run/run-view.js';
import { isFinished } from '../../model/run/run.js';
import { logLineView } from '../../model/run/stages-view.js';
import type { RunMessageState, StoredRun } from '../../model/run/stored-run.js';
import { renderBlockKit, type SlackContent } from '../../model/view/block-kit.js';
import { fitView, MESSAGE_CHARACTERS, smallerThan } from '../../model/view/fit.js';
import { list, type Block } from '../../model/view/view.js';
import type { Config } from '../../platform/config/config.js';
import { isGroup } from '../../platform/slack-api/ids.js';
import { fileOf, type Messenger } from '../../platform/slack-api/messenger.js';
import { describeFailure, isTooLong } from '../../platform/slack-api/refusals.js';
import { kindOfFailure } from '../../platform/slack-api/retry.js';
import { markShown, noteMessage } from './message-transitions.js';
import { isProposable } from './pull-request-offer.js';
import { asksPerson, isPlanCut, runMessage } from './run-message.js';
import {
  alertView,
  askingView,
  directAlertView,
  directNoticeView,
  needsNotice,
  noticeView,
  peopleToAlert,
  peopleToNotify,
  pullRequestNotice,
  questionMessage,
  replacedMessage,
} from './run-notices.js';
import type { RunStore } from './run-store.js';

/** Slack's clock is not Kedge's. */
const CLOCK_SKEW_MS = 300_000;

interface PublicationParts {
  config: Config;
  runs: RunStore;
  messenger: Messenger;
  log: Logger;
  lockLost: AbortSignal;
}

/** One try at giving Slack one version of a run. Each step stores that it is done, so the next try repeats none. */
export class Publication {
  constructor(
    private readonly parts: PublicationParts,
    private run: StoredRun,
  ) {}

  /** It may return with the version still to do, once it has changed what the next try must send. */
  async publish(): Promise<void> {
    // The alert comes first, and neither its failure nor the message's holds up the other.
    const [alert] = await Promise.allSettled([this.alert()]);
    const isShown = await this.show().catch((error: unknown) => {
      throw alert.status === 'rejected' ? alert.reason : error;
    });
    if (alert.status === 'rejected') throw alert.reason;
    if (isShown) await this.parts.runs.change(this.run.id, (stored) => markShown(stored, this.run));
  }

  private async show(): Promise<boolean> {
    await this.retireDuplicates();
    try {
      if (!this.run.message.ts) return await this.post();
      if (this.needsWholePlan()) await this.attachPlan();
      const isEdited = await this.edit();
      await this.postLog();
      // The alert has told this ending already.
      const isEnding = isFinished(this.run.state) && this.run.state !== 'needs-attention';
      if (!isEdited && (isEnding || this.hasNewQuestion())) await this.postAnew();
      await this.ask();
      await this.tellRequester();
      await this.linkPullRequest();
      return true;
    } catch (error) {
      const characters = isTooLong(error) && smallerThan(this.run.message.characters ?? MESSAGE_CHARACTERS);
      if (!characters) throw error;
      await this.remember({ characters });
      return false;
    }
  }

  /** A waiting plan is never sent twice unless Slack has plainly not taken it: each copy would have buttons. */
  private async post(): Promise<boolean> {
    const { state, message, log } = this.run;
    const earlier = message.sentAt ? await this.findPost(message.sentAt) : 'none';
    if (earlier === 'unknown' && state === 'awaiting-approval') {
      if (!message.question) await this.remember({ question: await this.send(questionMessage(this.run)) });
      return true;
    }
    if (typeof earlier === 'object') return this.adopt(earlier.ts).then(() => false);
    const { text, blocks } = await this.render();
    // By this id `findPost` knows it.
    const content = { text, blocks: blocks.with(0, { ...blocks[0]!, block_id: this.run.id }) };
    await this.remember({ sentAt: Date.now() });
    const ts = await this.send(content).catch(async (error: unknown) => {
      if (kindOfFailure(error) !== 'unanswered') await this.remember({ sentAt: undefined });
      throw error;
    });
    await this.adopt(ts);
    return !this.needsWholePlan() && log.length === 0 && !needsNotice(this.run) && !this.hasNewQuestion();
  }

  /** Only an app that was given a history scope may look. The manifests ask for none. */
  private async findPost(sentAt: number): Promise<{ ts: string } | 'none' | 'unknown'> {
    const { id, message } = this.run;
    const oldest = ((sentAt - CLOCK_SKEW_MS) / 1000).toFixed(6);
    const { client } = this.parts.messenger;
    const page = await this.unlessRefused(
      () => client.conversations.history({ channel: message.channel, oldest, limit: 999 }),
      'debug',
    );
    const { bot_id: self } = page ? await client.auth.test() : {};
    const ts = page?.messages?.find(({ bot_id, blocks }) => bot_id === self && blocks?.[0]?.block_id === id)?.ts;
    if (ts) return { ts };
    return page && !page.has_more ? 'none' : 'unknown';
  }

  private async adopt(ts: string): Promise<void> {
    const { message } = await this.parts.runs.change(this.run.id, (stored) =>
      stored.message.ts || stored.message.question
        ? noteMessage(stored, ts)
        : { run: { message: { ...stored.message, ts, sentAt: undefined } } },
    );
    this.run = { ...this.run, message };
  }

  private hasNewQuestion(): boolean {
    return asksPerson(this.run) && this.run.question !== this.run.message.asked;
  }

  private async ask(): Promise<void> {
    const { run } = this;
    if (!this.hasNewQuestion()) return;
    const place = { channel: run.message.channel, thread: run.message.ts };
    await this.unlessRefused(() => this.parts.messenger.post(place, askingView(run)));
    await this.remember({ asked: run.question });
  }

  private needsWholePlan(): boolean {
    return this.run.state === 'awaiting-approval' && !this.run.message.attached && isPlanCut(this.run);
  }

  private async attachPlan(): Promise<void> {
    const { messenger, lockLost } = this.parts;
    const { channel, ts, planPosted = 0 } = this.run.message;
    const place = { channel, thread: ts! };
    const file = fileOf(runView({ ...this.run, approvers: [] }), `plan-${this.run.id}`);
    const refusal =
      planPosted > 0 ? 'earlier' : await messenger.upload(place, file).then(() => undefined, describeFailure);
    for (let posted = planPosted; refusal !== undefined && posted < file.content.length;) {
      lockLost.throwIfAborted();
      posted = await messenger.postPiece(place, file, posted, refusal);
      await this.remember({ planPosted: posted });
      if ((await this.parts.runs.get(this.run.id))?.state !== 'awaiting-approval') return;
    }
    await this.remember({ attached: true });
  }

  /** False if Slack refuses it for good. */
  private async edit(): Promise<boolean> {
    const { state, message } = this.run;
    if (message.uneditable && !isFinished(state)) return false;
    const content = await this.render();
    const update = (): Promise<unknown> =>
      this.parts.messenger.client.chat.update({ channel: message.channel, ts: message.ts!, ...content });
    // A long plan gets its buttons by this edit, and is of no use without them.
    if (state === 'awaiting-approval' && message.version === 0 && message.attached) return update().then(() => true);
    if (await this.unlessRefused(update)) return true;
    await this.remember({ uneditable: true });
    return false;
  }

  private async postLog(): Promise<void> {
    const { run } = this;
    const { channel, ts, logged, announced, uneditable } = run.message;
    const fresh = run.log.slice(logged);
    // An edit notifies nobody, so a revert is also said in the thread.
    const isNews = run.state === 'reverted' && announced !== run.state && !uneditable;
    // Where the message is out of reach the thread may be too, so it is tried once, at the end.
    if ((fresh.length === 0 && !isNews) || (uneditable && !isFinished(run.state))) return;
    const reply = async (view: Block[], progress: Partial<RunMessageState>): Promise<void> => {
      await this.unlessRefused(() => this.parts.messenger.post({ channel, thread: ts }, view));
      await this.remember(progress);
    };
    // Each inspection is a reply of its own, with the lines that led up to it.
    let lines: string[] = [];
    for (const [index, line] of fresh.entries()) {
      if (line.view) await reply([list(lines), ...logLineView(line)], { logged: logged + index + 1 });
      lines = line.view ? [] : [...lines, line.text];
    }
    const view = [list(lines), ...(isNews ? [runHeading(run), ...resultView(run)] : [])];
    if (lines.length > 0 || isNews)
      await reply(view, { logged: run.log.length, ...(isNews && { announced: run.state }) });
  }

  /** Once. What is learnt later, such as the reason, goes into the same reply. */
  private async tellRequester(): Promise<void> {
    const { run } = this;
    const { messenger } = this.parts;
    const { channel, ts, announced, notice } = run.message;
    if (!needsNotice(run) && !notice) return;
    const content = renderBlockKit(fitView(noticeView(run), run.message.characters).shown);
    if (notice || announced === run.state) {
      if (notice) await this.unlessRefused(() => messenger.client.chat.update({ channel, ts: notice, ...content }));
      return;
    }
    const posted = await this.unlessRefused(() => messenger.send({ channel, thread: ts }, content));
    for (const user of posted ? [] : peopleToNotify(run).filter((id) => !isGroup(id)))
      await this.unlessRefused(() => messenger.post({ channel: user }, directNoticeView(run)));
    await this.remember({ announced: run.state, notice: posted });
  }

  private async linkPullRequest(): Promise<void> {
    const { pullRequest, message } = this.run;
    if (!pullRequest || message.linked) return;
    const place = { channel: message.channel, thread: message.ts };
    await this.unlessRefused(() => this.parts.messenger.post(place, pullRequestNotice(pullRequest)));
    await this.remember({ linked: true });
  }

  private async postAnew(): Promise<void> {
    await this.remember({ ts: await this.send(await this.render()), uneditable: undefined });
  }

  private async alert(): Promise<void> {
    const { run } = this;
    const { messenger, log } = this.parts;
    if (run.state !== 'needs-attention' || run.message.announced === run.state) return;
    let isTold = !!(await this.unlessRefused(() => messenger.post({ channel: run.message.channel }, alertView(run))));
    for (const user of isTold ? [] : peopleToAlert(run).filter((id) => !isGroup(id)))
      if (await this.unlessRefused(() => messenger.post({ channel: user }, directAlertView(run)))) isTold = true;
    if (!isTold) log.error({ run: run.id }, 'A run needs attention, and Slack let Kedge tell nobody');
    await this.remember({ announced: run.state });
  }

  private async retireDuplicates(): Promise<void> {
    const { runs, messenger } = this.parts;
    const { id, message } = this.run;
    for (const ts of message.duplicates ?? []) {
      await this.unlessRefused(() =>
        messenger.client.chat.update({ channel: message.channel, ts, ...replacedMessage(this.run) }),
      );
      await runs.change(id, ({ message: now }) => ({
        run: { message: { ...now, duplicates: now.duplicates?.filter((other) => other !== ts) } },
      }));
    }
  }

  private async render(): Promise<SlackContent> {
    const next = nextView(this.run);
    const { config, messenger } = this.parts;
    const content = runMessage(this.run, next, await messenger.keepButtons(next), isProposable(config, this.run));
    this.parts.lockLost.throwIfAborted();
    return content;
  }

  private send(content: SlackContent): Promise<string> {
    return this.parts.messenger.send({ channel: this.run.message.channel }, content);
  }

  /** Undefined if Slack refuses it for good. */
  private async unlessRefused<T>(call: () => Promise<T>, level: 'warn' | 'debug' = 'warn'): Promise<T | undefined> {
    const { id, message } = this.run;
    this.parts.lockLost.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      const mayShrink = isTooLong(error) && smallerThan(message.characters ?? MESSAGE_CHARACTERS);
      if (kindOfFailure(error) !== 'refused' || mayShrink) throw error;
      this.parts.log[level](
        { run: id, channel: message.channel, reason: describeFailure(error) },
        'Slack refused a call',
      );
      return undefined;
    }
  }

  /** The rest of the run stays as it was read, since that is the version in hand. */
  private async remember(progress: Partial<RunMessageState>): Promise<void> {
    const { message } = await this.parts.runs.change(this.run.id, (stored) => ({
      run: { message: { ...stored.message, ...progress } },
    }));
    this.run = { ...this.run, message };
  }
}
