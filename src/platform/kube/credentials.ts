import { readFile } from 'node:fs/promises';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { KedgeError, messageOf } from '../../base/errors.js';
import { runPlugin } from './exec-plugin.js';
import { impersonationHeaders } from './impersonation.js';
import type { KubeContext } from './kubeconfig.js';

export interface Credential {
  tls: Pick<RequestOptions, 'ca' | 'allowPartialTrustChain' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;
  headers: OutgoingHttpHeaders;
  validUntil: number;
}

/** Files rotate and plugins may give no expiry, so nothing is trusted for longer. */
const REREAD_MS = 60_000;
const PLUGIN_REUSE_MS = 600_000;
const EXPIRY_MARGIN_MS = 10_000;

/** One context's credentials. However many requests wait, they are fetched once at a time. */
export class Credentials {
  private current: Credential | undefined;
  private loading: Promise<Credential> | undefined;

  constructor(
    private readonly context: KubeContext,
    private readonly deadlineMs: number,
  ) {}

  async get(): Promise<Credential> {
    if (this.current && this.current.validUntil > Date.now()) return this.current;
    this.loading ??= this.load().finally(() => (this.loading = undefined));
    return (this.current = await this.loading);
  }

  /** The server turned this credential down. */
  discard(credential: Credential): void {
    if (this.current === credential) this.current = undefined;
  }

  private async load(): Promise<Credential> {
    try {
      const stored = await readStored(this.context);
      const { exec, authProvider } = this.context.user;
      // As with kubectl, a stored token or certificate outranks a plugin.
      if (stored.headers.authorization || stored.tls.cert) return stored;
      if (exec) return await askPlugin(this.context, stored, this.deadlineMs);
      return authProvider ? await askAuthProvider(this.context, stored, this.deadlineMs) : stored;
    } catch (cause) {
      const problem = `Cannot get credentials for context "${this.context.name}": ${messageOf(cause).replace(/\.$/, '')}.`;
      throw new KedgeError('forbidden', problem, { hint: 'Check that kubectl works with this context.' });
    }
  }
}

async function readStored({ cluster, user, tokenFile, impersonation }: KubeContext): Promise<Credential> {
  const read = async (data?: string, file?: string): Promise<string | undefined> =>
    data ? Buffer.from(data, 'base64').toString() : file ? readFile(file, 'utf8') : undefined;
  const token = (await read(undefined, tokenFile))?.trim() || user.token;
  const basic = user.username && Buffer.from(`${user.username}:${user.password}`).toString('base64');
  return {
    tls: {
      ca: await read(cluster.caData, cluster.caFile),
      // As with kubectl, each certificate in the file is trusted, whether or not it is a root.
      allowPartialTrustChain: true,
      cert: await read(user.certData, user.certFile),
      key: await read(user.keyData, user.keyFile),
      rejectUnauthorized: !cluster.skipTLSVerify,
      ...(cluster.tlsServerName && { servername: cluster.tlsServerName }),
    },
    headers: {
      ...((token || basic) && { authorization: token ? `Bearer ${token}` : `Basic ${basic}` }),
      ...(impersonation && impersonationHeaders(impersonation)),
    },
    validUntil: Date.now() + REREAD_MS,
  };
}

async function askPlugin(context: KubeContext, stored: Credential, deadlineMs: number): Promise<Credential> {
  const { token, cert, key, expiresAt } = await runPlugin(context, stored.tls.ca as string | undefined, deadlineMs);
  const leftMs = expiresAt - Date.now();
  // A plugin hands out its cached token to the very end, and must not be run for each request meanwhile.
  const reuseMs = Number.isNaN(leftMs) ? PLUGIN_REUSE_MS : Math.max(leftMs - EXPIRY_MARGIN_MS, leftMs / 2);
  return {
    tls: { ...stored.tls, ...(cert && { cert, key }) },
    headers: { ...stored.headers, ...(token && { authorization: `Bearer ${token}` }) },
    validUntil: Date.now() + reuseMs,
  };
}

/** OIDC and the older cloud providers. */
async function askAuthProvider(
  { cluster, user }: KubeContext,
  stored: Credential,
  deadlineMs: number,
): Promise<Credential> {
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  config.loadFromClusterAndUser(cluster, user);
  const options: RequestOptions = {};
  const late = await Promise.race([config.applyToHTTPSOptions(options), sleep(deadlineMs, true, { ref: false })]);
  if (late) throw new Error(`its auth provider gave no answer within ${deadlineMs / 1000} s`);
  return { ...stored, headers: { ...stored.headers, ...(options.headers as OutgoingHttpHeaders) } };
}
