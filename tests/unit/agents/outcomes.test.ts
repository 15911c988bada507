import { expect, test } from 'vitest';
import { AGENTS } from '../../../src-main/daemon/agents/agents.ts';
import { completedCall } from '../../../src-main/daemon/agents/codex/calls.ts';

const outcome = (agent, name, output, success, input = {}) => AGENTS[agent].outcomeOf({ name, input, output, success });

const REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected.";
const SAID = `${REJECTED} To tell you how to proceed, the user said:\n`;
const WORDS = 'Use pnpm.\n\nAlways.';

test.each([
  ['claude-code', 'Bash', SAID + WORDS, false],
  ['claude-code', 'Bash', `${SAID}${WORDS}\n\nNote: The user's next message may contain a correction.`, false],
  ['claude-code', 'Edit', `${SAID}${WORDS}\n<system-reminder>\nBe brief.\n</system-reminder>`, false],
  ['copilot-cli', 'bash', `The user rejected this tool call. User feedback: ${WORDS}`, false],
  [
    'opencode',
    'bash',
    `The user rejected permission to use this specific tool call with the following feedback: ${WORDS}`,
    false,
  ],
  [
    'gemini-cli',
    'exit_plan_mode',
    `Plan rejected. User feedback: ${WORDS}\n\nThe plan is stored at: a.md\nRevise it.`,
    true,
  ],
])('%s: a correction of %s holds only the words typed', (agent, name, output, success) => {
  expect(outcome(agent, name, output, success)).toEqual({ refused: true, correction: WORDS });
});

test.each([
  ['claude-code', `${REJECTED} STOP what you are doing.`],
  ['claude-code', 'Permission to use Bash with command rm -r a\nrm b has been denied.'],
  ['claude-code', 'PreToolUse:Write hook error: [check.py]: No front matter'],
  ['claude-code', '[Request interrupted by user for tool use]'],
  ['claude-code', 'Exit code 1\nno\n<sandbox_violations>deny file-write</sandbox_violations>'],
  ['codex', 'exec command rejected by user'],
  ['codex', 'failed in sandbox LinuxSeccomp with execution error: denied'],
  ['gemini-cli', '[Operation Cancelled] Reason: User denied execution.'],
  ['copilot-cli', 'The user rejected this tool call.'],
  ['opencode', 'The user has specified a rule which prevents you from using this specific tool call.'],
  ['cursor', 'Rejected: not now'],
  ['vscode', 'The user chose to skip the tool call, they want to proceed without running it'],
])('%s: "%s" is a refusal with no correction, unless it is only quoted', (agent, output) => {
  expect(outcome(agent, 'tool', output, false)).toEqual({ refused: true });
  expect(outcome(agent, 'tool', `FAIL a.test.ts\nexpected: ${output}`, false)).toEqual({});
});

test('codex: a command that was declined in silence is refused', () => {
  const { name, result } = completedCall({ type: 'CommandExecution', command: 'ls', status: 'declined' }, undefined);
  expect(outcome('codex', name, result.output, result.success)).toEqual({ refused: true });
});

const questions = [
  { id: 'q1', header: 'Broker', question: 'Which "broker"?', options: [{ label: 'B', description: 'Hosted' }] },
  { id: 'q2', header: 'Date', question: 'When?' },
  { id: 'q3', header: 'Rest', question: 'Anything else?' },
];
const SENTENCE = 'User has answered your questions: "Which "broker"?"="B", "When?"="After "May", I think."';
const CLOSING = ". You can now continue with the user's answers in mind.";
const LATER = 'After "May", I think.';

test.each([
  ['claude-code', 'AskUserQuestion', SENTENCE + CLOSING],
  ['claude-code', 'AskUserQuestion', `${SENTENCE} user notes: ${LATER}${CLOSING}`],
  ['claude-code', 'AskUserQuestion', { answers: { 'Which "broker"?': 'B', 'When?': LATER } }],
  ['opencode', 'question', `${SENTENCE}, "Anything else?"="Unanswered"${CLOSING}`],
  [
    'codex',
    'request_user_input',
    { answers: { q1: { answers: ['B'] }, q2: { answers: ['None of the above', `user_note: ${LATER}`] } } },
  ],
  ['gemini-cli', 'ask_user', { answers: { 0: 'B', 1: LATER } }],
  [
    'vscode',
    'vscode_askQuestions',
    { answers: { Broker: { selected: ['B'] }, Date: { selected: [], freeText: LATER } } },
  ],
])('%s: %s gives each answered question with its answer', (agent, name, result) => {
  const output = typeof result === 'string' ? result : JSON.stringify(result);
  expect(outcome(agent, name, output, true, { questions })).toEqual({
    decision: `Q: Which "broker"?\nA: B (Hosted)\n\nQ: When?\nA: ${LATER}`,
  });
});

test('copilot-cli: a question has its answer', () => {
  expect(outcome('copilot-cli', 'ask_user', 'User selected: May', true, { question: 'When?' })).toEqual({
    decision: 'Q: When?\nA: May',
  });
});

test('claude-code: a wish to talk the questions over is no correction, and keeps the answers so far', () => {
  const output = `${SAID}The user wants to clarify these questions.\n Questions asked:\n- "When?"\n  Answer: May\n- "Anything else?"\n  (No answer provided)`;
  expect(outcome('claude-code', 'AskUserQuestion', output, false, { questions })).toEqual({
    refused: true,
    decision: 'Q: When?\nA: May',
  });
});

test.each(['User has approved your plan.\n\n## Approved Plan (edited by user):\n# Edited', '{"plan":"# Edited"}'])(
  'claude-code: the plan is the one that was approved, in %j',
  (output) => {
    expect(outcome('claude-code', 'ExitPlanMode', output, true, { plan: '# Draft' })).toEqual({ plan: '# Edited' });
  },
);

const PATCH = '*** Begin Patch\n*** Update File: a.ts\n*** Move to: b.ts\n+x\n*** Delete File: c.ts\n*** End Patch';

test.each([
  ['codex', 'apply_patch', { command: PATCH }],
  ['copilot-cli', 'apply_patch', PATCH],
  ['opencode', 'patch', { patchText: PATCH }],
  ['vscode', 'apply_patch', { input: PATCH }],
  [
    'vscode',
    'multi_replace_string_in_file',
    { replacements: ['a.ts', 'b.ts', 'a.ts', 'c.ts'].map((filePath) => ({ filePath })) },
  ],
  ['gemini-cli', 'read_many_files', { include: ['a.ts', 'src/**', 'b.ts', 'docs/', 'c.ts'] }],
])('%s: %s names all of its files', (agent, name, input) => {
  expect(AGENTS[agent].describeCall(name, input)).toMatchObject({
    filePath: 'a.ts',
    filePaths: ['a.ts', 'b.ts', 'c.ts'],
  });
});
