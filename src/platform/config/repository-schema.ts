import { z } from 'zod';
import { parsePath } from '../../model/manifest/field-path.js';
import { parsedBy } from './yaml-file.js';

export const releasePattern = z
  .string()
  .regex(/^[^/]+(\/[^/]+){0,2}$/, 'must be [[cluster/]namespace/]name')
  .describe('`[[cluster/]namespace/]name`; `*` is a wildcard.');

/** No complaint repeats the text, since it may hold a token. */
function checkUrl(text: string): void {
  const example = 'such as https://github.com/acme/deploy';
  if (/^(ssh:|git\+ssh:|[\w.-]+@[\w.-]+:)/i.test(text))
    throw new Error(`is an SSH address, but Kedge uses the forge's API: give the web address, ${example}`);
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new Error(`must be the repository's web address, ${example}`);
  const { username, password, search, hash, pathname } = new URL(text);
  if (username || password) throw new Error('must not hold a user or a token: name its variable in tokenEnv');
  if (search || hash) throw new Error("must end with the repository's name, without ? or #");
  if (!/^(\/[\w.~+-]+){2,}\/*$/.test(pathname)) throw new Error(`must name the owner and the repository, ${example}`);
}

function checkFile(text: string): void {
  const parts = withoutLeadingDot(text).split('/');
  if (text.startsWith('/') || parts.includes('..'))
    throw new Error("must lie inside the repository: give its path from the repository's root, without ..");
  if (parts.some((part) => ['', '.', '.git'].includes(part) || /[\\\p{Cc}]/u.test(part)))
    throw new Error('must be the path of a file, such as shop/prod.yaml');
}

const withoutLeadingDot = (file: string): string => file.replace(/^(\.\/)+/, '');

/** What `git check-ref-format` refuses. */
const NOT_A_BRANCH = /^$|^[-/.]|[/.]$|\/[/.]|\.\.|\.lock(\/|$)|@\{|[\s\p{Cc}~^:?*[\\]/u;

/** How the address of a page within a repository goes on, after the repository's own. */
const PAGE_WITHIN = {
  github: /^(\/[^/]+){3}/,
  gitlab: /\/-(\/|$)/,
  gitea: /^(\/[^/]+){2,}\/(src|raw)\/(branch|commit|tag)\//,
};

export const repositorySchema = z
  .strictObject({
    release: releasePattern,
    forge: z.enum(['github', 'gitlab', 'gitea'], 'must be github, gitlab or gitea'),
    url: z
      .string()
      .check(parsedBy(checkUrl))
      .transform((text) => new URL(text).href.replace(/(\.git)?\/*$/, ''))
      .describe("The repository's web address."),
    file: z
      .string()
      .check(parsedBy(checkFile))
      .transform(withoutLeadingDot)
      .describe("The file that holds the release's values, from the repository's root."),
    path: z
      .string()
      .check(parsedBy(parsePath))
      .optional()
      .describe('Where the values stand in the file, such as `spec.values`. Default: at the top.'),
    branch: z
      .string()
      .refine((text) => !NOT_A_BRANCH.test(text), 'must be the name of a branch')
      .optional()
      .describe("What the pull request asks to be merged into. Default: the repository's default branch."),
    // Capitals only: every forge's tokens have small letters, and errors repeat this name.
    tokenEnv: z
      .string()
      .regex(
        /^[A-Z_][A-Z\d_]*$/,
        'must be the name of an environment variable, in capitals, such as GITHUB_TOKEN; never the token itself',
      )
      .describe('The environment variable that holds the token.'),
  })
  .refine(({ forge, url }) => !URL.canParse(url) || !PAGE_WITHIN[forge].test(new URL(url).pathname), {
    path: ['url'],
    message: "must end with the repository's name: the branch and the file have keys of their own",
  });

export type RepositorySettings = z.output<typeof repositorySchema>;
