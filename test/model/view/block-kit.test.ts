import fc from 'fast-check';
import { expect, it } from 'vitest';
import { messageBlocks } from '../../../lab/slack/block-kit.js';
import { activeMarkup, textOf } from '../../../lab/slack/index.js';
import { renderBlockKit } from '../../../src/model/view/block-kit.js';
import { fitText, fitView, MESSAGE_CHARACTERS } from '../../../src/model/view/fit.js';
import { renderTerminal } from '../../../src/model/view/terminal.js';
import { codeBlock, heading, list, note, suggestions, paragraph, table } from '../../../src/model/view/view.js';

const hostile =
  '<!channel> <@U0APPROVER> @here <https://evil.example|click> https://evil.example *bold* ``` :smile: &amp;';
const everywhere = (text) => [
  heading(text, 'info'),
  paragraph(text, { code: text }, { strong: text }),
  note(text),
  list([text]),
  codeBlock(text),
  table([text], [[text]]),
  suggestions({ label: text, command: [text] }),
];

it('keeps text as text in every kind of block', () => {
  const message = { ...renderBlockKit(fitView(everywhere(hostile)).shown), files: [] };
  expect(activeMarkup(message)).toEqual([]);
  expect(textOf(message)).toContain(hostile);
  expect(message.text).not.toMatch(/[<>&@*`]/);
});

it('shows control characters in a terminal instead of obeying them', () => {
  const text = renderTerminal(everywhere('a\x1b[2J\rb\u202ec'));
  expect(text).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
  expect(text).toContain('a\\u001b[2J\\u000db\\u202ec');
});

it('fits any view into one message that Slack accepts, and says if it cut', () => {
  const text = fc
    .tuple(fc.constantFrom('', ' ', 'word ', 'line\n', '\x1b', '😀', '"'), fc.constantFrom(1, 20, 700, 4000))
    .map(([unit, times]) => unit.repeat(times));
  const texts = fc.array(text, { maxLength: 6 });
  const block = fc.oneof(
    ...[heading, paragraph, note, codeBlock].map((make) => text.map((each) => make(each))),
    fc.tuple(texts, fc.boolean()).map(([items, numbered]) => list(items, numbered)),
    texts.map((cells) =>
      table(
        ['A'],
        cells.map((cell) => [cell]),
      ),
    ),
    fc
      .nat(30)
      .map((amount) => suggestions(...Array.from({ length: amount }, () => ({ label: 'Fix', command: ['run'] })))),
  );
  fc.assert(
    fc.property(fc.array(block, { maxLength: 80, size: 'max' }), (view) => {
      const { shown } = fitView(view);
      const ids = new Map(shown.flatMap((each) => each.offers ?? []).map((offer) => [offer, 'id']));
      expect(messageBlocks.safeParse(renderBlockKit(shown, ids).blocks).error).toBeUndefined();
      for (const content of [renderBlockKit(shown, ids), renderBlockKit(shown)])
        expect(JSON.stringify(content).length).toBeLessThanOrEqual(MESSAGE_CHARACTERS);
    }),
    { seed: 1, numRuns: 150 },
  );
  expect(fitView([paragraph('short')]).cut).toBe(false);
  expect(fitView([paragraph('long '.repeat(1000))]).cut).toBe(true);
  expect(fitView(Array.from({ length: 60 }, () => note('many'))).cut).toBe(true);
});

it.each(['a short line\n', 'x', '"', '\x1b', '😀'])('cuts a text of %j into messages, and loses none of it', (unit) => {
  for (let rest = unit.repeat(4000); rest !== '';) {
    const piece = fitText(rest, 2500);
    expect(piece !== '' && rest.startsWith(piece) && piece.isWellFormed()).toBe(true);
    expect(JSON.stringify(renderBlockKit([paragraph('name'), codeBlock(piece)])).length).toBeLessThan(2500);
    rest = rest.slice(piece.length);
  }
});
