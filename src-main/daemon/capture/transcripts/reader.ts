import type { AgentName } from '../../../../src-shared/agents.ts';
import { AGENTS } from '../../agents/agents.ts';
import type { TranscriptCursor } from '../../store/capture/transcripts.ts';
import type { CaptureJobs, CleanPage } from '../jobs.ts';
import type { FileMark } from './file-mark.ts';

/** One session's part of one file, as it is now. */
export interface Transcript extends FileMark {
  agent: AgentName;
  sessionId: string;
  path: string;
}

export interface ReadPage {
  page: CleanPage;
  /** What to save with the page's rows. */
  cursor: TranscriptCursor;
}

export function isCurrent({ agent, signature }: Transcript, saved: TranscriptCursor | undefined): boolean {
  return saved?.signature === signature && saved.version === AGENTS[agent].transcript.version;
}

/** A file that was replaced, cut short or read by another parser is read again. Rows have keys, so nothing doubles. */
export function startingCursor(transcript: Transcript, saved?: TranscriptCursor): TranscriptCursor {
  const { agent, sessionId, path, bytes, inode } = transcript;
  const { version } = AGENTS[agent].transcript;
  if (saved?.version === version && saved.inode === inode && saved.offset > 0 && saved.offset <= bytes) return saved;
  const counts = { prompts: 0, damaged_lines: 0, unknown_rows: 0, partly_withheld: 0 } as const;
  return { session_id: sessionId, path, inode, version, offset: 0, parser_state: 'null', signature: null, ...counts };
}

/**
 * The pages from `from` to the end. The first is asked for at once and each later one as soon as the one before
 * arrives, so that the job thread reads while the caller stores.
 */
export function readPages(
  jobs: CaptureJobs,
  transcript: Transcript,
  from: TranscriptCursor,
  promptsOnly: boolean = false,
): AsyncIterable<ReadPage> {
  const { agent, sessionId, path, signature } = transcript;

  function request(offset: number, state: unknown): Promise<CleanPage> {
    const page = jobs.run('readCleanPage', { agent, sessionId, path, offset, state, promptsOnly });
    // A caller that stops early never awaits it. One that goes on gets the error from its own await.
    page.catch(() => {});
    return page;
  }

  async function* pages(first: Promise<CleanPage>): AsyncGenerator<ReadPage> {
    let cursor = from;
    for (let next: Promise<CleanPage> | null = first; next; ) {
      const page: CleanPage = await next;
      next = page.more ? request(page.offset, page.state) : null;
      cursor = {
        ...cursor,
        offset: page.appended ? page.offset : 0,
        parser_state: JSON.stringify((page.appended && page.state) || null),
        signature: page.more ? null : signature,
        prompts: cursor.prompts + page.prompts,
        damaged_lines: cursor.damaged_lines + page.damagedLines,
        unknown_rows: cursor.unknown_rows + page.unknownRows,
      };
      yield { page, cursor };
    }
  }

  return pages(request(from.offset, JSON.parse(from.parser_state)));
}
