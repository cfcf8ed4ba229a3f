import { type TextSpan, spansMatching } from './spans.js';

const PRIVATE_KEY =
  /(?<secret>-----BEGIN [A-Z\d ]{0,40}(?:PRIVATE KEY|Static key)[A-Z\d ]{0,40}-----[\s\S]*?(?:-----END [A-Z\d ]{0,40}(?:PRIVATE KEY|Static key)[A-Z\d ]{0,40}-----|$))/dgi;
const ENCODED_PEM = /(?<secret>LS0tLS1CRUdJTi[\w+/=]{20,})/dg;

/** How issuers start their tokens. No length is asked for, since issuers change it and messages cut tokens short. */
const PREFIXES = [
  ...['gh[pousr]_', 'github_pat_', 'gl(?:pat|rt|dt|ptt|cbt|oas|agent)-', 'ATATT', 'ATBB', 'dckr_(?:pat|oat)_'],
  ...['npm_', 'pypi-AgE', 'rubygems_', 'AKCp', 'sq[apu]_', 'pul-', 'dop_v1_', 'vc[piark]_', 'dapi', 'tskey-'],
  ...['xox[a-z][-.]', 'xapp-', 'lin_api_', 'ntn_', 'figd_', 'PMAK-', 'SG\\.', 'xkeysib-', 'shp(?:at|ca|pa|ss)_'],
  ...['[sr]k_(?:live|test)_', 'whsec_', 'sq0(?:atp|csp)-', 'sk-', 'gsk_', 'hf_', 'AIza', 'ya29\\.', 'GOCSPX-'],
  ...[
    'hv[sbr]\\.',
    'ops_ey',
    'dp\\.(?:pt|st|sa)\\.',
    'AGE-SECRET-KEY-',
    'gl(?:c|sa)_',
    'NRAK-',
    'sntry[su]_',
    'dt0c01\\.',
  ],
];
const PREFIXED = new RegExp(String.raw`(?<![\w-])(?<secret>(?:${PREFIXES.join('|')})(?<rest>[\w.+=-]{8,}))`, 'dg');
const SHAPED =
  /(?<![\w-])(?<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w.-]*|(?:AKIA|ASIA)[A-Z\d]{16}\b|\d{8,10}:AA[\w-]{30,}|(?:\$(?:2[abxy]?|apr1|[156y]|argon2\w{1,2}|pbkdf2[\w-]{0,10}|scrypt)\$|SCRAM-SHA-\d{1,3}\$|\{S?SHA\d{0,3}\})[\w./+=$,:-]{8,})/dg;
const SCHEME = /\b(?:Bearer|Basic) (?<secret>[\w.~+/=-]{8,})/dg;

/** Credentials that their own shape gives away: private keys, issuers' tokens, JWTs and hashes of passwords. */
export function findTokens(text: string): TextSpan[] {
  // A name such as `npm_config_registry` has only words.
  const isDrawn = (part: string): boolean =>
    /[a-z][A-Z]|[A-Z]{2}[a-z]|\d[A-Za-z]+\d|[A-Z]\d|[A-Z][a-z]\d|[a-z\d]{24}/.test(part);
  return [
    ...spansMatching(PRIVATE_KEY, text),
    ...spansMatching(ENCODED_PEM, text, ({ secret }) => Buffer.from(secret!, 'base64').includes('PRIVATE KEY')),
    ...spansMatching(PREFIXED, text, ({ rest }) => isDrawn(rest!.slice(0, 200))),
    ...spansMatching(SHAPED, text),
    ...spansMatching(SCHEME, text, ({ secret }) => /[\d=]|[a-z][A-Z].*[a-z][A-Z]/.test(secret!.slice(0, 200))),
  ];
}
