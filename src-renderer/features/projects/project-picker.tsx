import './projects.css';
import { Check } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Autocomplete, Input, ListBox, ListBoxItem, TextField } from 'react-aria-components';
import type { Project } from '../../../src-shared/operations/projects.ts';
import { filterProjects } from './project-lists.ts';

// With more rows than this, typing a filter is quicker than scrolling.
const MOST_SHOWN = 50;
// No project's id starts with a colon.
const NONE = ':none';

interface Props {
  projects: Project[];
  /** Adds a first option that stands for no project. */
  noneLabel?: string;
  value: string | undefined;
  onPick(id: string | undefined): void;
}

/** A list of projects that is filtered by typing and navigated with the arrow keys. */
export function ProjectPicker({ projects, noneLabel, value, onPick }: Props): ReactNode {
  const [filter, setFilter] = useState('');
  const matches = filterProjects(projects, filter);
  const none = noneLabel && !filter ? [{ id: NONE, name: noneLabel, root: '' }] : [];
  return (
    <div className="project-picker">
      <Autocomplete inputValue={filter} onInputChange={setFilter}>
        <TextField className="field" aria-label="Find a project" autoFocus>
          <Input className="input" placeholder="Find a project" />
        </TextField>
        <ListBox
          aria-label="Projects"
          onAction={(key) => onPick(key === NONE ? undefined : String(key))}
          renderEmptyState={() => <p className="caption picker-note">No project matches.</p>}
        >
          {[...none, ...matches.slice(0, MOST_SHOWN)].map(({ id, name, root }) => (
            <ListBoxItem key={id} id={id} textValue={name} className="option">
              {id === (value ?? NONE) ? <Check role="img" aria-label="Chosen" /> : <span />}
              <div>
                <p className="truncate">{name}</p>
                {id !== NONE && <ProjectPath path={root} />}
              </div>
            </ListBoxItem>
          ))}
        </ListBox>
      </Autocomplete>
      {matches.length > MOST_SHOWN && (
        <p className="caption picker-note">Type to find {matches.length - MOST_SHOWN} more.</p>
      )}
    </div>
  );
}

/** A long path is cut at its start, since its end is what tells folders apart. */
export function ProjectPath({ path }: { path: string }): ReactNode {
  return (
    <p className="caption truncate project-path" title={path}>
      <bdi dir="ltr">{path || 'Sessions that name no folder'}</bdi>
    </p>
  );
}
