import { z } from 'zod';
import { KedgeError, refusal, suggest } from '../../base/errors.js';
import { commandLine } from '../../base/words.js';
import { listAt, textAt } from '../../model/manifest/json.js';
import { groupOf } from '../../model/manifest/object-ref.js';
import { releaseOf } from '../../model/release/marks.js';
import { resolveObject } from '../../platform/kube/resolve-object.js';
import { objectParameter } from '../engine/parameters.js';
import { defineAction } from './action.js';

export const bypassWebhook = defineAction({
  name: 'bypass-webhook',
  summary:
    "Sets one admission webhook's failurePolicy to Ignore, so that writes go ahead while it does not answer. Once it answers again, its decisions apply again.",
  parameters: z.strictObject({ object: objectParameter, webhook: z.string().describe("The webhook's name.") }),
  whenUndone:
    'If the webhook still does not answer, this brings the incident back: the server refuses the writes that it covers.',
  async plan({ object, webhook }, planner) {
    const subject = await planner.read(await resolveObject(planner.cluster, planner.target.name.namespace, object));
    const { ref, live } = subject;
    const name = planner.name(ref);
    if (groupOf(ref.apiVersion) !== 'admissionregistration.k8s.io' || !ref.kind.endsWith('WebhookConfiguration'))
      throw refusal(
        `${name} holds no webhooks.`,
        'Name a ValidatingWebhookConfiguration or a MutatingWebhookConfiguration.',
      );
    if (!live) throw refusal(`${name} is not in the cluster, so it blocks nothing.`, 'Deploy again.');
    const names = listAt(live, 'webhooks').map((each) => textAt(each, 'name') ?? '');
    if (!names.includes(webhook))
      throw new KedgeError('not-found', `${name} has no webhook ${webhook}.`, { hint: suggest(webhook, names) });
    const edit = { path: ['webhooks', { name: webhook }, 'failurePolicy'], value: 'Ignore' };
    if (textAt(listAt(live, 'webhooks')[names.indexOf(webhook)], 'failurePolicy') === 'Ignore')
      return planner.warn(`${webhook} is already ignored when it does not answer.`);
    await planner.update(subject, [edit], { override: true, adopts: true });

    const skipped = ref.kind.startsWith('Mutating') ? 'without the changes that it would make' : 'unchecked';
    planner.warn(
      `While ${webhook} does not answer, everyone's writes that it covers go ahead ${skipped}, not only this release's.`,
    );
    const owner = releaseOf(live);
    if (owner)
      planner.warn(
        `${name} is marked as part of release ${owner.namespace}/${owner.name}, whose next upgrade may set it back.`,
      );
    planner.next('Deploy again.');
    planner.next(
      `When the webhook works again, undo this run. If its controller was removed on purpose: ${commandLine(['kubectl', 'delete', ref.kind.toLowerCase(), ref.name])}`,
    );
  },
});
