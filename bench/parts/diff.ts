import assert from 'node:assert/strict';
import { readRelease } from '../../src/sources/helm/list-releases.js';
import { encodeRecord } from '../../src/sources/helm/record-codec.js';
import { recordObjectRef } from '../../src/sources/helm/record-ref.js';
import { withBot } from '../bot.js';
import type { Part } from '../figure.js';
import { openCluster } from '../fleet.js';
import { medians } from '../measure.js';

const MANIFEST_BYTES = 2 * 1024 * 1024;

export const diff: Part<'single'> = {
  fleets: ['single'],
  async measure({ single }) {
    const cluster = await openCluster(single.lab);
    const { namespace, name } = single.releases[0]!;
    const release = (await readRelease(cluster, namespace, name))!;
    const revisions = await Promise.all(release.history.map((ref) => release.revision(ref)));
    const copies = Math.ceil(MANIFEST_BYTES / revisions[0]!.manifest.length);
    const names = Array.from({ length: copies }, (_, index) => `big-${String(index).padStart(4, '0')}`);
    let writes = 0;

    /** Each write gives the records a new resourceVersion, so the bot has parsed none of them. */
    const enlargeRecords = async (): Promise<void> => {
      for (const revision of revisions) {
        const text = revision.number < 3 ? revision.manifest : revision.manifest.replaceAll('-1.0.0', '-1.1.0');
        const manifest = names.map((copy) => text.replaceAll(name, copy)).join('');
        const record = JSON.stringify({ ...(JSON.parse(revision.json()) as object), manifest });
        const metadata = { annotations: { write: String(++writes) } };
        const data = { release: encodeRecord(record, 'secret') };
        await cluster.patch(recordObjectRef(revision.ref), 'merge', { metadata, data });
      }
    };

    const ms = await withBot(single, (bot) => {
      const compare = (which: string) => async (): Promise<number> => {
        await enlargeRecords();
        const { ms, text } = await bot.ask(`diff ${release.label} ${which}`);
        assert(names.every((copy) => text.includes(`Deployment/${copy}`)));
        return ms;
      };
      return medians({ images: compare('1 2'), labels: compare('2 3') });
    });
    const objects = copies * (await revisions[0]!.objects()).length;
    const row = (changed: number): string =>
      `${changed.toLocaleString('en')} of ${objects.toLocaleString('en')} objects differ`;
    return [
      { what: '`/kedge diff` on 2 MB, new images', from: row(copies), value: ms.images, unit: 'ms', atMost: 1000 },
      {
        what: '`/kedge diff` on 2 MB, new chart version',
        from: row(objects),
        value: ms.labels,
        unit: 'ms',
        atMost: 1000,
      },
    ];
  },
};
