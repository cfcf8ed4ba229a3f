import { randomUUID } from 'node:crypto';

export const TOKEN = 'a-token-for-the-lab-0123456789';

/** One alert, as Alertmanager's webhook has it. */
export const firing = (labels, more = {}) => ({
  status: 'firing',
  labels: { alertname: 'KubePodCrashLooping', ...labels },
  annotations: {},
  startsAt: new Date().toISOString(),
  endsAt: '0001-01-01T00:00:00Z',
  fingerprint: randomUUID(),
  ...more,
});

export const resolved = (alert) => ({ ...alert, status: 'resolved', endsAt: new Date().toISOString() });

export const webhook = (alerts, more = {}) => JSON.stringify({ version: '4', truncatedAlerts: 0, alerts, ...more });

export async function postToHook(port, body, token = TOKEN) {
  const request = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body, duplex: 'half' };
  const response = await fetch(`http://127.0.0.1:${port}/hooks/alertmanager`, request);
  return { status: response.status, text: await response.text() };
}
