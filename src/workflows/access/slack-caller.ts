import { attempt, KedgeError } from '../../base/errors.js';
import { clustersIn } from '../../model/finding/report-scope.js';
import type { Person } from '../../model/run/run.js';
import type { Fleet } from '../../platform/clusters/fleet.js';
import { membersIn, type Where } from '../../platform/clusters/where.js';
import { allowsNamespace } from '../../platform/kube/access.js';
import type { Caller, Visibility } from './caller.js';
import type { Policy } from './policy.js';
import { assertMayRemoveReport, assertMaySnooze } from './report-access.js';

/** One person in one channel. `fleet` is what they may read there. */
export function slackCaller(policy: Policy, person: Person, channel: string, fleet: () => Promise<Fleet>): Caller {
  const readable = async (): Promise<string[]> => (await fleet()).names;
  return {
    person,
    entryPoint: 'slack',
    visibility: async (where) => visibilityIn(await fleet(), where),
    visibleClusters: readable,
    async visibleReports(reports) {
      const names = await attempt(readable());
      const mayRead = (name: string): boolean => Array.isArray(names) && names.includes(name);
      return reports.filter(
        (report) => report.channel === channel || clustersIn(report.scope, policy.clusterNames).every(mayRead),
      );
    },
    journalLocation: (target) => target,
    assertMayRemoveReport: (report) => assertMayRemoveReport(policy, person.id, report),
    assertMaySnooze: (target) => assertMaySnooze(policy, person.id, target),
  };
}

/** What lies in `where`, and within the clusters and namespaces of `fleet`. */
export async function visibilityIn(fleet: Fleet, where: Where): Promise<Visibility> {
  const opened = await Promise.all(membersIn(fleet, where.cluster).map((member) => attempt(member.open())));
  return ({ cluster: name, namespace }) =>
    namespace === (where.namespace ?? namespace) &&
    opened.some(
      (cluster) =>
        !(cluster instanceof KedgeError) &&
        cluster.name === name &&
        // A report's audit entry has a pattern for a namespace.
        (namespace.includes('*') || allowsNamespace(cluster.access, namespace)),
    );
}
