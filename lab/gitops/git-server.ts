import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { writeFiles } from '../files.js';
import { runProgram } from '../processes.js';

/** Plain data, so it can cross to test workers. */
export interface GitServerAddress {
  url: string;
  folder: string;
}

/** Serves the Git repositories of a folder over HTTP, and under `/charts/` its plain files, as a Helm repository. */
export async function startGitServer(folder: string): Promise<GitServerAddress & { stop(): Promise<void> }> {
  await mkdir(folder, { recursive: true });
  const server = createServer((request, response) => {
    answer(folder, request, response).catch(() => response.writeHead(404).end());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    folder,
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}

async function answer(folder: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { pathname, search } = new URL(request.url!, 'http://127.0.0.1');
  if (pathname.startsWith('/charts/')) return void response.end(await readFile(join(folder, pathname)));
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: folder,
    GIT_HTTP_EXPORT_ALL: '1',
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  request.pipe(backend.stdin.on('error', () => {}));
  const output = await buffer(backend.stdout);
  const end = output.indexOf('\r\n\r\n');
  const lines = output.subarray(0, end).toString().split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ') as [string, string]));
  response.writeHead(parseInt(Status), headers).end(output.subarray(end + 4));
}

export class GitRepository {
  readonly url: string;
  private readonly folder: string;

  constructor(server: GitServerAddress, name: string) {
    this.url = `${server.url}/${name}`;
    this.folder = join(server.folder, name);
  }

  /** Commits these files to `main`, and gives the commit. Null deletes a file. */
  async commit(files: Record<string, string | null>, tag?: string): Promise<string> {
    await mkdir(this.folder, { recursive: true });
    await this.git('init', '--initial-branch=main');
    for (const [name, text] of Object.entries(files))
      await (text === null ? rm(join(this.folder, name)) : writeFiles(this.folder, { [name]: text }));
    await this.git('add', '--all');
    await this.git('-c', 'user.name=lab', '-c', 'user.email=lab@example.com', 'commit', '--message=Change');
    if (tag) await this.git('tag', tag);
    return (await this.git('rev-parse', 'HEAD')).trim();
  }

  private async git(...args: string[]): Promise<string> {
    const env = { GIT_CONFIG_GLOBAL: '/dev/null' };
    const { code, stdout, stderr } = await runProgram('git', args, { cwd: this.folder, env });
    if (code !== 0) throw new Error(`git ${args.join(' ')} exited with ${code}:\n${stderr}`);
    return stdout;
  }
}
