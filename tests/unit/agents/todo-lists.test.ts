import { expect, test } from 'vitest';
import { openTodos } from '../../../src-main/daemon/agents/todo-lists.ts';

const call = (tool_name: string, input: unknown, output: string | null = null) => ({
  tool_name,
  input: JSON.stringify(input),
  output,
});
const items = (key: string) => [
  { id: 1, [key]: 'Parse', status: 'completed' },
  { id: 2, [key]: 'Print', status: 'pending' },
];

test.each([
  ['Claude Code', [call('TodoWrite', { todos: [{ content: 'Old' }] }), call('TodoWrite', { todos: items('content') })]],
  ['Codex', [call('update_plan', { plan: items('step') })]],
  ['Gemini CLI', [call('write_todos', { todos: items('description') })]],
  [
    'VS Code',
    [call('manage_todo_list', { todoList: items('title') }), call('manage_todo_list', { operation: 'read' })],
  ],
  ['Copilot CLI', [call('update_todo', { todos: '- [x] Parse\n- [ ] Print' })]],
  [
    'Cursor',
    [
      call('todo_write', { todos: [{ id: 0, content: 'Plan' }, ...items('content')] }),
      call('todo_write', { merge: true, todos: [{ id: 0, status: 'cancelled' }] }),
    ],
  ],
  [
    "Claude Code's tasks",
    [
      call('TaskCreate', { subject: 'Print' }, 'Task #7 created successfully: Print'),
      call('TaskCreate', { subject: 'Parse' }),
      call('TaskUpdate', { taskId: '8', status: 'completed' }),
    ],
  ],
])('what is open in the list of %s', (_, calls) => {
  expect(openTodos(calls)).toEqual([{ text: 'Print', inProgress: false }]);
});
