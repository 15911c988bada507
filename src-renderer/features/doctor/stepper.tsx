import { ChevronRight, Wrench } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { LAYER_QUESTIONS, type Layer, REMEDIES } from '../../../src-shared/operations/doctor.ts';
import { Button } from '../../ui/button.tsx';
import { Code, WithCommands } from '../../ui/code.tsx';
import { Command } from '../../ui/command.tsx';
import { LAYER_NAMES, LAYER_ROLES, STATUS_LABELS, StatusMark, scrollIntoViewOnMount } from './layers.tsx';
import type { Examiner } from './use-diagnosis.ts';

export function Stepper({ layers, examiner }: { layers: Layer[]; examiner: Examiner }): ReactNode {
  return (
    <ol className="card stepper" aria-label="Layers" aria-busy={examiner.working !== null}>
      {layers.map((layer) => (
        <Step key={`${layer.id} ${layer.status}`} layer={layer} examiner={examiner} />
      ))}
    </ol>
  );
}

function Step({ layer, examiner }: { layer: Layer; examiner: Examiner }): ReactNode {
  const { id, status, summary, evidence, command } = layer;
  const failed = status === 'fail';
  const [open, setOpen] = useState(failed);
  const body = useId();
  return (
    <li className="step" data-status={status} aria-label={LAYER_NAMES[id]} aria-current={failed ? 'step' : undefined}>
      <h2>
        <button type="button" aria-expanded={open} aria-controls={body} onClick={() => setOpen(!open)}>
          <StatusMark status={status} />
          <span className="grow">
            {LAYER_QUESTIONS[id]}
            {!open && status !== 'not_reached' && (
              <span className="step-summary caption truncate">
                <WithCommands text={summary} />
              </span>
            )}
          </span>
          <span className="step-status caption" aria-hidden>
            {STATUS_LABELS[status]}
          </span>
          <ChevronRight className="step-chevron" />
        </button>
      </h2>
      <div id={body} className="step-body" hidden={!open}>
        <p>
          <WithCommands text={summary} />
        </p>
        {failed && <Remedy layer={layer} examiner={examiner} />}
        {evidence.length > 0 && (
          <Part title="Evidence">
            <Code text={evidence.join('\n')} />
          </Part>
        )}
        {command && (
          <Part title="See it for yourself">
            <Command>{command}</Command>
          </Part>
        )}
        <p className="caption">
          {LAYER_ROLES[id]} {layer.cause && <code className="step-cause">{layer.cause}</code>}
        </p>
      </div>
    </li>
  );
}

function Remedy({ layer: { fix, remedy }, examiner }: { layer: Layer; examiner: Examiner }): ReactNode {
  const { working, failure } = examiner;
  return (
    <div ref={scrollIntoViewOnMount} className="remedy">
      <div className="grow">
        <h3>What to do</h3>
        {fix && (
          <p>
            <WithCommands text={fix} />
          </p>
        )}
        {failure?.work === 'fix' && (
          <p className="toned" data-tone="danger" role="alert">
            The fix did not work: {failure.message}
          </p>
        )}
      </div>
      {remedy && (
        <Button variant="primary" icon={Wrench} isPending={working === 'fix'} onPress={examiner.fix}>
          {REMEDIES[remedy]}
        </Button>
      )}
    </div>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="step-part">
      <h3 className="caption">{title}</h3>
      {children}
    </div>
  );
}
