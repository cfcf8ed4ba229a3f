import { existsSync, readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { diagnoses } from '../../../../src/analysis/explain/diagnoses/index.js';

const folder = new URL('../../../../src/analysis/explain/diagnoses/', import.meta.url);
const names = readdirSync(folder, { recursive: true })
  .filter((file) => file.endsWith('.ts') && !file.endsWith('index.ts'))
  .map((file) => file.replace(/\.ts$/, ''));

it('registers the diagnosis of each file once, and has a table test for it', async () => {
  const found = await Promise.all(
    names.map(async (name) => {
      const exported = Object.values(await import(new URL(`${name}.ts`, folder).href));
      const registrations = diagnoses.filter((diagnosis) => exported.includes(diagnosis)).length;
      return { name, registrations, hasTable: existsSync(new URL(`${name}.test.ts`, import.meta.url)) };
    }),
  );
  expect(found).toEqual(names.map((name) => ({ name, registrations: 1, hasTable: true })));
  expect(diagnoses).toHaveLength(names.length);
});
