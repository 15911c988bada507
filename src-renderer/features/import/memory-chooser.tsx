import './import.css';
import { Fragment, type ReactNode, useId, useState } from 'react';
import { countMemories, hasChanges, outcomesOf, placesOf, routineOf } from '../../../src-shared/memory-report.ts';
import { MEMORY_SOURCE_LABELS, type MemorySource } from '../../../src-shared/memory-sources.ts';
import type { SourceReport } from '../../../src-shared/operations/memories.ts';
import { useAction } from '../../app/daemon/use-action.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { CappedList } from '../../ui/capped-list.tsx';
import { Card } from '../../ui/card.tsx';
import { Checkbox } from '../../ui/checkbox.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { type Option, Select } from '../../ui/select.tsx';
import { Notice } from '../../ui/states.tsx';
import { hasFolder } from '../projects/project-lists.ts';
import { ImportBar } from './import-bar.tsx';

/** The project folder, or `personal`, that the user chose for each name that Hypha could not place. */
type Places = ReadonlyMap<string, string | undefined>;

interface Props {
  /** A control for leaving, shown beside the import button. */
  leave?(imported: boolean): ReactNode;
}

/** The memories that other programs keep, to choose from and import. */
export function ExistingMemories({ leave }: Props): ReactNode {
  const preview = useQuery('memories_preview', {});
  return (
    <>
      <Loaded query={preview} what="other programs’ memories">
        {({ sources }) =>
          sources.length > 0 && <MemoryChooser found={sources} onChange={preview.retry} leave={leave} />
        }
      </Loaded>
      {leave && !preview.data?.sources.length && <div className="cluster first-run-actions">{leave(false)}</div>}
    </>
  );
}

function MemoryChooser({ found, onChange, leave }: Props & { found: SourceReport[]; onChange(): void }): ReactNode {
  const start = useAction('memories_import');
  const [ticks, setTicks] = useState<Partial<Record<MemorySource, boolean>>>({});
  const [places, setPlaces] = useState<Places>(new Map());
  const projects = useQuery('projects', {}).data?.projects.filter(hasFolder) ?? [];
  const options = [
    { value: 'personal', label: 'Personal' },
    ...projects.map(({ name, root }) => ({
      value: root,
      label: projects.some((other) => other.name === name && other.root !== root) ? root : name,
    })),
  ];

  const placedOf = ({ unplaced }: SourceReport): SourceReport['unplaced'] =>
    unplaced.filter(({ name }) => places.get(name));
  const hasWork = (report: SourceReport): boolean => hasChanges(report) || placedOf(report).length > 0;
  const canImport = (report: SourceReport): boolean => hasWork(report) || (report.followable && !report.followed);
  const chosen = found.filter((report) => canImport(report) && (ticks[report.source] ?? hasWork(report)));
  const placed = chosen.flatMap(placedOf);
  const waiting = sum([...chosen.map(({ added, changed }) => added + changed), ...placed.map((one) => one.memories)]);

  async function importChosen(): Promise<void> {
    const place = placed.map(({ name }) => `${name}=${places.get(name)}`);
    await start.run({ sources: chosen.map(({ source }) => source), place });
    onChange();
  }

  return (
    <div className="import-section">
      <Card title="Memories on this computer">
        {found.map((report) => (
          <Fragment key={report.source}>
            <SourceRow
              report={report}
              ticked={chosen.includes(report)}
              disabled={!canImport(report)}
              onTick={(on) => setTicks({ ...ticks, [report.source]: on })}
              onUnfollow={onChange}
            />
            <CappedList items={report.unplaced}>
              {(unplaced) => (
                <UnplacedRow
                  key={unplaced.name}
                  unplaced={unplaced}
                  options={options}
                  value={places.get(unplaced.name)}
                  onChange={(place) => setPlaces(new Map(places).set(unplaced.name, place))}
                />
              )}
            </CappedList>
            <CappedList items={report.problems}>
              {({ path, message }) => (
                <div key={path} className="row import-detail">
                  <Notice tone="warning">
                    <code>{path}</code>: {message}
                  </Notice>
                </div>
              )}
            </CappedList>
          </Fragment>
        ))}
      </Card>
      <ImportBar
        error={start.error}
        status={
          [start.result && resultOf(start.result.sources), waiting > 0 && `${countMemories(waiting)} to import`]
            .filter(Boolean)
            .join(' ') || 'Nothing new is ticked'
        }
      >
        {leave?.(start.result !== undefined)}
        <Button variant="primary" isDisabled={chosen.length === 0} isPending={start.pending} onPress={importChosen}>
          Import memories
        </Button>
      </ImportBar>
    </div>
  );
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

function resultOf(reports: SourceReport[]): string {
  const stored = sum(reports.map(({ added, changed }) => added + changed));
  return stored > 0 ? `Imported ${countMemories(stored)}.` : 'Nothing was new.';
}

interface SourceRowProps {
  report: SourceReport;
  ticked: boolean;
  disabled: boolean;
  onTick(ticked: boolean): void;
  onUnfollow(): void;
}

function SourceRow({ report, ticked, disabled, onTick, onUnfollow }: SourceRowProps): ReactNode {
  const { source, followable, followed } = report;
  const name = MEMORY_SOURCE_LABELS[source];
  const id = useId();
  const unfollow = useAction('memories_unfollow');
  const details = [
    [outcomesOf(report, false), placesOf(report)].filter(Boolean).join(' · '),
    routineOf(report),
    followable && !followed && `Once imported, they are followed as ${name} changes them`,
  ];
  return (
    <div className="row">
      <Checkbox id={id} label={`Import the memories of ${name}`} value={ticked} disabled={disabled} onChange={onTick} />
      <label className="grow" htmlFor={id} title={report.stores.join('\n')}>
        <p className="project-name">
          <span className="row-title">{name}</span>
          {followed && <Badge>Followed</Badge>}
        </p>
        {details.map(
          (detail) =>
            detail && (
              <p key={detail} className="caption">
                {detail}
              </p>
            ),
        )}
        {unfollow.error && <Notice tone="danger">{unfollow.error}</Notice>}
      </label>
      {report.memories > 0 && <p className="project-figures">{countMemories(report.memories)}</p>}
      {followed && (
        <Button
          aria-label={`Stop following ${name}`}
          isPending={unfollow.pending}
          onPress={() => unfollow.run({ sources: [source] }).then(onUnfollow)}
        >
          Stop following
        </Button>
      )}
    </div>
  );
}

interface UnplacedRowProps {
  unplaced: SourceReport['unplaced'][number];
  options: Option<string>[];
  value: string | undefined;
  onChange(place: string | undefined): void;
}

/** A name alone could mean any of several projects, so a suggestion is listed first but never chosen for the user. */
function UnplacedRow({
  unplaced: { name, memories, suggestion },
  options,
  value,
  onChange,
}: UnplacedRowProps): ReactNode {
  return (
    <div className="row import-detail">
      <p className="caption grow">
        Choose a project for {countMemories(memories)} of “{name}”
      </p>
      <Select
        label={`The project of ${name}`}
        noneLabel="Leave out for now"
        options={options.toSorted((a, b) => Number(b.value === suggestion) - Number(a.value === suggestion))}
        value={value}
        onChange={onChange}
      />
    </div>
  );
}
