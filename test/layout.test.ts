import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { groupBy, unique } from '../src/base/collections.js';

const filesIn = (folder) => readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.ts'));

it('gives each exported name one meaning', () => {
  const exported = filesIn('src').flatMap((file) => {
    const names = readFileSync(join('src', file), 'utf8').match(
      /(?<=^export (async )?(function|const|class|interface|type) )\w+/gm,
    );
    return unique(names ?? []).map((name) => ({ name, file }));
  });
  expect([...groupBy(exported, ({ name }) => name).values()].filter((same) => same.length > 1)).toEqual([]);
});

it('mirrors src in test, but for the tests of the whole product, the lab and the docs', () => {
  const folders = unique(filesIn('test').map(dirname)).filter((folder) => !/^(e2e|lab|docs|support)\b/.test(folder));
  expect(folders.filter((folder) => !existsSync(join('src', folder)))).toEqual([]);
});
