import { attempt, hasCode, KedgeError } from '../../base/errors.js';
import { count } from '../../base/words.js';
import { isAutomatic, requesterIds, type Person, type Run } from '../../model/run/run.js';
import type { StoredRun } from '../../model/run/stored-run.js';
import { anyOf } from '../../model/view/view.js';
import { Fleet } from '../../platform/clusters/fleet.js';
import type { Config } from '../../platform/config/config.js';
import type { Environment } from '../../platform/config/schema.js';
import { assertMayRead } from '../../platform/kube/access.js';
import type { Directory, Freshness } from '../../platform/slack-api/directory.js';
import { isGroup } from '../../platform/slack-api/ids.js';
import { accessIn, limitCluster } from './cluster-limits.js';
import { approvalsOfRun, askOneOf, denial, environmentFor, requestersOf, ruleFor, type RunToApprove } from './rules.js';

/** Who may do what from Slack. Whatever cannot be checked is refused. */
export class Policy {
  constructor(
    private readonly config: Config,
    private readonly fleet: Fleet,
    readonly directory: Pick<Directory, 'person' | 'isIn'>,
  ) {}

  environmentOf(cluster: string): Environment {
    return environmentFor(this.config, this.fleet.member(cluster));
  }

  get clusterNames(): string[] {
    return this.fleet.names;
  }

  /** Every cluster, within its environment's limits on namespaces and kinds. */
  limitedFleet(): Fleet {
    return new Fleet(this.fleet.members.map((member) => limitCluster(this.config, member)));
  }

  /** What may be shown in this channel, and with a `user`, to this person. No channel means the App Home. */
  async readableFleet(channel: string | undefined, user?: string): Promise<Fleet> {
    const withheld = new Map<string, KedgeError>();
    for (const { name } of this.fleet.members) {
      const problem = await attempt(this.assertMayRead(name, channel, user));
      if (problem) withheld.set(name, problem);
    }
    const members = this.limitedFleet().members.filter(({ name }) => !withheld.has(name));
    if (members.length === 0) throw [...withheld.values()][0]!;
    return new Fleet(members, withheld);
  }

  async assertMayRequest(
    user: string,
    { cluster, namespace }: { cluster: string; namespace?: string },
    runbook: string | undefined,
    onlyInspects: boolean = false,
  ): Promise<void> {
    const environment = this.environmentOf(cluster);
    const rule = runbook === undefined ? {} : ruleFor(environment, runbook);
    // The caller has checked that this person may read.
    if (onlyInspects && !rule.requesters) return this.assertMayRun({ cluster, namespace }, runbook);
    const requesters = requestersOf(environment);
    if (requesters.length === 0) {
      throw denial(
        `Nobody may fix ${cluster} from Slack: its environment lists no approvers or requesters.`,
        "List them in Kedge's config, or use the CLI.",
      );
    }
    this.assertMayRun({ cluster, namespace }, runbook);
    if (!(await this.isInAll(user, [requesters, rule.requesters]))) {
      throw denial(
        `You may not ask for ${runbook ?? 'changes'} on ${cluster}.`,
        askOneOf(await this.whoIsInAll(requesters, rule.requesters)),
      );
    }
  }

  /** The part of a request's rules that holds whoever asks. */
  assertMayRun({ cluster, namespace }: { cluster: string; namespace?: string }, runbook: string | undefined): void {
    const environment = this.environmentOf(cluster);
    if (runbook !== undefined && ruleFor(environment, runbook).disabled)
      throw denial(`${runbook} is disabled on ${cluster}.`, 'Follow its steps by hand, or use the CLI.');
    if (namespace !== undefined) assertMayRead(accessIn(environment, undefined), namespace);
  }

  /** Refuses a plan that could never gather its approvals. */
  approversFor(run: RunToApprove & Pick<Run, 'target'>): Pick<StoredRun, 'approvalsNeeded' | 'approverIds'> {
    const { requester, target } = run;
    const environment = this.environmentOf(target.cluster);
    const approvalsNeeded = approvalsOfRun(environment, run);
    const others = (ids: string[]): string[] => ids.filter((id) => id !== requester.id);
    const lists = this.approverLists(run)
      .filter((ids) => ids !== undefined)
      .map(others);
    if (lists.some((ids) => ids.length < approvalsNeeded && !ids.some(isGroup))) {
      throw denial(
        `This plan needs ${count(approvalsNeeded, 'approver')}${isAutomatic(requester) ? '' : ' besides you'}, and the config lists too few for ${target.cluster}.`,
        'Add approvers, or use the CLI.',
      );
    }
    return { approvalsNeeded, approverIds: lists.at(-1)! };
  }

  async assertMayApprove(user: string, run: StoredRun, freshness?: Freshness): Promise<void> {
    if (run.approvalsNeeded > 0) return this.assertIsApprover(user, run, freshness);
    if (user !== run.requester.id)
      throw denial(`Only ${run.requester.name}, who asked for this plan, can confirm it.`, 'Ask for it yourself.');
  }

