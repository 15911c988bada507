import type { FoundSession } from '../agent.ts';
import { parseFields } from './documents.ts';
import { isoTime } from './parts.ts';
import { opencodeRecords, opencodeSessions } from './queries.ts';
import { messageRows, type Row, type Turn, turnsBegunBy } from './rows.ts';

export function databaseSessions(path: string): FoundSession[] | null {
  const sessions = opencodeSessions(path)?.map(({ id, directory, time_created, revision }) => {
    return { id, cwd: directory, startedAt: isoTime(time_created), revision };
  });
  return sessions ?? null;
}

export function* databaseRows(path: string, sessionId: string): Generator<Row> {
  const turns: Turn[] = [];
  let subagentId: string | undefined;
  for (const record of opencodeRecords(path, sessionId)) {
    if ('session' in record) {
      const { id, directory, tokens_output = 0, title, revert } = record.session;
      subagentId = id === sessionId ? undefined : id;
      // Spent tokens show a conversation even if its messages have moved to another table.
      yield {
        session: {
          id: sessionId,
          subagentId,
          cwd: directory,
          conversed: tokens_output > 0,
          title,
          revert: parseFields(revert ?? '{}'),
        },
      };
    } else {
      const [message, parts] = [{ ...parseFields(record.data), id: record.id }, record.parts.map(parseFields)];
      if (!subagentId) turns.push(...turnsBegunBy(message, parts));
      yield* messageRows(message, parts, subagentId ? turns : []);
    }
  }
}
