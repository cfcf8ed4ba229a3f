import { firstDetails } from '../../analysis/timeline/event.js';
import { unique } from '../../base/collections.js';
import { formatTime } from '../../base/words.js';
import { markdownText } from '../../model/view/markdown.js';
import { describeNoEvents, describeWindow, namerOf } from './timeline-view.js';
import type { Timeline } from './timeline.js';

const MOST_DETAILS = 8;

/** What Kedge knows, and a heading for each thing that only people do. It names no cause. */
export function postmortemDraft(timeline: Timeline): string {
  const { subject, events, undated, before, notes, unchecked } = timeline;
  const placeOf = namerOf([...events, ...undated]);
  const releases = unique(
    [...events, ...undated].flatMap(({ cluster, namespace, release }) =>
      release ? `${cluster}/${namespace}/${release}` : [],
    ),
  );
  const rows = events.map((event) => {
    const what = [event.title, ...firstDetails(event, MOST_DETAILS)].map(markdownText).join('<br>');
    return `| ${formatTime(event.at).slice(0, 19)} | ${markdownText(placeOf(event))} | ${event.type} | ${what} |`;
  });
  const paragraphs = [
    `# Postmortem: ${markdownText(subject)}`,
    'Draft. Kedge wrote the timeline and its gaps. The order of events does not show what caused what.',
    bullets([`Window: ${describeWindow(timeline)}`, `Releases with events: ${releases.sort().join(', ') || 'none'}`]),
    ...toWrite('Summary', 'what happened, in two or three sentences'),
    ...toWrite('Impact', 'who was affected, how badly, and for how long'),
    '## Timeline',
    ...(before ? [markdownText(before)] : []),
    rows.length > 0
      ? ['| Time (UTC) | Release | Type | What happened |', '| --- | --- | --- | --- |', ...rows].join('\n')
      : describeNoEvents(timeline),
    ...(undated.length > 0
      ? [
          '### At a time that Kubernetes did not record',
          bullets(undated.map((each) => `${placeOf(each)}: ${each.summary}`)),
        ]
      : []),
    '### Gaps in this timeline',
    bullets([...unchecked.map(({ cluster, reason }) => `Not checked: ${cluster}: ${reason}`), ...notes]),
    ...toWrite('Causes', 'the trigger, and the conditions that let it do harm'),
    ...toWrite('Detection', 'how it was noticed, and how it could have been sooner'),
    ...toWrite('Resolution', 'what ended the impact, and what is still temporary'),
    ...toWrite('Lessons', 'what went well, what did not, and where you were lucky'),
    ...toWrite('Action items', 'each with an owner and a date'),
  ];
  return `${paragraphs.join('\n\n')}\n`;
}

function bullets(lines: readonly string[]): string {
  return lines.map((line) => `- ${markdownText(line)}`).join('\n');
}

function toWrite(title: string, prompt: string): string[] {
  return [`## ${title}`, `_To write: ${prompt}._`];
}
