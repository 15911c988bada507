import { type Fields, fieldsOf, listOf, textOf } from './values.ts';

export interface Todo {
  text: string;
  inProgress: boolean;
}

interface Item {
  text?: string;
  status?: string;
}

/** Every agent's tools for its to-do list, in lower case. */
export const TODO_TOOLS = [
  'todowrite',
  'todo_write',
  'write_todos',
  'update_todo',
  'manage_todo_list',
  'update_plan',
  'taskcreate',
  'taskupdate',
] as const;

const CLOSED = /^(?:completed|cancell?ed|deleted)$/;
const CHECKBOX = /^\s*[-*] \[(.)\] (.+)$/gm;

function itemOf({ subject, content, step, title, description, status }: Fields): Item {
  return { text: [subject, content, step, title, description].map(textOf).find(Boolean), status: textOf(status) };
}

/** A list is given as items, or as Markdown. */
function entriesOf({ todos, todoList, plan }: Fields): Fields[] | undefined {
  if (typeof todos === 'string') {
    return Array.from(todos.matchAll(CHECKBOX), ([, mark, content]) => ({
      content,
      status: mark?.toLowerCase() === 'x' ? 'completed' : 'pending',
    }));
  }
  const list = todos ?? todoList ?? plan;
  return list === undefined ? undefined : listOf(list).map(fieldsOf);
}

/** What is still open after these calls of `TODO_TOOLS`, which are in order. */
export function openTodos(calls: { tool_name: string; input: string | null; output: string | null }[]): Todo[] {
  const items = new Map<string, Item>();
  const update = (id: unknown, { text, status }: Item): void => {
    const known = items.get(String(id));
    items.set(String(id), { text: text ?? known?.text, status: status ?? known?.status });
  };
  let lastCreated = 0;
  for (const { tool_name, input, output } of calls) {
    const fields = fieldsOf(JSON.parse(input ?? 'null'));
    const entries = entriesOf(fields);
    if (entries) {
      if (fields.merge !== true) items.clear();
      for (const [index, entry] of entries.entries()) update(entry.id ?? index, itemOf(entry));
    } else if (tool_name === 'TaskCreate') {
      // Tasks are numbered in order, which still tells the id once the output has been pruned.
      lastCreated = Number(/\d+/.exec(output ?? '')?.[0] ?? lastCreated + 1);
      update(lastCreated, { ...itemOf(fields), status: 'pending' });
    } else if (tool_name === 'TaskUpdate') {
      update(fields.taskId, { text: textOf(fields.subject), status: textOf(fields.status) });
    }
  }
  return [...items.values()].flatMap(({ text, status = '' }) =>
    text && !CLOSED.test(status) ? { text, inProgress: /^in.progress$/.test(status) } : [],
  );
}
