import { type AuditFinding, describeChecked, describeFate } from '../../../src-shared/operations/audit.ts';
import { count, type Formatters, indent, lines, oneLine, pageNote, paragraphs, SHORT_SHA } from './layout.ts';

const LONGEST_QUOTE = 120;

function describeFinding(finding: AuditFinding): string {
  const { file, line, kind, name, text, commit } = finding;
  const place = line === null ? file : `${file}:${line}`;
  const cause = commit ? ` (${commit.sha.slice(0, SHORT_SHA)})` : '';
  return lines([
    oneLine(`${place}: the ${kind} ${name} ${describeFate(finding)}${cause}`),
    indent(`> ${oneLine(text, LONGEST_QUOTE)}`),
  ]);
}

export const auditFormatters: Formatters = {
  audit({ findings, total, checked, notices }) {
    const projects = [...Map.groupBy(findings, ({ project_id }) => project_id).values()];
    return paragraphs([
      ...projects.map(
        (found) => `${oneLine(found[0]?.project_name ?? '')}\n${indent(lines(found.map(describeFinding)))}`,
      ),
      lines(notices.map((notice) => oneLine(notice))),
      pageNote(findings.length, total),
      `${describeChecked(checked)} ${total === 0 ? 'No findings.' : `${count(total, 'finding')}. No file was changed.`}`,
    ]);
  },
};
