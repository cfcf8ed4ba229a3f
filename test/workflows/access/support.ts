import { buildConfig } from '../../../lab/builders/observation.js';
import { attempt, KedgeError } from '../../../src/base/errors.js';
import { Fleet } from '../../../src/platform/clusters/fleet.js';
import { Cluster } from '../../../src/platform/kube/cluster.js';
import { Directory } from '../../../src/platform/slack-api/directory.js';
import { Policy } from '../../../src/workflows/access/policy.js';
import { approver, requester, second } from '../../support/runs.js';

/** Cluster prod has these rules, and cluster staging none. `slack` is what Slack's directory would answer. */
export function policyWith(rules = {}, slack = {}) {
  const production = { approvers: [approver.id, second.id], requesters: [requester.id], ...rules };
  const members = Object.entries({ prod: 'production', staging: 'staging' }).map(([name, environment]) => ({
    name,
    environment,
    open: async () => new Cluster(name, undefined),
  }));
  return new Policy(buildConfig({ environments: { production } }), new Fleet(members), directoryOf(slack));
}

/** The real directory, over Slack's answers. */
function directoryOf({ groups = {}, accounts = {}, isDown = false }) {
  const answer = (make) => async (args) => {
    if (isDown) throw new Error('timeout');
    return make(args);
  };
  return new Directory({
    auth: { test: answer(() => ({ team_id: 'T0HOME' })) },
    users: {
      info: answer(({ user }) => ({
        user: { name: user.slice(2).toLowerCase(), team_id: 'T0HOME', ...accounts[user] },
      })),
    },
    usergroups: { users: { list: answer(({ usergroup }) => ({ users: groups[usergroup] })) } },
  });
}

/** "allowed", or the error's code and message. */
export async function verdictOf(check) {
  const result = await attempt((async () => check())());
  return result instanceof KedgeError ? `${result.code}: ${result.message}` : 'allowed';
}
