import '../memory.css';
import { type ReactNode, useEffect, useState } from 'react';
import { Link } from 'wouter';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { count } from '../../../../src-shared/count.ts';
import type { RuleSuggestion } from '../../../../src-shared/operations/rule-suggestions.ts';
import { sessionHref } from '../../../app/addresses.ts';
import { useAction } from '../../../app/daemon/use-action.ts';
import { useQuery } from '../../../app/daemon/use-query.ts';
import { switchProject, useProjectScope } from '../../../app/project-scope.ts';
import { Badge } from '../../../ui/badge.tsx';
import { Button } from '../../../ui/button.tsx';
import { Card } from '../../../ui/card.tsx';
import { WithCommands } from '../../../ui/code.tsx';
import { firstLines } from '../../../ui/folded-text.tsx';
import { handFocusOn } from '../../../ui/hand-focus-on.ts';
import { Loaded } from '../../../ui/loaded.tsx';
import { Notice } from '../../../ui/states.tsx';
import { RelativeTime } from '../../../ui/time.tsx';
import { describeTurn } from '../labels.ts';
import { FROM_MEMORY, showMemoryTab } from '../navigation.ts';
import { EditSuggestion } from './rule-dialogs.tsx';
import { RuleText } from './rule-text.tsx';

// Two quotes show that it was repeated, and leave ten suggestions quick to read.
const QUOTES_AT_FIRST = 2;
// The introduction leaves room in the smallest window for what it is put above.
const INTRODUCED = 4;

/** Suggestions lead other pages until the user has seen them on the Rules tab, or has put them off. */
const useIntroduction = create(persist(() => ({ over: false }), { name: 'hypha.rule-suggestions' }));
const endIntroduction = (): void => void useIntroduction.setState({ over: true });

/** The first rules that a history suggests, for the top of the pages that the user sees after importing it. */
export function FirstSuggestions({ onReview }: { onReview?(): void }): ReactNode {
  const { over } = useIntroduction();
  const suggestions = useQuery('rules_suggested', over ? null : { all: true }).data?.suggestions ?? [];
  if (over || suggestions.length === 0) return null;

  function review(): void {
    switchProject(undefined);
    showMemoryTab('rules');
    onReview?.();
  }

  return (
    <Card title="Suggested rules">
      {suggestions.slice(0, INTRODUCED).map((suggestion) => (
        <div key={suggestion.id} className="row compact">
          <span className="grow truncate spore-text" dir="auto" title={suggestion.text}>
            <WithCommands text={suggestion.text} />
          </span>
          <span className="facts">{describeOrigin(suggestion)}</span>
        </div>
      ))}
      <div className="row">
        <p className="grow caption">Approve one, and your agents are told it without your saying it again.</p>
        <Button onPress={endIntroduction}>Later</Button>
        <Link className="button" data-variant="primary" href="/memory" onClick={review}>
          Review {count(suggestions.length, 'suggestion')}
        </Link>
      </div>
    </Card>
  );
}

export function SuggestionCount(): ReactNode {
  const waiting = useQuery('rules_suggested', useProjectScope()).data?.suggestions.length;
  if (!waiting) return null;
  return (
    <Badge tone="accent" title="Suggested rules that await your approval">
      {waiting}
    </Badge>
  );
}

/** The suggestions that wait for the user. With none, it shows nothing. */
export function Suggestions(): ReactNode {
  const scope = useProjectScope();
  const query = useQuery('rules_suggested', scope);
  // A decision shows at once, since the list can take seconds to be mined again.
  const [decided, setDecided] = useState<string[]>([]);
  const suggestions = query.data?.suggestions.filter(({ id }) => !decided.includes(id)) ?? [];
  const isShowingSome = suggestions.length > 0;
  useEffect(() => {
    if (isShowingSome) endIntroduction();
  }, [isShowingSome]);
  return (
    <Loaded query={query} what="suggested rules">
      {() =>
        isShowingSome && (
          <Card title="Suggested" action={<span className="caption">None holds until you approve it</span>}>
            {suggestions.map((suggestion) => (
              <SuggestionCard
                key={suggestion.id}
                suggestion={suggestion}
                showProject={scope.all}
                onDecided={() => setDecided((ids) => [...ids, suggestion.id])}
              />
            ))}
          </Card>
        )
      }
    </Loaded>
  );
}

function describeOrigin({ author, teammate, sessions }: RuleSuggestion): string {
  if (author === 'teammate') return `Written by ${teammate ?? 'a teammate'}`;
  return author === 'agent' ? 'Suggested by an agent' : `You said it in ${count(sessions, 'session')}`;
}

interface CardProps {
  suggestion: RuleSuggestion;
  showProject: boolean;
  onDecided(): void;
}

function SuggestionCard({ suggestion, showProject, onDecided }: CardProps): ReactNode {
  const approve = useAction('rules_approve');
  const dismiss = useAction('rules_dismiss');
  const [editing, setEditing] = useState(false);
  const { id, text, project_name, sources } = suggestion;
  const error = approve.error ?? dismiss.error;
  return (
    <article ref={handFocusOn} className="spore proposal" aria-label={firstLines(text, 1)} tabIndex={-1}>
      <header>
        {suggestion.block && <Badge tone="warning">Blocks</Badge>}
        <p className="facts grow">
          {showProject && <span>{project_name}</span>}
          <span>{describeOrigin(suggestion)}</span>
        </p>
        <Button
          variant="quiet"
          isPending={dismiss.pending}
          onPress={async () => (await dismiss.run({ id })) && onDecided()}
        >
          Dismiss
        </Button>
        <Button onPress={() => setEditing(true)}>Edit…</Button>
        <Button
          variant="primary"
          isPending={approve.pending}
          onPress={async () => (await approve.run({ id })) && onDecided()}
        >
          Approve
        </Button>
      </header>
      <RuleText {...suggestion} />
      <Quotes sources={sources} />
      {error && <Notice tone="danger">{error}</Notice>}
      {editing && <EditSuggestion suggestion={suggestion} onApproved={onDecided} onClose={() => setEditing(false)} />}
    </article>
  );
}

function Quotes({ sources }: Pick<RuleSuggestion, 'sources'>): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      {(open ? sources : sources.slice(0, QUOTES_AT_FIRST)).map(({ session_id, prompt_number, agent, at, quote }) => (
        <blockquote key={`${session_id} ${prompt_number} ${quote}`} className="spore-quote rule-quote caption">
          <p className="grow plain-text" dir="auto">
            {quote}
          </p>
          <Link href={sessionHref(session_id, 'prompt', prompt_number)} state={FROM_MEMORY}>
            {describeTurn(agent, prompt_number)}, <RelativeTime time={at} />
          </Link>
        </blockquote>
      ))}
      {sources.length > QUOTES_AT_FIRST && (
        <button type="button" className="text-button" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? 'Show fewer' : `Show ${count(sources.length, 'quote')}`}
        </button>
      )}
    </>
  );
}
