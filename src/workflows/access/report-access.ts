import { attempt } from '../../base/errors.js';
import { clustersIn } from '../../model/finding/report-scope.js';
import type { Person, TargetName } from '../../model/run/run.js';
import type { Policy } from './policy.js';
import { askOneOf, Denial, denial } from './rules.js';

/** As much of a report as decides who may see and change it. */
export interface GuardedReport {
  name: string;
  scope: string;
  channel: string;
  author?: Person;
}

/** Refuses unless both the report's channel and its author may read the cluster now. */
export async function assertMayReport(policy: Policy, report: GuardedReport, cluster: string): Promise<void> {
  const { author, channel } = report;
  const check = async (who: string, user?: string): Promise<void> => {
    const problem = await attempt(
      (async () => {
        if (user) await policy.directory.person(user);
        (await policy.readableFleet(channel, user)).member(cluster);
      })(),
    );
    if (!problem) return;
    if (problem.code !== 'forbidden') throw problem;
    throw denial(
      `${who} may not read ${cluster}.`,
      "A report's author and channel both need read access in Kedge's config.",
    );
  };
  await check("The report's channel");
  if (author && !isFromTerminal(author)) await check(`The report's author, ${author.name},`, author.id);
}

/** `reporters` holds only in Slack. In a terminal, the password of Redis decides. */
export async function assertMayAddReport(policy: Policy, { author }: GuardedReport, cluster: string): Promise<void> {
  const { reporters } = policy.environmentOf(cluster);
  if (!reporters || !author || isFromTerminal(author) || (await policy.directory.isIn(author.id, reporters))) return;
  throw denial(
    `You may not add reports on ${cluster}.`,
    reporters.length > 0 ? askOneOf(reporters, ' to add it') : "Ask an admin to add the report to Kedge's config.",
  );
}

function isFromTerminal({ id }: Person): boolean {
  return id.startsWith('terminal:');
}

/** Removing another's report silences it, so it takes the rights that a snooze does, wherever anyone has those. */
export async function assertMayRemoveReport(
  policy: Policy,
  user: string,
  { name, scope, author }: GuardedReport,
): Promise<void> {
  if (author?.id === user) return;
  for (const cluster of clustersIn(scope, policy.clusterNames)) {
    const { approvers, requesters = [] } = policy.environmentOf(cluster);
    const people = [...approvers, ...requesters];
    if (people.length > 0 && !(await policy.directory.isIn(user, people)))
      throw denial(
        `You may not remove report ${name}.`,
        askOneOf([...(author && !isFromTerminal(author) ? [author.id] : []), ...people], ' to remove it'),
      );
  }
}

export async function assertMaySnooze(policy: Policy, user: string, target: TargetName): Promise<void> {
  await policy.directory.person(user);
  const problem = await attempt(policy.assertMayRequest(user, target, undefined));
  if (problem?.code === 'forbidden') {
    throw denial(
      `Only those who may ask for fixes on ${target.cluster} can set or lift a snooze there.`,
      problem instanceof Denial ? problem.instead : problem.message,
    );
  }
  if (problem) throw problem;
}
