import type { Logger } from 'pino';
import { yieldToEventLoop } from '../../base/event-loop.js';
import type { Config } from '../../platform/config/config.js';
import { accessIn } from '../access/cluster-limits.js';
import { Policy } from '../access/policy.js';
import { AlertMetrics } from './alert-metrics.js';
import type { ReceivedAlert } from './alert.js';
import { AlertInbox } from './inbox.js';
import { parseNotification } from './notification.js';
import { routeFor, toReceivedAlert } from './receive.js';

export interface AlertReceiverParts {
  config: Pick<Config, 'alerts'>;
  policy: Pick<Policy, 'environmentOf'>;
  inbox: Pick<AlertInbox, 'add'>;
  metrics: Pick<AlertMetrics, 'alerts'>;
  log: Logger;
}

/** Stores the alerts of one request that have a route. It reads no cluster, and does not call Slack. */
export async function receiveAlerts(
  { config, policy, inbox, metrics, log }: AlertReceiverParts,
  body: string,
): Promise<{ stored: number; unrouted: number }> {
  const { alerts, truncatedAlerts: truncated } = parseNotification(body);
  const request = { receivedAt: Date.now(), truncated };
  const routed: ReceivedAlert[] = [];
  for (const sent of alerts) {
    await yieldToEventLoop();
    const route = routeFor(config.alerts, sent);
    if (route)
      routed.push(toReceivedAlert(sent, route, accessIn(policy.environmentOf(route.cluster), undefined), request));
  }
  await inbox.add(routed);
  const unrouted = alerts.length - routed.length;
  for (const { status } of routed) metrics.alerts.inc({ status });
  metrics.alerts.inc({ status: 'unrouted' }, unrouted);
  metrics.alerts.inc({ status: 'truncated' }, truncated);
  if (unrouted > 0) log.warn({ alerts: unrouted }, 'Dropped alerts that match no route under alerts: in the config');
  return { stored: routed.length, unrouted };
}
