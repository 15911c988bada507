import { type ReactNode, useState } from 'react';

// More rows than fit a window, yet few enough to redraw at every live update.
const SHOWN_AT_FIRST = 40;

/** The first rows of a card's list, and the rest when the user asks. */
export function CappedList<Item>({ items, children }: { items: Item[]; children(item: Item): ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      {(open ? items : items.slice(0, SHOWN_AT_FIRST)).map(children)}
      {items.length > SHOWN_AT_FIRST && (
        <div className="row">
          <button type="button" className="text-button" aria-expanded={open} onClick={() => setOpen(!open)}>
            {open ? 'Show fewer' : `Show all ${items.length.toLocaleString('en')}`}
          </button>
        </div>
      )}
    </>
  );
}
