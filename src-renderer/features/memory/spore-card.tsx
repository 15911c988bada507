import { Braces, CornerDownRight, FileText, Import, MessageSquare, Pin, PinOff } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { MEMORY_SOURCE_LABELS } from '../../../src-shared/memory-sources.ts';
import { type Spore, STATUS_LABELS, statusReason } from '../../../src-shared/operations/spores.ts';
import { sessionHref, sporeHref } from '../../app/addresses.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { WithCommands } from '../../ui/code.tsx';
import { FoldedText, firstLines } from '../../ui/folded-text.tsx';
import { Menu, MenuItem } from '../../ui/menu.tsx';
import { Notice } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { describeAuthor, describeTurn, TYPE_LABELS } from './labels.ts';
import { FROM_MEMORY } from './navigation.ts';
import { PersonalBadge } from './owner.tsx';
import { EditSpore, ForgetSpore, SporeEdits, StaySpore, SupersedeSpore } from './spore-dialogs.tsx';

const DIALOGS = { edit: EditSpore, edits: SporeEdits, supersede: SupersedeSpore, stay: StaySpore, forget: ForgetSpore };

interface Props {
  spore: Spore;
  showProject: boolean;
  /** How much of a long spore shows at first. */
  lines?: number;
  onForgotten?(): void;
}

export function SporeCard({ spore, showProject, lines = 5, onForgotten }: Props): ReactNode {
  const [asking, setAsking] = useState<keyof typeof DIALOGS | null>(null);
  const pin = useAction('spore_edit');
  const Asking = asking && DIALOGS[asking];
  const { status, imported } = spore;
  const active = status === 'active';
  const editable = status !== 'superseded';
  const pinVerb = spore.pinned ? 'Unpin' : 'Pin';
  return (
    <article className="spore" aria-label={firstLines(spore.content, 1)} data-status={spore.status}>
      <header>
        <Badge>{TYPE_LABELS[spore.type]}</Badge>
        {spore.personal && <PersonalBadge />}
        {spore.stay && <Badge title="Sync leaves it on this machine">Stays here</Badge>}
        {imported?.routine && <Badge>Routine</Badge>}
        {active && spore.pinned && <Badge tone="accent">Pinned</Badge>}
        {active && spore.freshness === 'needs_check' && <Badge tone="warning">Needs a check</Badge>}
        {active && spore.freshness === 'gone' && (
          <Badge tone="danger">{spore.teammate ? 'Code is not here' : 'Code is gone'}</Badge>
        )}
        {status !== 'active' && <Badge tone={editable ? undefined : 'warning'}>{STATUS_LABELS[status]}</Badge>}
        <p className="facts grow">
          {showProject && !spore.personal && <span>{spore.project_name}</span>}
          {imported && <span>Imported from {MEMORY_SOURCE_LABELS[imported.source]}</span>}
          {(spore.author !== 'imported' || spore.teammate) && <span>{describeAuthor(spore)}</span>}
          <RelativeTime time={spore.created_at} />
          {spore.edits > 0 && <span>Edited</span>}
        </p>
        {editable && (
          <Button
            variant="quiet"
            icon={spore.pinned ? PinOff : Pin}
            aria-label={`${pinVerb} this spore`}
            isPending={pin.pending}
            onPress={() => pin.run({ id: spore.id, pinned: !spore.pinned })}
          />
        )}
        <Menu label="Actions for this spore">
          {editable && <MenuItem onAction={() => setAsking('edit')}>Edit…</MenuItem>}
          {spore.edits > 0 && <MenuItem onAction={() => setAsking('edits')}>Earlier versions…</MenuItem>}
          {editable && <MenuItem onAction={() => setAsking('supersede')}>Supersede…</MenuItem>}
          <MenuItem onAction={() => setAsking('stay')}>
            {spore.stay ? 'Let it sync…' : 'Keep on this machine…'}
          </MenuItem>
          <MenuItem danger onAction={() => setAsking('forget')}>
            Forget…
          </MenuItem>
        </Menu>
      </header>
      <FoldedText text={spore.content} lines={lines}>
        {(shown) => (
          <p className="plain-text spore-text" dir="auto">
            <WithCommands text={shown} />
          </p>
        )}
      </FoldedText>
      <References spore={spore} />
      {!active && editable && <p className="caption">{statusReason(spore)}</p>}
      {active && spore.warning && <Staleness spore={spore} />}
      {spore.superseded_by !== null && <Replacement key={spore.superseded_by} id={spore.superseded_by} />}
      {pin.error && (
        <Notice tone="danger">
          Could not {pinVerb.toLowerCase()} it: {pin.error}
        </Notice>
      )}
      {Asking && <Asking spore={spore} onForgotten={onForgotten} onClose={() => setAsking(null)} />}
    </article>
  );
}

function References({ spore: { files, anchors, sources, imported } }: { spore: Spore }): ReactNode {
  if (files.length + sources.length === 0 && !imported) return null;
  const unanchored = files.filter((file) => !anchors.some(({ path }) => path === file));
  return (
    <ul className="spore-references caption">
      {imported && (
        <li>
          <Import />
          {imported.line === null ? imported.path : `${imported.path}:${imported.line}`}
        </li>
      )}
      {sources.map(({ session_id, prompt_number, agent }) => (
        <li key={`${session_id} ${prompt_number}`}>
          <MessageSquare />
          <Link href={sessionHref(session_id, 'prompt', prompt_number)} state={FROM_MEMORY}>
            {describeTurn(agent, prompt_number)}
          </Link>
        </li>
      ))}
      {[...anchors, ...unanchored.map((path) => ({ path, symbol: null }))].map(({ path, symbol }) => (
        <li key={`${path} ${symbol}`}>
          {symbol ? <Braces /> : <FileText />}
          {symbol ? `${symbol} in ${path}` : path}
        </li>
      ))}
    </ul>
  );
}

function Replacement({ id }: { id: number }): ReactNode {
  const { data, error } = useQuery('spore', { id });
  return (
    <p className="spore-replacement">
      <CornerDownRight />
      <span className="muted">Replaced by</span>
      <Link className="grow truncate" href={sporeHref(id)}>
        {error ?? data?.content ?? 'a newer spore'}
      </Link>
    </p>
  );
}

/** Says how a spore's code has changed, with a button to confirm that the spore still holds. */
function Staleness({ spore: { id, freshness, warning, fresh_in } }: { spore: Spore }): ReactNode {
  const confirm = useAction('spore_confirm');
  const isGone = freshness === 'gone';
  return (
    <Notice tone={isGone ? 'neutral' : 'warning'}>
      <div className="spore-staleness">
        <p className="grow">
          {warning}. {isGone ? 'Agents here are not told this.' : 'Agents are told this with a warning.'}
          {fresh_in.length > 0 && ` It still holds in ${fresh_in.join(', ')}.`}
          {confirm.error && ` Could not confirm it: ${confirm.error}`}
        </p>
        <Button isPending={confirm.pending} onPress={() => confirm.run({ id })}>
          Still true
        </Button>
      </div>
    </Notice>
  );
}
