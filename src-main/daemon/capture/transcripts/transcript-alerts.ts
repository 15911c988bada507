import { AGENT_LABELS, type AgentName } from '../../../../src-shared/agents.ts';
import { AGENTS } from '../../agents/agents.ts';
import type { Registry } from '../../projects/routing.ts';
import type { Runtime } from '../../runtime/context.ts';
import { addPromptless, countPromptless, removePromptless } from '../../store/capture/history.ts';
import { askTheDoctor, stalledAt } from '../hooks/stall-error.ts';
import type { Transcript } from './reader.ts';

type Subject = Pick<Transcript, 'agent' | 'sessionId' | 'path'>;

/** What reading transcripts has to tell the user. */
export interface TranscriptAlerts {
  damaged(transcript: Subject, what: string): void;
  unreadable(transcript: Subject, cause: string): void;
  /** Keeps one `format_changed` alert for each agent, for as long as any of its conversations is promptless. */
  promptless(transcript: Subject, promptless: boolean): void;
}

export function createTranscriptAlerts({ store, alerts, log }: Runtime, registry: Registry): TranscriptAlerts {
  function about({ sessionId, path }: Subject): {
    key: string;
    sessionId: string;
    filePath: string;
    projectId?: string;
  } {
    return { key: path, sessionId, filePath: path, projectId: registry.projectOf(sessionId)?.id };
  }

  function reviewFormat(agent: AgentName): void {
    const { total, path } = countPromptless(store.state, agent);
    if (!path) {
      alerts.resolve('format_changed', agent);
      return;
    }
    const which = total === 1 ? 'One conversation holds' : `${total} conversations hold`;
    alerts.raise({
      kind: 'format_changed',
      key: agent,
      message: `${AGENT_LABELS[agent]} may have changed its transcript format. ${which} replies, but no prompt that Hypha can read at the transcript layer.`,
      evidence: [path],
      suggestedAction: 'Update Hypha, and they are read again. What the hooks carried is kept.',
    });
  }

  return {
    damaged(transcript, what) {
      alerts.raise({
        kind: 'transcript_damaged',
        message: `${what} skipped in a transcript.`,
        suggestedAction: 'Nothing to do: the rest of the file was read, and what the hooks carried is kept.',
        ...about(transcript),
      });
    },
    unreadable(transcript, cause) {
      log.error('processor.transcript', { session_id: transcript.sessionId, path: transcript.path, message: cause });
      alerts.raise({
        kind: 'transcript_unreadable',
        message: stalledAt('transcript', `A transcript could not be read: ${cause}`),
        suggestedAction: `What the hooks carried is kept. The file is tried again when it changes, or is imported. ${askTheDoctor(transcript.sessionId)}`,
        ...about(transcript),
      });
    },
    promptless({ agent, sessionId, path }, promptless) {
      const { version } = AGENTS[agent].transcript;
      if (promptless) addPromptless(store.state, { session_id: sessionId, path, agent, version });
      if (promptless || removePromptless(store.state, sessionId, path)) reviewFormat(agent);
    },
  };
}
