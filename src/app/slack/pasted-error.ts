import { isCommand } from '../../commands/parse.js';

const FLAG = String.raw`\s+(?:--?|[—–])(?:(?:n|namespace|cluster|o|output)(?:\s+|=)[\w.-]+|A|all-namespaces)(?=\s|$)`;
/** A first word is the release only if what follows it plainly starts something else. */
const RELEASE = String.raw`\s+(?!(?:this|that|it|why|please|error)\s)[a-z\d][a-z\d./-]*(?=[ \t]*\n|\s+(?:[^a-z\d\s]|(?:error|cannot|unable|another|timed out)\b))`;
const AFTER_EXPLAIN = new RegExp(
  String.raw`^[Ee]xplain((?:${FLAG})*(?:${RELEASE})?(?:${FLAG})*)(?:\s+|(?=\x60))([^]+)$`,
);
const LAST_FLAGS = new RegExp(`(?:${FLAG}){1,4}$`);
const QUOTED = /^(```|["'`])([^]*)\1$/;
const SIGNS_OF_ERROR =
  /\w:\s|(?<![\w./=-])(error|fail(ed|s|ure)?|cannot|unable|invalid|forbidden|immutable|timed out|exceeded|in progress|not found|already exists|no deployed)(?![\w/=-])/i;
/** A runbook's name, or a command with a typing error: plain words, and then a reason or an input. */
const LIKE_A_COMMAND = /^[A-Za-z][\w.@-]*(?:\s+[\w./—–-]+){0,8}\s+(?:\w+=|(?:--|[—–])reason\b)/;
/** No command has these outside quotes. */
const PLAINLY_AN_ERROR = /\b(?:Error: |(?:UPGRADE|INSTALLATION) FAILED)/;

/** An error that was pasted by itself or after `explain`, and the words around it that say where to look. */
export function findPastedError(text: string): { error: string; around: string } | undefined {
  const [first = ''] = text.split(/[\s`]/, 1);
  const name = first.toLowerCase();
  const mayBeCommand = isCommand(name) || LIKE_A_COMMAND.test(text);
  const isBare = name !== 'explain' && (!mayBeCommand || PLAINLY_AN_ERROR.test(text.replace(/"[^"]*"|'[^']*'/g, '')));
  const [, before = '', rest] = isBare ? ['', '', text] : (AFTER_EXPLAIN.exec(text) ?? []);
  if (!rest || /^(--?|[—–])[a-z]/i.test(rest)) return undefined;
  const after = LAST_FLAGS.exec(rest.slice(-300))?.[0] ?? '';
  const pasted = rest.slice(0, rest.length - after.length);
  const error = (QUOTED.exec(pasted)?.[2] ?? pasted).trim();
  return /\s/.test(error) && SIGNS_OF_ERROR.test(error) ? { error, around: before + after } : undefined;
}
