import { memo, type ReactNode } from 'react';
import { type Batch, type Origin, REMARK_LABELS, type Remark } from '../../../src-shared/operations/sessions.ts';
import { Badge } from '../../ui/badge.tsx';
import { Folded } from '../../ui/folded.tsx';
import { Markdown } from '../../ui/markdown.tsx';
import { ClockTime } from '../../ui/time.tsx';
import { AttachmentView } from './attachment.tsx';

const AUTHORS: Record<Origin, string> = { human: 'You', command: 'Command', system: 'System' };

export const Prompt = memo(function Prompt({ sessionId, batch }: { sessionId: string; batch: Batch }): ReactNode {
  return (
    <article className="prompt" data-origin={batch.origin} aria-label={`Prompt ${batch.prompt_number}`}>
      <p className="message-header">
        <strong>{AUTHORS[batch.origin]}</strong>
        {batch.mid_turn && <Badge>Sent mid-turn</Badge>}
        {batch.rewound && (
          <Badge tone="warning" title="You took this turn back, so it is never recalled">
            Rewound
          </Badge>
        )}
        <ClockTime time={batch.started_at} />
      </p>
      {batch.user_prompt === null ? (
        <p className="muted">This prompt has not been captured.</p>
      ) : (
        <Folded text={batch.user_prompt} lines={batch.origin === 'human' ? 10 : 2}>
          {(shown) => (
            <p className="plain-text" dir="auto">
              {shown}
            </p>
          )}
        </Folded>
      )}
      {batch.attachments.length > 0 && (
        <div className="cluster attachments">
          {batch.attachments.map((attachment) => (
            <AttachmentView key={attachment.id} sessionId={sessionId} attachment={attachment} />
          ))}
        </div>
      )}
    </article>
  );
});

export const Answer = memo(function Answer({ author, text }: { author: string; text: string }): ReactNode {
  return (
    <article className="answer" aria-label="Answer">
      <p className="message-header">
        <strong>{author}</strong>
      </p>
      <Folded text={text} lines={120}>
        {(shown) => <Markdown text={shown} />}
      </Folded>
    </article>
  );
});

/** The user's words are shown as typed. Plans and summaries are the agent's Markdown, and long. */
export const RemarkView = memo(function RemarkView({ remark: { kind, text, at } }: { remark: Remark }): ReactNode {
  const isUsers = kind === 'correction' || kind === 'decision';
  return (
    <article className="remark" data-by={isUsers ? 'user' : 'agent'} aria-label={REMARK_LABELS[kind]}>
      <p className="message-header">
        <strong>{REMARK_LABELS[kind]}</strong>
        <ClockTime time={at} />
      </p>
      <Folded text={text} lines={isUsers ? 10 : 6}>
        {(shown) =>
          isUsers ? (
            <p className="plain-text" dir="auto">
              {shown}
            </p>
          ) : (
            <Markdown text={shown} />
          )
        }
      </Folded>
    </article>
  );
});
