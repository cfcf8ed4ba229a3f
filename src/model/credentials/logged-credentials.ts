import { type TextSpan, spansMatching } from './spans.js';

/** `token "x"` and `password is x1y2z3`. An ordinary word after "password" is part of a sentence. */
const SPOKEN =
  /(?:pass(?:word|wd|phrase)|token|api[ _-]?key|identified by)(?: is| was)? (?<secret>"[^"\n]{1,2000}"|'[^'\n]{1,2000}'|(?=[^\s\d]{0,80}\d)[^\s,;]{6,})/dgi;
const TIGHT = /pass(?:word|wd|phrase):(?<secret>[^\s,;]+)/dgi;
/** A line of a key or certificate whose first line is out of sight, and the shorter one that ends it. */
const ENCODED_LINES = /(?<secret>^[A-Za-z\d+/]{60,}={0,2}$(?:\n[A-Za-z\d+/]+={0,2}$)*)/dgm;

/** What a log adds to `findCredentials`, at the price of sometimes hiding what is harmless. */
export function findLoggedCredentials(text: string): TextSpan[] {
  return [SPOKEN, TIGHT, ENCODED_LINES].flatMap((pattern) => spansMatching(pattern, text));
}
