import type { Part } from '../figure.js';
import { busyBot } from './busy-bot.js';
import { diff } from './diff.js';
import { floor } from './floor.js';
import { helmDiff } from './helm-diff.js';
import { help } from './help.js';
import { history } from './history.js';
import { memory } from './memory.js';
import { peer } from './peer.js';
import { repeat } from './repeat.js';
import { requests } from './requests.js';
import { roundTrips } from './round-trips.js';
import { scale } from './scale.js';
import { slowLink } from './slow-link.js';

export const parts: Record<string, Part> = {
  peer,
  floor,
  scale,
  history,
  requests,
  'busy-bot': busyBot,
  diff,
  help,
  memory,
  repeat,
  'slow-link': slowLink,
  'round-trips': roundTrips,
  'helm-diff': helmDiff,
};
