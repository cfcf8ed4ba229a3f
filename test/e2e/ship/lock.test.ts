import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { projectRoot } from '../../../lab/tools.js';

it('locks versions without naming where to download them', async () => {
  const { packages } = JSON.parse(await readFile(join(projectRoot, 'package-lock.json'), 'utf8'));
  expect(Object.keys(packages).filter((name) => packages[name].resolved)).toEqual([]);
});
