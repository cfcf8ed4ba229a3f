import type { webApi } from '@slack/bolt';
import { KedgeError } from '../../base/errors.js';
import { ExpiringCache } from '../../base/expiring-cache.js';
import type { Person } from '../../model/run/run.js';
import { isGroup } from './ids.js';
import { describeFailure, slackRefusal } from './refusals.js';

/** Reading may rest on an answer that is a minute old. Asking for a fix and approving one never do. */
export type Freshness = 'now' | 'recent';
const MAX_AGE_MS: Record<Freshness, number> = { now: -1, recent: 60_000 };

/** Who people are, according to Slack. */
export class Directory {
  private readonly identity = new ExpiringCache<webApi.AuthTestResponse>();
  private readonly users = new ExpiringCache<webApi.UsersInfoResponse>();
  private readonly groups = new ExpiringCache<webApi.UsergroupsUsersListResponse>();

  constructor(private readonly client: webApi.WebClient) {}

  /** The bot itself. */
  self(): Promise<webApi.AuthTestResponse> {
    return this.identity.get('', Infinity, () => this.client.auth.test());
  }

  /** Refuses anyone but an active, full, human member of this workspace. `team` is the one that a payload names. */
  async person(id: string, team?: string, freshness: Freshness = 'now'): Promise<Person> {
    const refuse = (who: string): KedgeError =>
      new KedgeError('forbidden', `Kedge takes no requests from ${who}.`, {
        hint: 'Ask a full member of this workspace.',
      });
    const [self, { user }] = await Promise.all([
      this.self(),
      this.users.get(id, MAX_AGE_MS[freshness], () => this.client.users.info({ user: id })),
    ]).catch((error: unknown) => {
      throw /^user_not_(found|visible)$/.test(slackRefusal(error) ?? '')
        ? refuse('other workspaces')
        : unchecked('who you are', error);
    });
    // In an Enterprise Grid, a member's home workspace may be another of the organisation's.
    const inGrid = user?.enterprise_user?.teams?.includes(self.team_id ?? '');
    if (
      !user ||
      user.is_stranger ||
      (!inGrid && [user.team_id, team].some((each) => each !== undefined && each !== self.team_id))
    )
      throw refuse('other workspaces');
    if (user.deleted) throw refuse('deactivated accounts');
    if (user.is_bot || user.is_app_user || id === 'USLACKBOT') throw refuse('bots');
    if (user.is_restricted || user.is_ultra_restricted) throw refuse('guests');
    return { id, name: user.name ?? id };
  }

  /** Whether `ids`, which are users and user groups, include this user. */
  async isIn(user: string, ids: readonly string[], freshness: Freshness = 'now'): Promise<boolean> {
    if (ids.includes(user)) return true;
    let problem: KedgeError | undefined;
    for (const usergroup of ids.filter(isGroup)) {
      try {
        const { users } = await this.groups.get(usergroup, MAX_AGE_MS[freshness], () =>
          this.client.usergroups.users.list({ usergroup }),
        );
        if (users?.includes(user)) return true;
      } catch (error) {
        // A group that may answer later counts for more than one that never will.
        if (!problem || slackRefusal(problem)) problem = unchecked(`who is in user group ${usergroup}`, error);
      }
    }
    if (problem) throw problem;
    return false;
  }
}

function unchecked(what: string, error: unknown): KedgeError {
  return new KedgeError(
    'unreachable',
    `Kedge could not check ${what} (${describeFailure(error)}), so the answer is no.`,
    {
      hint: 'Try again. If it stays so, run kedge doctor.',
      cause: error,
    },
  );
}
