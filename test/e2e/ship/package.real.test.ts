import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { lab } from '../../support/lab.js';
import { copyCheckout, INSTALL_MS, run, useInstalled } from './installed.js';

// Each of these costs a full install of the development packages.

let checkout;
beforeAll(async () => void (checkout = await copyCheckout()));

it('installs from a git URL', { timeout: INSTALL_MS }, async () => {
  const project = await lab.folder({ 'package.json': '{}' });
  await run(project, 'npm', ['install', `git+file://${checkout}`]);
  await useInstalled(join(project, 'node_modules/.bin/kedge'));
});

/** Follows the Dockerfile with a folder for each stage's /app and this machine's Node for its base image. */
async function buildWithoutDocker() {
  const read = (name) => readFile(join(checkout, name), 'utf8');
  const sent = (await read('.dockerignore')).match(/(?<=^!).+/gm);
  const [stages, image] = [new Map(), { env: {} }];
  for (const [, word, rest] of (await read('Dockerfile')).replaceAll('\\\n', '').matchAll(/^([A-Z]+) (.*)/gm)) {
    const args = rest.split(' ');
    if (word === 'FROM') stages.set(`--from=${args[2]}`, (image.app = await lab.folder({})));
    else if (word === 'RUN') await run(image.app, 'sh', ['-c', rest]);
    else if (word === 'ENV') {
      const expanded = args.map((pair) => pair.replace('/app', image.app).replace('$PATH', process.env.PATH));
      image.env = Object.fromEntries(expanded.map((pair) => pair.split(/=(.*)/)));
    } else if (word === 'COPY' && stages.has(args[0])) {
      await run(image.app, 'cp', ['-al', `${stages.get(args[0])}/.`, args[2]]);
    } else if (word === 'COPY') {
      const [target, sources] = [args.at(-1), args.slice(0, -1)];
      expect(sent).toEqual(expect.arrayContaining(sources));
      await mkdir(dirname(join(image.app, `${target}x`)), { recursive: true });
      await run(checkout, 'cp', ['-r', ...sources, join(image.app, target)]);
    } else if (rest.includes('[')) image[word] = JSON.parse(rest.slice(rest.indexOf('[')));
  }
  return image;
}

it('runs from what the Dockerfile builds, and passes its health check', { timeout: INSTALL_MS }, async () => {
  const { app, env, ENTRYPOINT, CMD, HEALTHCHECK } = await buildWithoutDocker();
  expect(existsSync(join(app, 'node_modules/typescript'))).toBe(false);
  const whileServing = (running) => run(app, HEALTHCHECK[0], HEALTHCHECK.slice(1), running);
  await useInstalled(ENTRYPOINT[0], { env, serve: CMD, whileServing });
});
