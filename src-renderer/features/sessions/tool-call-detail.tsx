import { Fragment, type ReactNode } from 'react';
import type { Output } from '../../../src-shared/operations/index.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Code, Diff } from '../../ui/code.tsx';
import { Folded } from '../../ui/folded.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Notice } from '../../ui/states.tsx';

export function ToolCallDetail({ sessionId, id }: { sessionId: string; id: number }): ReactNode {
  const query = useQuery('activity', { session_id: sessionId, id });
  return (
    <div className="call-detail card stack">
      <Loaded query={query} what="this tool call">
        {(call) => (
          <>
            {call.truncated && <Notice tone="neutral">This call was too large to keep whole, so it was cut.</Notice>}
            {call.file_paths.length > 1 && (
              <Part label="Files">
                <Code text={call.file_paths.join('\n')} />
              </Part>
            )}
            {call.diff ? (
              <>
                <Diff text={call.diff} />
                {/* The diff says it all, unless the edit failed. */}
                <details open={call.success === false}>
                  <summary className="caption">Input and output</summary>
                  <InputAndOutput {...call} />
                </details>
              </>
            ) : (
              <InputAndOutput {...call} />
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

type Exchange = Pick<Output<'activity'>, 'input' | 'output' | 'success'> & {
  output_pruned?: boolean;
  refused?: boolean;
};

const PRUNED = 'Pruned to save space. Settings, under Storage, says how long output is kept.';

export function InputAndOutput({ input, output, output_pruned, success, refused }: Exchange): ReactNode {
  return (
    <div className="stack">
      <Part label="Input">
        <Fields input={input} />
      </Part>
      <Part label={refused ? 'Refusal' : success === false ? 'Error' : 'Output'}>
        {output ? <Code text={output.trimEnd()} /> : <p className="muted">{output_pruned ? PRUNED : 'None'}</p>}
      </Part>
    </div>
  );
}

function Part({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <figure>
      <figcaption className="caption">{label}</figcaption>
      {children}
    </figure>
  );
}

/** A tool's arguments by name, with their text as it was written rather than escaped. */
export function Fields({ input }: { input: unknown }): ReactNode {
  const fields = Object.entries(typeof input === 'object' ? (input ?? {}) : { value: input });
  if (fields.length === 0) return <p className="muted">None</p>;
  return (
    <dl className="call-fields">
      {fields.map(([name, value]) => (
        <Fragment key={name}>
          <dt className="caption">{name.replaceAll('_', ' ')}</dt>
          <dd>
            <Folded text={typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '')} lines={4}>
              {(shown) => <pre className="plain-text">{shown}</pre>}
            </Folded>
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}
