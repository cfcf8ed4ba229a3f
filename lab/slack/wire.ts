// Messages and views in the shapes that Slack sends to an app.
import { type Block, blockIdOf } from './block-kit.js';
import type { Message } from './timeline.js';
import type { View } from './views.js';
import { ids } from './workspace.js';

export function wireMessage(message: Message): Record<string, unknown> {
  return {
    type: 'message',
    user: ids.botUser,
    bot_id: ids.bot,
    app_id: ids.app,
    team: ids.team,
    ts: message.ts,
    thread_ts: message.threadTs,
    text: message.text,
    blocks: withIds(message.blocks),
    metadata: message.metadata,
  };
}

export function wireView(view: View, values: object = {}): Record<string, unknown> {
  const { user, errors, entered, ...definition } = view;
  return {
    private_metadata: '',
    callback_id: '',
    ...definition,
    blocks: withIds(view.blocks),
    team_id: ids.team,
    app_id: ids.app,
    bot_id: ids.bot,
    state: { values },
  };
}

function withIds(blocks: readonly Block[]): Block[] {
  return blocks.map((block, index) => ({ ...block, block_id: blockIdOf(block, index) }));
}
