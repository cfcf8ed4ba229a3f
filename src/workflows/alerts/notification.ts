import { z } from 'zod';
import { KedgeError } from '../../base/errors.js';

const texts = z.record(z.string(), z.string());
const time = z.iso.datetime({ offset: true }).transform((text) => new Date(text));

// Not strict: newer Alertmanagers add keys.
const notification = z.object({
  truncatedAlerts: z.int().min(0).default(0),
  alerts: z.array(
    z.object({
      status: z.enum(['firing', 'resolved']),
      labels: texts,
      annotations: texts.nullish(),
      startsAt: time,
      endsAt: time.optional(),
      fingerprint: z.string().optional(),
    }),
  ),
});

/** The body of one of Alertmanager's requests. */
export type Notification = z.output<typeof notification>;
export type SentAlert = Notification['alerts'][number];

/** Its error quotes nothing from the body. */
export function parseNotification(body: string): Notification {
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch {
    throw new KedgeError('usage', 'The body is not JSON.');
  }
  const parsed = notification.safeParse(json);
  if (parsed.success) return parsed.data;
  const key = parsed.error.issues[0]!.path.slice(0, 3).join('.') || 'its top level';
  throw new KedgeError('usage', `The body is not a webhook of Alertmanager: ${key} is missing or wrong.`);
}
