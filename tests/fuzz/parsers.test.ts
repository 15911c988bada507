import { AGENTS } from '../../src-main/daemon/agents/agents.ts';
import { AGENT_NAMES } from '../../src-shared/agents.ts';
import { hooks, transcripts } from './capture.ts';
import { exportFiles } from './exports.ts';
import { fuzz } from './runner.ts';
import { syncBodies, syncFiles } from './sync.ts';
import { commandLines, globs, queries, redaction } from './texts.ts';

fuzz([
  exportFiles,
  syncBodies,
  syncFiles,
  ...AGENT_NAMES.map(transcripts),
  queries,
  globs,
  commandLines,
  redaction,
  ...AGENT_NAMES.filter((name) => AGENTS[name].live).map(hooks),
]);
