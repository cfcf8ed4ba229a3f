import { KedgeError } from '../../base/errors.js';
import { asSentence, truncate } from '../../base/words.js';
import type { RepositorySettings } from '../config/repository-schema.js';

/** Which repository, and how to be let in. */
export type RepositoryAccess = Pick<RepositorySettings, 'forge' | 'url' | 'tokenEnv'>;

export interface ForgeAnswer {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  /** Undefined if the body is not JSON. */
  json: unknown;
}

/** The forge's own answer did not arrive, so a write may have been made, or may still be. */
export class LostAnswer extends KedgeError {
  constructor(message: string, hint: string) {
    super('unreachable', message, { hint });
  }
}

const FORGES = {
  github: { name: 'GitHub', needs: 'read and write access to Contents and Pull requests' },
  gitlab: { name: 'GitLab', needs: 'the scope api and the role Developer' },
  gitea: { name: 'Gitea', needs: 'the scope write:repository and write access' },
};

/** Words what went wrong with a call. Whatever it quotes of others loses the token, and no error keeps a cause. */
export class ForgeFailures {
  private readonly forge: string;

  constructor(
    private readonly repository: RepositoryAccess,
    private readonly token: string,
  ) {
    this.forge = `${FORGES[repository.forge].name} at ${new URL(repository.url).host}`;
  }

  /** `doing` goes on from "to", as in "open the pull request". */
  refused({ status, headers, json }: ForgeAnswer, doing: string): KedgeError {
    const { forge, url, tokenEnv } = this.repository;
    const reason = this.quote(reasonIn(json));
    const said = asSentence(reason ? `HTTP ${status}: ${reason}` : `HTTP ${status}`);
    const wait = Number(headers['retry-after']);
    const isSpent = headers['x-ratelimit-remaining'] === '0' || wait > 0 || /rate limit/i.test(reason);
    if (status === 429 || (status === 403 && isSpent)) {
      return new KedgeError('unreachable', `${this.forge} says that the token in ${tokenEnv} is over its rate limit.`, {
        hint: wait > 0 ? `Ask again in ${Math.ceil(wait)} seconds.` : 'Ask again later.',
      });
    }
    if (status >= 500) {
      const message = `${this.forge} failed when asked to ${doing}. It answered ${said}`;
      // Gitea answers a bare 500 when a rule forbids a new branch.
      const hint =
        status === 500
          ? "Ask again later. If it keeps failing, check the branch rules, and the forge's own log."
          : 'Ask again when it is back.';
      // These two come from a gateway that gave up on the forge.
      return [502, 504].includes(status)
        ? new LostAnswer(message, hint)
        : new KedgeError('unreachable', message, { hint });
    }
    if (json === undefined) return this.notTheApi(status);
    if (status === 401) {
      return new KedgeError('forbidden', `${this.forge} refused the token in ${tokenEnv}. It answered ${said}`, {
        hint: 'It may have expired or been revoked. Set a new one.',
      });
    }
    if (status === 403) {
      return new KedgeError(
        'forbidden',
        `${this.forge} does not allow the token in ${tokenEnv} to ${doing}. It answered ${said}`,
        { hint: `The token needs ${FORGES[forge].needs}, and no branch rule may stand in its way.` },
      );
    }
    if (status === 404) {
      return new KedgeError('not-found', `${url} was not found when Kedge tried to ${doing}.`, {
        hint: `Check the url in the config. A token without access looks the same: the one in ${tokenEnv} needs ${FORGES[forge].needs}.`,
      });
    }
    return new KedgeError('rejected', `${this.forge} refused to ${doing}. It answered ${said}`, {
      hint: `Check the settings and branch rules of ${url}, and ask again.`,
    });
  }

  notTheApi(status: number): KedgeError {
    const { forge } = this.repository;
    return new LostAnswer(
      `${this.forge} answered HTTP ${status} with something that is not ${FORGES[forge].name}'s API, such as a web page.`,
      'Check forge and url in the config, and whether a sign-in page or a proxy stands in front of the API.',
    );
  }

  redirected(to: URL): KedgeError {
    return new KedgeError(
      'unreachable',
      `${this.forge} redirects to ${this.quote(to.origin + to.pathname)}, and Kedge does not take the token there.`,
      { hint: 'If the repository has moved, put its new address in the config.' },
    );
  }

  timedOut(ms: number): KedgeError {
    return new LostAnswer(
      `${this.forge} did not answer within ${ms / 1000} s.`,
      'Ask again. If it is up, check HTTPS_PROXY and NO_PROXY.',
    );
  }

  disconnected({ code = '', message }: NodeJS.ErrnoException): KedgeError {
    return new LostAnswer(
      asSentence(`Cannot reach ${this.forge}: ${this.quote(message || code)}`),
      /CERT|SIGNATURE/.test(code)
        ? 'If your own CA signed its certificate, name that file in NODE_EXTRA_CA_CERTS.'
        : 'Ask again when it is back. If it is up, check the url in the config, HTTPS_PROXY and NO_PROXY.',
    );
  }

  tooMuch(doing: string, limit: string): KedgeError {
    return new KedgeError('limit', `${this.forge} sent more than the limit of ${limit} when asked to ${doing}.`, {
      hint: 'Make the change by hand.',
    });
  }

  private quote(text: string): string {
    return truncate(
      text
        .replaceAll(this.token, '[token]')
        .replace(/[\s\p{Cc}]+/gu, ' ')
        .trim(),
      300,
    );
  }
}

/** A reason is a text, a list or a map of lists, and GitHub adds details under `errors`. */
function reasonIn(json: unknown): string {
  const { message, errors, error, error_description: described } = Object(json) as Record<string, unknown>;
  const details = Array.isArray(errors) ? errors.map((each) => (Object(each) as Error).message ?? each) : [];
  return [message ?? described ?? error, ...details]
    .flat()
    .filter(Boolean)
    .map((part) => (typeof part === 'string' ? part : JSON.stringify(part)))
    .join(': ');
}
