import { buildObservation } from '../../../../../lab/builders/observation.js';
import { fieldsPruned, findPruned } from '../../../../../src/analysis/explain/diagnoses/refusals/fields-pruned.js';
import { Shape } from '../../../../../src/model/schema/shape.js';
import { inCluster, lookupOf, ofRelease, widgetCrd, widgetSchema } from '../../refusals/lookup.js';
import { before } from '../releases.js';
import { itIsQuietAbout, itReports, says } from '../table.js';

const widget = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'web' }, spec });
const [old, shaped] = [{ color: 'red' }, { color: 'red', shape: 'round' }];

/** One revision for each of `specs`. The cluster's CRD has only `color`. */
async function diagnose({ specs, stored, live = old, cluster, revisions }) {
  const files = stored && { 'crds/widget.yaml': JSON.stringify(stored) };
  const seen = await buildObservation({
    revisions: revisions ?? specs.map((spec) => ({ objects: [widget(spec)], files })),
    applied: revisions ? undefined : [widget(live)],
    reads: { 'Widget/web': { shape: new Shape(widgetSchema('color'), {}, false) } },
  });
  return fieldsPruned.diagnose(seen, await findPruned(seen, lookupOf(cluster)));
}

// prettier-ignore
itReports(diagnose, {
  "a field that only the chart's CRD has": [{ specs: [shaped], stored: widgetCrd('color', 'shape') }, { code: 'crd-outdated', severity: 'warning', subject: 'CustomResourceDefinition/widgets.example.com', summary: says('Widget/web has no effect', 'spec.shape'), cause: says('crds/'), remedies: ['update-crd crd=widgets.example.com'], advice: says('reapply') }],
  'a field that an upgrade added, with the release that has the CRD': [{ specs: [old, shaped, shaped], cluster: [inCluster('CustomResourceDefinition', 'widgets.example.com', {}, ofRelease('operator'))] }, { severity: 'warning', remedies: [], advice: says('Upgrade release shop/operator') }],
  'a field that the chart has always sent only as information': [{ specs: [shaped, shaped] }, { severity: 'info', advice: says('subchart') }],
});

itIsQuietAbout(diagnose, {
  'built-in objects': { revisions: [{ objects: before }] },
  'fields that the CRD has': { specs: [old], stored: widgetCrd('color', 'shape') },
  'an empty value': { specs: [old, { ...old, shape: null }], stored: widgetCrd('color', 'shape') },
  "a field that the chart's own CRD lacks too": { specs: [old, shaped], stored: widgetCrd('color') },
  'a misspelt field': { specs: [old, { ...old, Colors: 'blue' }] },
  'a field that the server kept, whatever the schema that was read says': { specs: [old, shaped], live: shaped },
});
