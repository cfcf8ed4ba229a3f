import type { z } from 'zod';
import type { ForgeApi, NumberedPullRequest } from './forge-api.js';
import type { ForgeClient } from './forge-client.js';

/** GitHub and Gitea take the same two calls, and differ only in the answer that `pull` reads. */
export function pullWrites<Pull>(
  client: ForgeClient,
  repo: string,
  pull: z.ZodType<Pull>,
  numbered: (pull: Pull) => NumberedPullRequest,
): Pick<ForgeApi, 'createPullRequest' | 'closePullRequest'> {
  return {
    async createPullRequest({ base, branch, title, body: text }) {
      const body = { head: branch, base: base.branch, title, body: text };
      return numbered(
        await client.call({ doing: 'open a pull request', method: 'POST', url: `${repo}/pulls`, body }, pull),
      );
    },
    closePullRequest: (number) =>
      client.send({
        doing: 'close a pull request',
        method: 'PATCH',
        url: `${repo}/pulls/${number}`,
        body: { state: 'closed' },
      }),
  };
}
