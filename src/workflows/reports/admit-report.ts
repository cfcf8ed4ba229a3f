import type { Bot } from '../../app/server/wiring.js';
import { attempt, KedgeError, suggest } from '../../base/errors.js';
import { clustersIn, parseScope } from '../../model/finding/report-scope.js';
import { paragraph } from '../../model/view/view.js';
import { assertMayRead } from '../../platform/kube/access.js';
import { isOutsideChannel, slackRefusal } from '../../platform/slack-api/api.js';
import type { Schedule } from './schedule.js';

/** What came of `admitReport`, as it crosses the queue to a terminal. */
export interface Admission {
  problem?: Pick<KedgeError, 'code' | 'message' | 'hint'>;
}

export function clusterNames({ policy }: Bot): string[] {
  return policy.limitedFleet().members.map(({ name }) => name);
}

export function noSuchCluster(scope: string, clusters: readonly string[]): KedgeError {
  const { cluster } = parseScope(scope);
  return new KedgeError('not-found', `There is no cluster named ${cluster}.`, { hint: suggest(cluster, clusters) });
}

/** Refuses unless both the report's channel and its author may read the cluster now. */
export async function assertMayReport({ policy, directory }: Bot, schedule: Schedule, cluster: string): Promise<void> {
  const { author, channel } = schedule;
  const check = async (who: string, user?: string): Promise<void> => {
    const problem = await attempt(
      (async () => {
        if (user) await directory.person(user);
        (await policy.readableFleet(channel, user)).member(cluster);
      })(),
    );
    if (!problem) return;
    if (problem.code !== 'forbidden') throw problem;
    throw new KedgeError('forbidden', `${who} may not read ${cluster}.`, {
      hint: "A report's author and channel both need read access in Kedge's config.",
    });
  };
  await check("The report's channel");
  if (author && !author.id.startsWith('terminal:')) await check(`The report's author, ${author.name},`, author.id);
}

/** Checks a report that is not stored yet, and tells its channel: that shows whether Kedge can post there. */
export async function admitReport(bot: Bot, schedule: Schedule): Promise<void> {
  const { name: report, scope, channel, author } = schedule;
  const { namespace } = parseScope(scope);
  const clusters = clustersIn(scope, clusterNames(bot));
  if (clusters.length === 0) throw noSuchCluster(scope, clusterNames(bot));
  for (const name of clusters) {
    await assertMayReport(bot, schedule, name);
    const cluster = await attempt(bot.policy.limitedFleet().member(name).open());
    if (!(cluster instanceof KedgeError) && !namespace.includes('*')) assertMayRead(cluster.access, namespace);
  }
  const notice = paragraph(
    `${author?.name} is adding the report `,
    { strong: report },
    ' on ',
    { code: scope },
    ' to this channel.',
  );
  await bot.messenger.post({ channel }, [notice]).catch((error: unknown) => {
    if (!isOutsideChannel(error)) throw error;
    const archived = slackRefusal(error) === 'is_archived';
    throw new KedgeError(
      'refused',
      `${archived ? `Channel ${channel} is archived` : `Kedge is not in channel ${channel}`}, so the report was not added.`,
      { hint: archived ? 'Choose another channel.' : 'Invite Kedge to that channel, then add the report again.' },
    );
  });
}
