import { z } from 'zod';
import { KedgeError, refusal } from '../../base/errors.js';
import { textAt } from '../../model/manifest/json.js';
import { writtenText } from '../../platform/config/yaml-file.js';
import { serves } from '../../sources/flux/source-ref.js';
import { artifactOf, isSuspended } from '../../sources/flux/status.js';
import { describeLastingChange } from '../../sources/pinning/declared-in.js';
import { describeDowngrade, hasOldApi, type Pin, pinEdits, pinRefusal } from '../../sources/pinning/pin.js';
import { defineAction } from './action.js';

export const pinSource = defineAction({
  name: 'pin-source',
  summary: "Makes one tag, commit or digest the only ref of Flux's GitRepository or OCIRepository.",
  parameters: z.strictObject({
    tag: writtenText.optional(),
    commit: writtenText.optional().describe('The whole hash. Git only.'),
    digest: writtenText.optional().describe('`sha256:…`. OCI only.'),
  }),
  whenUndone: 'This brings the incident back: the source again follows what it followed before.',
  async plan(parameters, planner) {
    const [pin, second] = (['tag', 'commit', 'digest'] as const).flatMap((key): Pin[] =>
      parameters[key] === undefined ? [] : [{ key, value: parameters[key] }],
    );
    if (!pin || second) {
      throw new KedgeError('usage', 'Give exactly one of tag, commit and digest.', {
        hint: 'With several, Flux follows the one with the highest precedence and ignores the rest.',
      });
    }
    const subject = await planner.object(undefined);
    const live = planner.writable(subject);
    const name = planner.name(subject.ref);
    const refused = pinRefusal(live, pin);
    if (refused) throw refused;

    const keepsBranch = hasOldApi(live) || subject.shape.at(['spec', 'ref', 'branch']).default !== undefined;
    const edits = pinEdits(live, pin, keepsBranch);
    if (edits.length === 0) {
      throw refusal(
        `${name} is already pinned to ${pin.key} ${pin.value} alone.`,
        'If it serves something else, read its Ready condition: flux get sources all',
      );
    }
    await planner.update(subject, edits);

    const downgrade = describeDowngrade(live, pin);
    if (downgrade) planner.warn(downgrade);
    const artifact = artifactOf(live);
    if (!artifact || !serves(pin, artifact)) {
      planner.warn(
        `Kedge cannot see the repository, so check that it has that ${pin.key}. The change affects everything that uses ${name}.`,
      );
      if (subject.ref.kind === 'GitRepository')
        planner.warn(
          "If the chart's version is the same at both commits, Flux redeploys only with reconcileStrategy: Revision.",
        );
    }
    if (keepsBranch) {
      const branch = textAt(live, 'spec', 'ref', 'branch') ?? 'master';
      const effect = pin.key === 'commit' ? 'The commit must be on that branch' : 'The tag takes precedence over it';
      planner.warn(`This version of Flux always keeps a branch in spec.ref, here ${branch}. ${effect}.`);
    }
    if (isSuspended(live)) planner.warn(`${name} is suspended, so nothing is fetched until it is resumed.`);
    const change = `spec.ref: {${pin.key}: ${JSON.stringify(pin.value)}}`;
    planner.next(
      describeLastingChange(live, change) ?? `If ${name} is declared in Git, make the change there too: ${change}`,
    );
  },
});
