import http from 'node:http';
import https from 'node:https';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import type { KubeContext } from './kubeconfig.js';

/** The kept-alive connections to one cluster: direct, or through its `proxy-url`. */
export async function createAgent({ cluster }: KubeContext, deadlineMs: number): Promise<http.Agent> {
  const { server, proxyUrl, tlsServerName } = cluster;
  const options = { keepAlive: true };
  if (!proxyUrl) return server.startsWith('http:') ? new http.Agent(options) : new https.Agent(options);

  // Given an IP address, the proxy libraries would check the certificate against the proxy's own name.
  const name = tlsServerName ?? new URL(server).hostname.replace(/^\[|\]$/g, '');
  const identity = { checkServerIdentity: (_: string, cert: PeerCertificate) => checkServerIdentity(name, cert) };

  if (proxyUrl.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // As with kubectl, the proxy resolves the name: often nobody else can.
    const agent = new SocksProxyAgent(proxyUrl.replace(/^socks5:/, 'socks5h:'), { ...options, timeout: deadlineMs });
    const connect = agent.connect.bind(agent);
    agent.connect = (request, settings) => connect(request, { ...settings, ...identity });
    return agent;
  }
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  const agent = new HttpsProxyAgent(proxyUrl, options);
  const connect = agent.connect.bind(agent);
  agent.connect = (request, settings) => {
    // A request cannot close a tunnel that is still being opened, and the open socket would keep the CLI alive.
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), deadlineMs);
    Object.assign(agent.connectOpts, { signal: giveUp.signal });
    return connect(request, { ...settings, ...identity }).finally(() => clearTimeout(timer));
  };
  return agent;
}
