import { changeKind } from '../../src/model/manifest/field-diff.js';
import type { Path } from '../../src/model/manifest/field-path.js';
import { getField } from '../../src/model/manifest/fields.js';
import { type Json, listAt, textAt } from '../../src/model/manifest/json.js';
import type { Rendered } from './chart.js';
import type { ChangedField } from './judge.js';

/** What people do to a workload in an incident, whether or not the chart has a value for it. */
export function handEdits({ objects }: Rendered): ChangedField[] {
  const workloads = objects.filter(({ ref }) => ['Deployment', 'StatefulSet', 'DaemonSet'].includes(ref.kind));
  return workloads.flatMap((object) => {
    const containers = listAt(object.body, 'spec', 'template', 'spec', 'containers');
    const edits: [Path, Json][] = [
      ...(object.ref.kind === 'DaemonSet' ? [] : [[['spec', 'replicas'], 7] as [Path, Json]]),
      [['spec', 'template', 'metadata', 'annotations', 'example.com/incident'], '1542'],
      ...containers.flatMap((container): [Path, Json][] => {
        const path = ['spec', 'template', 'spec', 'containers', { name: textAt(container, 'name') ?? '' }];
        return [
          [[...path, 'image'], (textAt(container, 'image') ?? '').replace(/(?<=:)[\w.-]+(?=@|$)/, '1.10')],
          [[...path, 'env', { name: 'HOTFIX' }], { name: 'HOTFIX', value: '1' }],
          [[...path, 'resources', 'limits', 'memory'], '3Gi'],
          [
            [...path, 'args'],
            [...listAt(container, 'args'), '--hotfix=on'],
          ],
        ];
      }),
    ];
    return edits.map(([path, after]) => {
      const before = getField(object.body, path);
      return { object, path, change: changeKind(before, after), before, after };
    });
  });
}
