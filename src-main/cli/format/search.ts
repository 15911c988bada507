import { AGENT_LABELS } from '../../../src-shared/agents.ts';
import { type Hit, isSporeKind } from '../../../src-shared/operations/search.ts';
import { timeAgo } from '../../../src-shared/time.ts';
import { agentOn, type Formatters, indent, lines, oneLine, paragraphs, table } from './layout.ts';

const KIND_LABELS: Record<Hit['kind'], string> = {
  prompt: 'Prompt',
  answer: 'Answer',
  tool_call: 'Tool call',
  error: 'Error',
  spore: 'Spore',
  summary: 'Summary',
  correction: 'Correction',
  decision: 'Decision',
  plan: 'Plan',
  compaction: 'Compaction summary',
  observation: 'Observation',
};
// A row of a file's history has two such cells.
const LONGEST_CELL = 60;

export const searchFormatters: Formatters = {
  search: ({ hits, more, notice }, now) =>
    paragraphs([
      ...hits.map((hit) => describeHit(hit, now)),
      hits.length === 0 && 'Nothing matches. Try other words, or --all for every project.',
      more && 'There are more. Raise --limit, or skip these with --offset.',
      notice,
    ]),
  file_history({ turns, spores, more, notice }, now) {
    const rows = turns.map(({ at, agent, machine, session_id, prompt_number, prompt, files, warning }) => [
      timeAgo(at, now),
      agentOn(agent, machine),
      session_id,
      prompt_number ?? '',
      oneLine(files.join(', '), LONGEST_CELL),
      oneLine(lines([warning && `(${warning})`, prompt], ' '), LONGEST_CELL),
    ]);
    return paragraphs([
      rows.length > 0
        ? table([['WHEN', 'AGENT', 'SESSION', 'TURN', 'FILES', 'PROMPT'], ...rows])
        : (notice ?? 'No captured turn changed it.'),
      more && 'There are more. Raise --limit or --offset.',
      spores.length > 0 &&
        table([
          ['SPORE', 'TYPE', 'TEXT'],
          ...spores.map(({ id, type, content, teammate, warning }) => [
            id,
            lines([type, teammate && `by ${teammate}`, warning && 'needs a check'], ', '),
            oneLine(content, LONGEST_CELL),
          ]),
        ]),
    ]);
  },
};

function describeHit(hit: Hit, now: number): string {
  const what = lines([KIND_LABELS[hit.kind], isSporeKind(hit.kind) && String(hit.id)], ' ');
  const turn = hit.prompt_number !== null && `prompt ${hit.prompt_number}`;
  const facts = [
    hit.teammate && `by ${hit.teammate}`,
    hit.agent && agentOn(AGENT_LABELS[hit.agent], hit.machine),
    timeAgo(hit.at, now),
    hit.session_id && `session ${hit.session_id}`,
    turn,
  ];
  return lines([
    oneLine(lines([`${what} in ${hit.project_name}`, ...facts], ', ')),
    hit.warning && indent(oneLine(`${hit.kind === 'spore' ? 'Needs a check' : 'Note'}: ${hit.warning}.`)),
    indent(oneLine(hit.text)),
  ]);
}
