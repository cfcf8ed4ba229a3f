import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { truncate } from '../../base/words.js';
import { child, type Json, listAt, textAt } from '../../model/manifest/json.js';
import type { KubeContext } from './kubeconfig.js';

export interface PluginAnswer {
  token: string | undefined;
  cert: string | undefined;
  key: string | undefined;
  /** NaN when the plugin names no expiry. */
  expiresAt: number;
}

/** Runs the context's login plugin, never interactively. No error quotes its arguments or output: they hold secrets. */
export async function runPlugin(
  context: KubeContext,
  ca: string | undefined,
  deadlineMs: number,
): Promise<PluginAnswer> {
  const exec = context.user.exec as Json;
  const command = textAt(exec, 'command') ?? '';
  const env = {
    ...process.env,
    ...Object.fromEntries(listAt(exec, 'env').map((variable) => [textAt(variable, 'name'), textAt(variable, 'value')])),
    KUBERNETES_EXEC_INFO: JSON.stringify(execInfo(context, ca)),
  } as NodeJS.ProcessEnv;
  const options = { env, timeout: deadlineMs, killSignal: 'SIGKILL' } as const;
  const running = promisify(execFile)(command, listAt(exec, 'args').map(String), options);
  // A plugin that prompts must fail now, not wait out the deadline.
  running.child.stdin?.end();
  const { stdout } = await running.catch((error: { killed?: boolean; code?: string | number; stderr?: string }) => {
    const said = truncate(error.stderr?.trim() ?? '', 300);
    if (error.killed) throw new Error(`${command} gave no answer within ${deadlineMs / 1000} s${said && `: ${said}`}`);
    if (error.code !== 'ENOENT') throw new Error(`${command} failed: ${said || error.code}`);
    const advice = textAt(exec, 'installHint')?.trim();
    throw new Error(`${command} is not installed${advice ? `. ${advice}` : ''}`);
  });
  const printed = parse(stdout);
  const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp'].map(
    (field) => textAt(printed, 'status', field),
  );
  if (!token && !(cert && key)) throw new Error(`${command} printed no ExecCredential with a token or a certificate`);
  return { token, cert, key, expiresAt: Date.parse(expiry ?? '') };
}

function execInfo({ cluster, user, pluginConfig }: KubeContext, ca: string | undefined): object {
  const exec = user.exec as Json;
  const described = {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster.proxyUrl,
    config: pluginConfig,
  };
  return {
    apiVersion: textAt(exec, 'apiVersion'),
    kind: 'ExecCredential',
    spec: { interactive: false, cluster: child(exec, 'provideClusterInfo') === true ? described : undefined },
  };
}

function parse(stdout: string): Json {
  try {
    return JSON.parse(stdout) as Json;
  } catch {
    return null;
  }
}
