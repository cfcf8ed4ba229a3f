import { type Budget, TemplateError } from './budget.js';

export interface Token {
  text: string;
  /** No space comes before it, so a field belongs to the term on its left. */
  isAttached: boolean;
}

const TOKEN = /(\s*)("(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)+'|:=|[=|(),]|[-+]?\d[\w.]*|[$.]?\w+|[$.])/y;
const CLOSE = /(\s+-)?\}\}|\s+\}\}/y;
const COMMENT = /\s?\/\*[^]*?\*\//y;

/** A template as its texts, and the tokens of the actions between them. Comments are dropped, and `-` is applied. */
export function splitActions(source: string, budget: Budget): (string | Token[])[] {
  const pieces: (string | Token[])[] = [];
  let at = 0;
  let trimsNext = false;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    budget.spend(0.5);
    pattern.lastIndex = at;
    const match = pattern.exec(source);
    if (match) at = pattern.lastIndex;
    return match;
  };
  for (;;) {
    const open = source.indexOf('{{', at);
    const trims = open >= 0 && /^-\s/.test(source.slice(open + 2, open + 4));
    let text = source.slice(at, open < 0 ? undefined : open);
    if (trimsNext) text = text.trimStart();
    if (trims) text = text.trimEnd();
    if (text) pieces.push(text);
    if (open < 0) return pieces;

    at = open + (trims ? 3 : 2);
    take(COMMENT);
    const tokens: Token[] = [];
    let close: RegExpExecArray | null;
    while (!(close = take(CLOSE))) {
      const match = take(TOKEN);
      if (!match) throw new TemplateError('an action is not closed');
      tokens.push({ text: match[2]!, isAttached: match[1] === '' });
    }
    trimsNext = close[1] !== undefined;
    if (tokens.length > 0) pieces.push(tokens);
  }
}
