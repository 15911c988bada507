import type { AgentName } from '../../../../src-shared/agents.ts';
import type { Db } from '../db/database.ts';

export function learntFolders(db: Db, agent: AgentName): string[] {
  return db.all<{ path: string }>('SELECT path FROM history_folders WHERE agent = ?', agent).map((row) => row.path);
}

/** False when the folder was already known. */
export function learnFolder(db: Db, agent: AgentName, path: string): boolean {
  return db.run('INSERT OR IGNORE INTO history_folders VALUES (?, ?)', agent, path) > 0;
}

interface FollowedAgent {
  agent: AgentName;
  since: number;
  caught_up: number;
}

/** An agent that is followed already keeps its own `since`. */
export function followAgents(db: Db, agents: AgentName[], since: number): void {
  for (const agent of agents) db.run('INSERT OR IGNORE INTO followed_agents VALUES (?, ?, ?)', agent, since, since);
}

/** Stops following every agent but these, and returns those that are still followed. */
export function keepFollowedAgents(db: Db, agents: AgentName[]): FollowedAgent[] {
  db.run('DELETE FROM followed_agents WHERE agent NOT IN (SELECT value FROM json_each(?))', JSON.stringify(agents));
  return db.all('SELECT * FROM followed_agents');
}

export function setCaughtUp(db: Db, time: number): void {
  db.run('UPDATE followed_agents SET caught_up = @time WHERE caught_up < @time', { time });
}

/** When the agent that has been connected for longest was connected. */
export function firstConnectedAt(db: Db): number | null {
  return db.get<{ since: number | null }>('SELECT min(since) AS since FROM followed_agents')?.since ?? null;
}

export function lastImport(db: Db): { request: unknown; status: unknown } | undefined {
  const row = db.get<{ request: string; status: string }>('SELECT request, status FROM last_import');
  return row && { request: JSON.parse(row.request), status: JSON.parse(row.status) };
}

export function saveImport(db: Db, request: unknown, status: unknown): void {
  db.run('INSERT OR REPLACE INTO last_import VALUES (1, ?, ?)', JSON.stringify(request), JSON.stringify(status));
}

interface PromptlessTranscript {
  session_id: string;
  path: string;
  agent: AgentName;
  version: number;
}

export function promptlessTranscripts(db: Db, agent: AgentName): PromptlessTranscript[] {
  return db.all('SELECT * FROM promptless_transcripts WHERE agent = ?', agent);
}

export function countPromptless(db: Db, agent: AgentName): { total: number; path: string | null } {
  const sql = 'SELECT count(*) AS total, max(path) AS path FROM promptless_transcripts WHERE agent = ?';
  return db.get(sql, agent) ?? { total: 0, path: null };
}

export function addPromptless(db: Db, transcript: PromptlessTranscript): void {
  db.run('INSERT OR REPLACE INTO promptless_transcripts VALUES (@session_id, @path, @agent, @version)', transcript);
}

/** False when it was not listed. */
export function removePromptless(db: Db, sessionId: string, path: string): boolean {
  return db.run('DELETE FROM promptless_transcripts WHERE session_id = ? AND path = ?', sessionId, path) > 0;
}
