import { hideCredentials } from './credentials.js';

/** Tokens that their issuers made recognisable: JWTs, AWS, GitHub, GitLab, Slack, Stripe, Google, Vault and the like. */
const TOKEN =
  /\b(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?:AKIA|ASIA)[A-Z\d]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|[sr]k_(?:live|test)_|sk-|AIza|hv[sb]\.|npm_)[\w-]{16,})/g;
const SCHEME = /\b((?:Bearer|Basic) )(?=[\w.~+/=-]*[\d=])[\w.~+/=-]{8,}/g;
/** `password "x"`, `token is x1y2z3` and `password:x`. An ordinary word after "password" is part of a sentence. */
const SPOKEN =
  /((?:pass(?:word|wd|phrase)|token|api[ _-]?key|identified by)(?: is| was)? )(?:"[^"\n]+"|'[^'\n]+'|(?=[^\s\d]{0,80}\d)[^\s,;]{6,})|(pass(?:word|wd|phrase):)[^\s,;]+/gi;
/** The rest of a key or certificate whose first line is out of sight. */
const ENCODED_LINE = /^[A-Za-z\d+/]{60,}={0,2}$(?:\n[A-Za-z\d+/]+={0,2}$)*/gm;

/** Hides more than `hideCredentials`, at the price of sometimes hiding what is harmless. */
export function hideLoggedCredentials(text: string, mask: string): string {
  return hideCredentials(text, mask)
    .replace(TOKEN, mask)
    .replace(SCHEME, `$1${mask}`)
    .replace(SPOKEN, `$1$2${mask}`)
    .replace(ENCODED_LINE, mask);
}
