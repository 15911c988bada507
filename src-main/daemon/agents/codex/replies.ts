import { type Fields, fieldsOf, listOf, textOf } from '../values.ts';

const PLAN_TAG = /^<\/?proposed_plan>\n?/gm;
const SUMMARY_PREFACE = /^Another language model started to solve this problem[^\n]*\n/;

/** A plan comes in tags as part of a message, and without them as an item of its own. */
export function withoutPlanTags(text: string): string {
  const plain = text.replace(PLAN_TAG, '');
  return plain === text ? text : plain.trim();
}

/** Empty where the summary was made on the server, which keeps it encrypted. */
export function summaryIn(compacted: Fields): string {
  return (textOf(compacted.message) ?? '').replace(SUMMARY_PREFACE, '').trim();
}

/** A review's result as Codex words it, because some versions also repeat it as a message. */
export function reviewText(output: unknown): string {
  const { overall_explanation: explanation, findings } = fieldsOf(output);
  const comments = listOf(findings).map(fieldsOf).map(commentOf);
  const heading = comments.length > 1 ? 'Full review comments:' : 'Review comment:';
  return [textOf(explanation), comments.length > 0 && heading, ...comments].filter(Boolean).join('\n\n');
}

function commentOf({ title, body, code_location: location }: Fields): string {
  const { absolute_file_path: path, line_range: range } = fieldsOf(location);
  const { start, end } = fieldsOf(range);
  const lines = typeof start === 'number' && typeof end === 'number' ? `:${start}-${end}` : '';
  const place = textOf(path) ? ` — ${path}${lines}` : '';
  return `- ${textOf(title) ?? ''}${place}\n${(textOf(body) ?? '').replace(/^/gm, '  ')}`;
}
