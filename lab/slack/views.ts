import type { z } from 'zod';
import { homeView, modalView, type ViewDefinition } from './block-kit.js';
import type { FormState } from './form.js';
import { parseOrRefuse, Refusal } from './refusal.js';

export type View = ViewDefinition & {
  id: string;
  user: string;
  /** What the bot answered to the last submission, by block id. */
  errors?: Record<string, string>;
  /** What the user last submitted. It outlives an update, for each input that keeps its ids. */
  entered?: FormState;
};

const VIEW_CHARACTERS = 250_000;

export class Views {
  /** Open modals, oldest first. */
  readonly modals: View[] = [];
  readonly homes = new Map<string, View>();
  #count = 0;

  open(user: string, definition: unknown): View {
    const view = { ...parseView(modalView, definition), id: this.#nextId(), user };
    this.modals.push(view);
    return view;
  }

  update(id: string, definition: unknown): View {
    const old = this.modals.find((modal) => modal.id === id);
    if (!old) throw new Refusal('not_found', `no modal ${id} is open`);
    const view = { ...parseView(modalView, definition), id, user: old.user, entered: old.entered };
    this.modals[this.modals.indexOf(old)] = view;
    return view;
  }

  close(id: string): void {
    const index = this.modals.findIndex((modal) => modal.id === id);
    if (index >= 0) this.modals.splice(index, 1);
  }

  publish(user: string, definition: unknown): View {
    const id = this.homes.get(user)?.id ?? this.#nextId();
    const view = { ...parseView(homeView, definition), id, user };
    this.homes.set(user, view);
    return view;
  }

  #nextId(): string {
    return `V0VIEW${++this.#count}`;
  }
}

function parseView<Definition>(schema: z.ZodType<Definition>, definition: unknown): Definition {
  if (JSON.stringify(definition ?? '').length > VIEW_CHARACTERS)
    throw new Refusal('view_too_large', 'a view holds 250 kB');
  return parseOrRefuse(schema, definition, 'invalid_arguments');
}
