import { element } from './dom.js';
import { drawInput } from './inputs.js';
import { richPart, textObject } from './text.js';

/** `press(button, nth)` is told which of the buttons with that label was pressed. `search(name, text)` gives a menu's options. */
export function drawBlocks(blocks, press, search) {
  const labelsSoFar = [];
  const drawButton = (button) => {
    const label = button.text.text;
    const nth = labelsSoFar.filter((each) => each === label).length;
    labelsSoFar.push(label);
    return element(
      `button.button.${button.style ?? 'plain'}`,
      { type: 'button', onclick: () => press(button, nth) },
      label,
    );
  };
  return element(
    'div.blocks',
    {},
    blocks.map((block, index) => drawBlock(block, index, drawButton, search)),
  );
}

function drawBlock(block, index, drawButton, search) {
  const each = (selector, texts = []) => texts.map((text) => element(selector, {}, textObject(text)));
  switch (block.type) {
    case 'header':
      return element('h3', {}, block.text.text);
    case 'divider':
      return element('hr');
    case 'context':
      return element('div.context', {}, each('span', block.elements));
    case 'actions':
      return element('div.actions', {}, block.elements.map(drawButton));
    case 'rich_text':
      return element('div.rich', {}, block.elements.map(richPart));
    case 'input':
      return drawInput(block, block.block_id ?? `block${index}`, search);
    case 'section': {
      const fields = block.fields && element('div.fields', {}, each('div', block.fields));
      const body = element('div', {}, block.text && textObject(block.text), fields);
      return element('div.section', {}, body, block.accessory && drawButton(block.accessory));
    }
  }
}
