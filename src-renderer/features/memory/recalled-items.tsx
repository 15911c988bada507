import './memory.css';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RecalledItem } from '../../../src-shared/operations/recall.ts';
import { type Back, sessionHref, sporeHref } from '../../app/addresses.ts';
import { WithCommands } from '../../ui/code.tsx';
import { FoldedText } from '../../ui/folded-text.tsx';

/** What an agent is told, each item with why it was chosen and a link to where it came from. */
export function RecalledItems({ items, back }: { items: RecalledItem[]; back: Back }): ReactNode {
  return (
    <ul className="rows">
      {items.map((item) => (
        <li key={`${item.spore_id} ${item.session_id} ${item.prompt_number} ${item.text}`} className="recalled">
          <FoldedText text={item.text} lines={3}>
            {(shown) => (
              <p className="plain-text spore-text" dir="auto">
                <WithCommands text={shown} />
              </p>
            )}
          </FoldedText>
          <p className="caption">
            <span className="grow">Why: {item.reason}</span>
            <Source item={item} back={back} />
          </p>
        </li>
      ))}
    </ul>
  );
}

function Source({
  item: { spore_id, session_id, prompt_number },
  back,
}: {
  item: RecalledItem;
  back: Back;
}): ReactNode {
  if (spore_id !== null) {
    return (
      <Link href={sporeHref(spore_id)} state={{ back }}>
        Open the spore
      </Link>
    );
  }
  return (
    session_id && (
      <Link href={sessionHref(session_id, 'prompt', prompt_number)} state={{ back }}>
        {prompt_number === null ? 'Open the session' : `Open turn ${prompt_number}`}
      </Link>
    )
  );
}
