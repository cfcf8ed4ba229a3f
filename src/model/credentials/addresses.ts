import { type TextSpan, spansMatching } from './spans.js';
import { isPlaceholder, looksRandom } from './value-looks.js';

/** Up to the last `@`, since a password may hold one. A password may hold a `/` too, unless it starts like a port. */
const URL_PASSWORD =
  /:\/\/[^\s/:"']{0,300}:(?<secret>[^\s/"]{1,2000}(?=@)|(?!\d{1,5}[/?,]|\$)[^\s@"'<>]{1,200}(?=@[\w[]))/dg;
const URL_USER = /:\/\/(?<secret>[^\s/:@"']{1,2000})(?::(?<password>[^\s/@]{0,2000}))?@/dg;
const WITHOUT_SCHEME = [
  // Go's MySQL driver, and Oracle.
  /(?<![\w.-])[\w.-]{1,80}:(?!\/\/)(?<secret>\S{1,200}?)@(?:tcp|unix)\(/dg,
  /\bjdbc:oracle:\w{1,10}:\w{1,100}\/(?<secret>\S{1,200})@/dg,
  /(?<![^\s"'=,])(?!mailto:|sips?:)[\w.-]{1,80}:(?<secret>[^\s/:@"']{4,200})@(?!sha\d+:)[\w.-]{1,200}(?::\d|\/)/dg,
];
/** Whoever knows such an address can post to it. */
const WEBHOOK =
  /(?:hooks\.slack\.com\/\w{1,20}\/|discord(?:app)?\.com\/api\/webhooks\/|\/webhookb2\/|office\.com\/webhook\/|api\.telegram\.org\/bot|hooks\.zapier\.com\/hooks\/|hc-ping\.com\/|nosnch\.in\/|pagerduty\.com\/integration\/)(?<secret>[^\s"'<>\\]+)/dg;
const HOOK_PATH = /\/(?:web)?hooks?\/(?<secret>[^\s"'<>\\]{12,})/dg;

/** Credentials in URLs and connection strings. Those in a query, or between semicolons, are settings. */
export function findInAddresses(text: string): TextSpan[] {
  const isLiteral = ({ secret }: Record<string, string>): boolean => !isPlaceholder(secret!);
  const isToken = ({ secret, password }: Record<string, string>): boolean =>
    !isPlaceholder(secret!) &&
    (looksRandom(secret!) || password === 'x-oauth-basic' || (secret!.length >= 20 && !/[%.-]/.test(secret!)));
  return [
    ...(text.includes('@')
      ? [
          ...[URL_PASSWORD, ...WITHOUT_SCHEME].flatMap((pattern) => spansMatching(pattern, text, isLiteral)),
          ...spansMatching(URL_USER, text, isToken),
        ]
      : []),
    ...spansMatching(WEBHOOK, text, isLiteral),
    ...spansMatching(HOOK_PATH, text, ({ secret }) => looksRandom(secret!)),
  ];
}
