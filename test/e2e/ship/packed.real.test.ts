import { existsSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { projectRoot } from '../../../lab/tools.js';
import { lab } from '../../support/lab.js';
import { copyCheckout, INSTALL_MS, run, useInstalled } from './installed.js';

let checkout;
beforeAll(async () => void (checkout = await copyCheckout()));

it('installs globally from what npm pack makes', { timeout: INSTALL_MS }, async () => {
  // Borrowing the compiler saves a second install of the development packages.
  await run(checkout, 'ln', ['-s', join(projectRoot, 'node_modules')]);
  await mkdir(join(checkout, 'dist'));
  await writeFile(join(checkout, 'dist/stale.js'), '');
  const prefix = await lab.folder({});
  const tarball = (await run(checkout, 'npm', ['pack', '--silent', '--pack-destination', prefix])).split('\n').at(-1);
  await run(prefix, 'npm', ['install', '--global', '--ignore-scripts', '--prefix', prefix, `./${tarball}`]);
  const installed = join(prefix, 'lib/node_modules/kedge');
  expect(await readdir(installed)).toEqual(expect.arrayContaining(['LICENSE', 'deploy', 'kedge.example.yaml']));
  expect(['src', 'lab', 'dist/stale.js'].filter((path) => existsSync(join(installed, path)))).toEqual([]);
  await useInstalled(join(prefix, 'bin/kedge'));
});
