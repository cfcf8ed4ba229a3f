import { formatLink, linkTo } from '../../../../model/manifest/link.js';
import { Masker } from '../../../../model/masking/masker.js';
import { artifactOf, failureOf, isSuspended } from '../../../../sources/flux/status.js';
import { describeSupplier } from '../../controllers/flux-obstacles.js';
import { quoteController } from '../../controllers/reported-errors.js';
import { perScope, type PlacedConclusion } from '../../observation/diagnosis.js';
import { observeFlux } from '../../observation/flux.js';
import { describeReach, distinctDeliveries } from '../../versions/flux-reach.js';

/** Such a source keeps its last artifact, so its HelmReleases stay Ready. */
export const sourceFailing = perScope({
  codes: {
    'source-failing':
      'Flux cannot fetch a source any more, so new changes do not arrive, though its HelmReleases stay Ready.',
  },
  observe: observeFlux,
  diagnose: ({ reader }, flux) =>
    distinctDeliveries(flux, ({ applier, source }) =>
      source && failureOf(source) && !failureOf(applier) && artifactOf(source) ? source : undefined,
    ).map((reached): PlacedConclusion => {
      const { object: live, about } = reached;
      const link = linkTo(live);
      const { cause, reports, advice } = describeSupplier({ link, live });
      return {
        about,
        code: 'source-failing',
        severity: 'warning',
        subject: formatLink(link),
        summary: `New changes do not reach Flux: it still serves ${artifactOf(live)!.revision} from ${formatLink(link)}.`,
        cause: isSuspended(live) ? `${cause} The source is also suspended.` : cause,
        evidence: [`It says: ${quoteController(reports!.message, new Masker(reader))}`, ...describeReach(reached)],
        advice,
        follows: [{ code: 'source-mismatch' }],
      };
    }),
});
