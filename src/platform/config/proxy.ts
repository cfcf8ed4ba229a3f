import { type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { KedgeError } from '../../base/errors.js';

/** The way to Slack or a forge under `HTTPS_PROXY` and `NO_PROXY`. Undefined means directly. */
export function proxyOf(env: NodeJS.ProcessEnv): Dispatcher | undefined {
  const given = env.HTTPS_PROXY || env.https_proxy;
  if (!given) return undefined;
  const url = given.includes('://') ? given : `http://${given}`;
  // The value is not repeated, since it may hold a password.
  if (!/^https?:/i.test(url) || !URL.canParse(url))
    throw new KedgeError('usage', 'HTTPS_PROXY is not the URL of an HTTP proxy.', {
      hint: 'Write http://[user:password@]host:port, or https:// for TLS to the proxy.',
    });
  return new EnvHttpProxyAgent({ httpProxy: url, httpsProxy: url, noProxy: env.NO_PROXY || env.no_proxy || '' });
}
