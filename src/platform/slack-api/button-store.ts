import { randomUUID } from 'node:crypto';
import { KedgeError } from '../../base/errors.js';
import type { SuggestedCommand } from '../../model/view/view.js';
import type { Database } from '../redis/database.js';

const BUTTON_DAYS = 14;

/** What buttons stand for. A button carries only an id, so a forged click can choose no command. */
export class ButtonStore {
  constructor(private readonly database: Database) {}

  async keep(offer: SuggestedCommand): Promise<string> {
    const id = randomUUID();
    await this.database.call((redis) =>
      redis.set(`kedge:offer:${id}`, JSON.stringify(offer), 'EX', BUTTON_DAYS * 86_400),
    );
    return id;
  }

  async get(id: string): Promise<SuggestedCommand> {
    const text = await this.database.call((redis) => redis.get(`kedge:offer:${id}`));
    if (text !== null) return JSON.parse(text) as SuggestedCommand;
    throw new KedgeError('not-found', `That button no longer works: buttons last ${BUTTON_DAYS} days.`, {
      hint: 'Run the command again.',
    });
  }
}
