import { expect, it } from 'vitest';
import { markdownText } from '../../../src/model/view/markdown.js';

it.each([
  ['Upgrade failed at 21:14:03 (revision 2)', 'Upgrade failed at 21:14:03 (revision 2)'],
  ['a | b|c', 'a \\| b\\|c'],
  ['a\\|b', '`a\\`\\|b'],
  ['one\n\n# two', 'one `#` two'],
  ['`code` and ``more', '`` `code` `` and ``` ``more ```'],
  ['<img src=x> &amp;', '`<img` `src=x>` `&amp`;'],
  ['[here](//example.com) ![x](y)', '`[here](//example.com)` `![x](y)`'],
  ['see https://example.com, www.example.com.', 'see `https://example.com`, `www.example.com`.'],
  ['@team fixes #12 :tada:', '`@team` fixes `#12` `:tada`:'],
  ['**bold** _it_ ~~no~~ $x$', '`**bold**` `_it_` `~~no~~` `$x$`'],
  ['closes !7, %v2 and OPS-12 at 90%', 'closes `!7`, `%v2` and `OPS-12` at 90%'],
  ['- item', '`-` item'],
  ['\u202eturned', '`\\u202eturned`'],
])('keeps %j as text', (text, written) => expect(markdownText(text)).toBe(written));
