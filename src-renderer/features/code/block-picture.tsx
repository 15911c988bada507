import { MoveRight } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { count } from '../../../src-shared/count.ts';
import type { Block, BlockMap } from '../../../src-shared/operations/blocks.ts';
import { BOX, layOut } from './block-layout.ts';
import { BLOCK_FRESHNESS } from './freshness.ts';

// Room for the ring around the chosen block.
const MARGIN = 5;
// Below this scale the block names cannot be read, so the picture scrolls instead of shrinking.
const SMALLEST_SCALE = 0.7;

interface Props {
  map: BlockMap;
  chosen: string | undefined;
  onChoose(name: string): void;
}

export function BlockPicture({ map: { blocks, links }, chosen, onChoose }: Props): ReactNode {
  // Every live update brings new arrays, but seldom a new shape.
  const shape = JSON.stringify([blocks.map(({ name }) => name), links]);
  const { crowded, boxes, arrows, ...size } = useMemo(
    () => layOut(...(JSON.parse(shape) as Parameters<typeof layOut>)),
    [shape],
  );
  const [width, height] = [size.width + 2 * MARGIN, size.height + 2 * MARGIN];
  const isChosen = ({ from, to }: BlockMap['links'][number]): boolean => from === chosen || to === chosen;
  const byName = new Map(blocks.map((block) => [block.name, block]));
  return (
    <figure className="picture">
      <div className="picture-scroll" role="radiogroup" aria-label="Blocks">
        <svg
          role="presentation"
          viewBox={`${-MARGIN} ${-MARGIN} ${width} ${height}`}
          style={{ maxWidth: width, minWidth: width * SMALLEST_SCALE }}
        >
          <marker
            id="arrowhead"
            viewBox="0 0 8 8"
            refX="7"
            refY="4"
            markerWidth="8"
            markerHeight="8"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0,0.5 L8,4 L0,7.5 Z" fill="context-stroke" />
          </marker>
          {arrows
            .filter((arrow) => !crowded || isChosen(arrow))
            .map(({ from, to, weight, path }) => (
              <path
                key={`${from}\n${to}`}
                className="picture-arrow"
                d={path}
                strokeWidth={crowded ? 1.25 : Math.min(1 + Math.log10(weight), 2.5)}
                markerEnd="url(#arrowhead)"
                data-chosen={isChosen({ from, to, weight }) || undefined}
              >
                <title>{`${from} → ${to}: ${count(weight, 'import')}`}</title>
              </path>
            ))}
          {boxes.map(({ name, x, y }) => {
            const block = byName.get(name);
            return (
              <foreignObject key={name} x={x} y={y} {...BOX}>
                {block && <Box block={block} chosen={name === chosen} onChoose={() => onChoose(name)} />}
              </foreignObject>
            );
          })}
        </svg>
      </div>
      <figcaption className="caption">
        {Object.values(BLOCK_FRESHNESS).map(({ label, meaning, tone, icon: Icon }) => (
          <span key={label}>
            <Icon className="toned" data-tone={tone} />
            {label}: {meaning}
          </span>
        ))}
        <span>
          <MoveRight />
          Imports{crowded && ', to and from the chosen block'}
        </span>
      </figcaption>
    </figure>
  );
}

/** Each block is a radio button, so that the arrow keys move between blocks. */
function Box({ block, chosen, onChoose }: { block: Block; chosen: boolean; onChoose(): void }): ReactNode {
  const { label, tone, icon: Icon } = BLOCK_FRESHNESS[block.freshness];
  const files = count(block.file_count, 'file');
  return (
    <label className="picture-box" data-tone={tone} title={block.name}>
      <input
        type="radio"
        name="block"
        aria-label={`${block.name}: ${label}, ${files}`}
        checked={chosen}
        onChange={onChoose}
      />
      <strong className="truncate">{block.name}</strong>
      <span className="picture-box-state">
        <Icon />
        <span className="truncate">
          {label} · {files}
        </span>
      </span>
    </label>
  );
}
