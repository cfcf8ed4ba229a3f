import { drawBlocks } from './blocks.js';
import { element } from './dom.js';
import { fillIn, valuesOf } from './inputs.js';
import { preformatted, textObject } from './text.js';

function openDialog(title, body, buttons, onsubmit) {
  const form = element(
    'form',
    { method: 'dialog', onsubmit },
    element('h2', {}, title),
    body,
    element('footer', {}, buttons),
  );
  const dialog = element('dialog', { ariaLabel: title }, form);
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

const closeButton = (label) =>
  element('button.button', { type: 'button', onclick: ({ target }) => target.closest('dialog').close() }, label);

/** Resolves to whether the user agreed. */
export function askToConfirm({ title, text, confirm, deny, style = 'primary' }) {
  const buttons = [closeButton(deny.text), element(`button.button.${style}`, { value: 'yes' }, confirm.text)];
  const dialog = openDialog(title.text, element('div.blocks', {}, element('div', {}, textObject(text))), buttons);
  return new Promise((resolve) => dialog.addEventListener('close', () => resolve(dialog.returnValue === 'yes')));
}

export async function showFile({ id, name }) {
  const content = await (await fetch(`files/${id}`)).text();
  openDialog(name, preformatted(content), closeButton('Close')).classList.add('wide');
}

let shown;

/** Keeps the bot's modal on screen, with what was typed, for as long as the stand-in holds it open. */
export function syncModal(modal, actions) {
  const { errors = {}, entered, ...definition } = modal ?? {};
  const key = modal && JSON.stringify(definition);
  if (shown?.key !== key) {
    const typed = shown?.id === modal?.id ? valuesOf(shown.dialog.firstChild) : {};
    shown?.dialog.remove();
    shown = modal && { key, id: modal.id, dialog: openModal(modal, actions) };
    if (shown) fillIn(shown.dialog, typed);
  }
  for (const input of shown?.dialog.querySelectorAll('.input') ?? []) {
    input.querySelector('.error').textContent = errors[input.querySelector('[name]').name] ?? '';
  }
}

function openModal(modal, { act, press }) {
  const search = async (name, text) => (await act({ type: 'search', surface: modal.id, name, text }))?.options ?? [];
  const body = drawBlocks(modal.blocks, (button, nth) => press({ surface: modal.id, version: 0 }, button, nth), search);
  const submit = modal.submit && element('button.button.primary', {}, modal.submit.text);
  const dialog = openDialog(modal.title.text, body, [closeButton(modal.close?.text ?? 'Cancel'), submit], (event) => {
    event.preventDefault();
    act({ type: 'submit', surface: modal.id, values: valuesOf(event.target) });
  });
  dialog.addEventListener('close', () => act({ type: 'close', surface: modal.id }));
  return dialog;
}
