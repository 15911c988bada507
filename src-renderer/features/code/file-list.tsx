import { FileText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { fileHref } from '../../app/addresses.ts';
import { CappedList } from '../../ui/capped-list.tsx';
import { Card } from '../../ui/card.tsx';

interface RowProps {
  project: string;
  path: string;
  /** Details about the file, shown at the end of its row. */
  children?: ReactNode;
}

export function FileRow({ project, path, children }: RowProps): ReactNode {
  const nameStart = path.lastIndexOf('/') + 1;
  return (
    <Link className="row compact" href={fileHref(project, path)}>
      <FileText className="muted" />
      <span className="grow">
        <span className="muted">{path.slice(0, nameStart)}</span>
        {path.slice(nameStart)}
      </span>
      {children}
    </Link>
  );
}

/** A list of files that may be cut short: `paths` holds the first few of `total`. */
export function FileList(props: { title: string; project: string; paths: string[]; total: number }): ReactNode {
  const { title, project, paths, total } = props;
  const count = `${paths.length < total ? `The first ${paths.length} of ` : ''}${total.toLocaleString('en')}`;
  return (
    <Card title={title} action={<span className="caption">{count}</span>}>
      <CappedList items={paths}>{(path) => <FileRow key={path} project={project} path={path} />}</CappedList>
    </Card>
  );
}
