import { expect, it } from 'vitest';
import { modalView } from '../../../lab/slack/block-kit.js';
import { textOf } from '../../../lab/slack/reading.js';
import { renderBlockKit } from '../../../src/model/view/block-kit.js';
import { fitPages } from '../../../src/model/view/fit.js';
import { codeBlock, list, note, paragraph, table } from '../../../src/model/view/view.js';

it('puts all of a view on pages that Slack takes, however long its lines are', () => {
  const long = '😀x'.repeat(9000);
  const view = [codeBlock(long), paragraph(long), list([long, 'y']), ...Array.from({ length: 300 }, () => note('z'))];
  const pages = fitPages(view, 40_000, 90).map((page) =>
    modalView.parse({ type: 'modal', title: { type: 'plain_text', text: '.' }, blocks: renderBlockKit(page).blocks }),
  );
  expect(
    pages
      .map((page) => textOf(page))
      .join('')
      .replace(/[\n.]/g, ''),
  ).toBe(`${long.repeat(3)}y${'z'.repeat(300)}`);
});

it.each([
  [table(['NAME', 'REVISION'], [['web', '3']]), 'NAME  REVISION\nweb   3'],
  [
    table(
      ['NAMESPACE', 'NAME', 'REVISION', 'STATUS', 'CHART', 'BY'],
      [['shop', 'web', '3', 'pending-upgrade', 'web-1.0.0', '']],
      2,
    ),
    '• shop/web\nrevision 3 · pending-upgrade · web-1.0.0',
  ],
])('shows a table as a list once it is wider than a phone', (block, text) => {
  expect(textOf(renderBlockKit([block]))).toBe(text);
});