  async assertIsApprover(user: string, run: StoredRun, freshness?: Freshness): Promise<void> {
    const { requester, target, runbook } = run;
    const lists = this.approverLists(run);
    if (user !== requester.id && (await this.isInAll(user, lists, freshness))) return;
    throw denial(
      user === requester.id
        ? 'You asked for this plan, so you cannot approve or reject it. You can cancel it.'
        : `You are not an approver of ${runbook.name} on ${target.cluster}.`,
      askOneOf((await this.whoIsInAll(...lists)).filter((id) => id !== requester.id)),
    );
  }

  async assertMayCancel(user: string, run: Pick<StoredRun, 'requester' | 'target'>): Promise<void> {
    const { approvers } = this.environmentOf(run.target.cluster);
    if (user === run.requester.id || (await this.directory.isIn(user, approvers))) return;
    throw denial(
      `Only ${isAutomatic(run.requester) ? '' : `${run.requester.name} or `}an approver can cancel this run.`,
      askOneOf([...requesterIds(run), ...approvers]),
    );
  }

  /** Whether the person may say yes to what the run asks now. */
  assertMayAnswer(user: string, run: StoredRun, freshness?: Freshness): Promise<void> {
    return run.state === 'awaiting-manual-step'
      ? this.assertMayAnswerManualStep(user, run, freshness)
      : this.assertMayApprove(user, run, freshness);
  }

  async assertMayAnswerManualStep(user: string, run: StoredRun, freshness?: Freshness): Promise<void> {
    const lists = this.approverLists(run);
    if (user === run.requester.id || (await this.isInAll(user, lists, freshness))) return;
    throw denial(
      `Only ${isAutomatic(run.requester) ? '' : `${run.requester.name} or `}an approver can answer this step.`,
      askOneOf([...requesterIds(run), ...(await this.whoIsInAll(...lists))]),
    );
  }

  /** Just before the first write: the people and the config may have changed since the clicks. */
  async recheck(run: StoredRun): Promise<void> {
    const { requester, approvers, target, runbook, message } = run;
    const stillMay = async ({ id, name }: Person, check: () => Promise<void>): Promise<void> => {
      // With Slack down, someone who is listed by ID stands on the check made at their click. Groups cannot.
      const account = await attempt(this.directory.person(id));
      const problem = hasCode(account, 'forbidden') ? account : await attempt(check());
      if (!problem) return;
      throw problem.code === 'forbidden'
        ? new KedgeError('forbidden', `${name} no longer has the right to ask for or approve this run.`)
        : problem;
    };
    await this.assertMayRead(target.cluster, message.channel, undefined);
    if (isAutomatic(requester)) this.assertMayRun(target, runbook.name);
    else await stillMay(requester, () => this.assertMayRequest(requester.id, target, runbook.name));
    for (const approver of approvers) await stillMay(approver, () => this.assertIsApprover(approver.id, run));
    const needed = approvalsOfRun(this.environmentOf(target.cluster), run);
    if (approvers.length < needed)
      throw new KedgeError('forbidden', `The config now requires ${count(needed, 'approval')}.`);
  }

  /** No channel means the App Home, or a dialog that is opened from it. */
  async assertMayRead(cluster: string, channel: string | undefined, user: string | undefined): Promise<void> {
    const { channels, readers, requesters = [], approvers } = this.environmentOf(cluster);
    if (channels && !channels.includes(channel ?? ''))
      throw denial(
        `Kedge does not answer about ${cluster} here.`,
        channels.length > 0 ? ['Ask in ', ...anyOf(channels.map((id) => ({ channel: id }))), '.'] : 'Use the CLI.',
      );
    if (
      readers &&
      user !== undefined &&
      !(await this.directory.isIn(user, [...readers, ...requesters, ...approvers], 'recent'))
    ) {
      throw denial(`You may not read ${cluster}.`, askOneOf([...approvers, ...requesters, ...readers]));
    }
  }

  /** An approver is in both. */
  private approverLists({ target, runbook }: Pick<Run, 'target' | 'runbook'>): [string[], string[] | undefined] {
    const environment = this.environmentOf(target.cluster);
    return [environment.approvers, ruleFor(environment, runbook.name).approvers];
  }

  /** Whom to name in a refusal. A group in the narrower list stands for those of its members who are in both. */
  private async whoIsInAll(wide: string[], narrow: string[] | undefined): Promise<string[]> {
    if (!narrow) return wide;
    const counts = async (id: string): Promise<boolean> =>
      isGroup(id) || (await attempt(this.directory.isIn(id, wide, 'recent'))) === true;
    const verdicts = await Promise.all(narrow.map(counts));
    return narrow.filter((_, index) => verdicts[index]);
  }

  private async isInAll(
    user: string,
    lists: readonly (string[] | undefined)[],
    freshness?: Freshness,
  ): Promise<boolean> {
    for (const ids of lists) if (ids && !(await this.directory.isIn(user, ids, freshness))) return false;
    return true;
  }
}
