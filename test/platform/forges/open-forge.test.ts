import { expect, it } from 'vitest';
import { githubApiUrl } from '../../../src/platform/forges/github.js';
import { openForge } from '../../../src/platform/forges/open-forge.js';

const repository = { forge: 'github', url: 'https://git.example/acme/deploy', tokenEnv: 'GITHUB_TOKEN' };

it.each([
  [undefined, 'GITHUB_TOKEN is not set.'],
  [' \n', 'GITHUB_TOKEN is not set.'],
  ['Bearer abc', 'GITHUB_TOKEN holds a space or another character that no token has.'],
  ['“abc”', 'GITHUB_TOKEN holds a space or another character that no token has.'],
])('names the variable when it holds %j', (token, message) => {
  expect(() => openForge(repository, { GITHUB_TOKEN: token })).toThrow(
    expect.objectContaining({ code: 'usage', message }),
  );
});

it.each([
  ['https://github.com/acme/deploy', 'https://api.github.com/repos/acme/deploy'],
  ['https://www.github.com/acme/deploy', 'https://api.github.com/repos/acme/deploy'],
  ['https://acme.ghe.com/acme/deploy', 'https://api.acme.ghe.com/repos/acme/deploy'],
  ['https://github.com.example:8443/acme/deploy', 'https://github.com.example:8443/api/v3/repos/acme/deploy'],
])('finds the API of %s', (url, api) => {
  expect(githubApiUrl(url)).toBe(api);
});
