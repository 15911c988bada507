import { type ReactNode, useState } from 'react';
import type { Output } from '../../../src-shared/operations/index.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Card, Row } from '../../ui/card.tsx';
import { TextArea } from '../../ui/fields.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { RecalledItems } from './recalled-items.tsx';
import { FROM_MEMORY } from './spore-card.tsx';

// A pause in typing.
const SETTLE_MS = 300;

/** Shows what a prompt would bring to a new session, and why. */
export function TryPrompt({ project }: { project: string }): ReactNode {
  const [prompt, setPrompt] = useState('');
  const isTyped = prompt.trim() !== '';
  const query = useQuery('recall', isTyped ? { prompt, project } : null, { delayMs: SETTLE_MS });
  return (
    <Card title="What a prompt would bring">
      <div className="try-prompt">
        <TextArea
          label="Prompt"
          hint="Type what you would ask an agent. Nothing is recorded."
          rows={3}
          value={prompt}
          onChange={setPrompt}
        />
      </div>
      {isTyped && (
        <div aria-live="polite">
          <Loaded query={query} what="the notes">
            {(recalled) => <Notes {...recalled} />}
          </Loaded>
        </div>
      )}
    </Card>
  );
}

function Notes({ notes, notice }: Output<'recall'>): ReactNode {
  if (notes.length > 0) return <RecalledItems items={notes} back={FROM_MEMORY.back} />;
  return (
    <Row title="Nothing" detail={notice ?? 'No spore or earlier session has enough in common with this prompt.'} />
  );
}
