import { attempt, KedgeError, suggest } from '../../base/errors.js';
import { clustersIn, parseScope } from '../../model/finding/report-scope.js';
import { paragraph } from '../../model/view/view.js';
import { assertMayRead } from '../../platform/kube/access.js';
import type { Cluster } from '../../platform/kube/cluster.js';
import type { Messenger } from '../../platform/slack-api/messenger.js';
import { isOutsideChannel, slackRefusal } from '../../platform/slack-api/refusals.js';
import type { Policy } from '../access/policy.js';
import { assertMayAddReport, assertMayReport } from '../access/report-access.js';
import { assertAllowedFrequency } from './frequency.js';
import { namespaceWarnings } from './namespace-warnings.js';
import type { Schedule } from './schedule.js';

/** What came of `admitReport`, as it crosses the queue to a terminal. */
export interface Admission {
  problem?: Pick<KedgeError, 'code' | 'message' | 'hint'>;
  warnings?: string[];
}

export interface AdmissionParts {
  policy: Policy;
  messenger: Pick<Messenger, 'post'>;
}

export function noSuchCluster(scope: string, clusters: readonly string[]): KedgeError {
  const { cluster } = parseScope(scope);
  return new KedgeError('not-found', `There is no cluster named ${cluster}.`, { hint: suggest(cluster, clusters) });
}

/**
 * Checks a report that is not stored yet, and tells its channel: that shows whether Kedge can post there. It gives
 * the warnings for its author.
 */
export async function admitReport({ policy, messenger }: AdmissionParts, schedule: Schedule): Promise<string[]> {
  const { name: report, scope, channel, author } = schedule;
  const { namespace } = parseScope(scope);
  const clusters = clustersIn(scope, policy.clusterNames);
  if (clusters.length === 0) throw noSuchCluster(scope, policy.clusterNames);
  const opened: Cluster[] = [];
  for (const name of clusters) {
    await assertMayReport(policy, schedule, name);
    await assertMayAddReport(policy, schedule, name);
    const cluster = await attempt(policy.limitedFleet().member(name).open());
    if (cluster instanceof KedgeError) continue;
    if (!namespace.includes('*')) assertMayRead(cluster.access, namespace);
    opened.push(cluster);
  }
  assertAllowedFrequency(policy, schedule);
  const notice = paragraph(
    `${author?.name} is adding the report `,
    { strong: report },
    ' on ',
    { code: scope },
    ' to this channel.',
  );
  await messenger.post({ channel }, [notice]).catch((error: unknown) => {
    if (!slackRefusal(error)) throw error;
    if (!isOutsideChannel(error))
      throw new KedgeError(
        'refused',
        `Slack does not let Kedge post in channel ${channel} (${slackRefusal(error)}), so the report was not added.`,
        { hint: 'Choose another channel, or have an admin let Kedge post there.' },
      );
    const archived = slackRefusal(error) === 'is_archived';
    throw new KedgeError(
      'refused',
      `${archived ? `Channel ${channel} is archived` : `Kedge is not in channel ${channel}`}, so the report was not added.`,
      { hint: archived ? 'Choose another channel.' : 'Invite Kedge to that channel, then add the report again.' },
    );
  });
  return namespaceWarnings(namespace, clusters, opened);
}
