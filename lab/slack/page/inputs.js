import { element } from './dom.js';

export function drawInput({ element: input, label, hint, optional }, name, search) {
  const shared = { name, required: !optional, placeholder: input.placeholder?.text ?? '' };
  const title = element('strong', {}, label.text, optional && ' (optional)');
  const field = drawField(input, shared);
  return element(
    'div.input',
    {},
    input.type === 'multi_static_select' ? [title, field] : element('label', {}, title, field),
    input.type === 'external_select' && drawMatches(field, search),
    hint && element('small', {}, hint.text),
    element('p.error'),
  );
}

function drawField(input, shared) {
  const { name } = shared;
  switch (input.type) {
    case 'datepicker':
      return element('input', { ...shared, type: 'date', value: input.initial_date ?? '' });
    case 'external_select':
      return element('input', { ...shared, autocomplete: 'off', value: input.initial_option?.value ?? '' });
    case 'multi_static_select':
      return input.options.map(({ text, value }) =>
        element(
          'label.option',
          {},
          element('input', {
            name,
            value,
            type: 'checkbox',
            checked: input.initial_options?.some((each) => each.value === value),
          }),
          text.text,
        ),
      );
    case 'static_select': {
      const options = input.options.map(({ text, value, description }) =>
        element(
          'option',
          { value, selected: value === input.initial_option?.value },
          text.text,
          description && `: ${description.text}`,
        ),
      );
      return element('select', shared, element('option', { value: '' }, 'Select an item'), options);
    }
    default:
      return element(input.multiline ? 'textarea' : 'input', {
        ...shared,
        value: input.initial_value ?? '',
        minLength: input.min_length ?? 0,
        maxLength: input.max_length ?? 3000,
      });
  }
}

/** The options that the bot gives for what is typed in the field. */
function drawMatches(field, search) {
  const matches = element('div.matches', { role: 'listbox' });
  const pick = (value) => {
    field.value = value;
    matches.replaceChildren();
  };
  field.onfocus = field.oninput = async () => {
    const typed = field.value;
    const options = await search(field.name, typed);
    if (field.value !== typed) return;
    matches.replaceChildren(
      ...options.map(({ text, value, description }) =>
        element(
          'button',
          { type: 'button', role: 'option', onclick: () => pick(value) },
          text.text,
          description && element('small', {}, ` ${description.text}`),
        ),
      ),
    );
  };
  return matches;
}

/** What is entered, as a list for each input. */
export function valuesOf(form) {
  const data = new FormData(form);
  return Object.fromEntries([...form.querySelectorAll('[name]')].map(({ name }) => [name, data.getAll(name)]));
}

export function fillIn(form, values) {
  for (const field of form.querySelectorAll('[name]')) {
    if (!values[field.name]) continue;
    if (field.type === 'checkbox') field.checked = values[field.name].includes(field.value);
    else field.value = values[field.name][0] ?? '';
  }
}
