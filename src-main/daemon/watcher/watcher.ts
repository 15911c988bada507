// The watcher follows the code in each worktree. It offers watches, insights about edits, and the map of blocks.
import { createAnchors } from './anchors/anchors.ts';
import { type Blocks, createBlocks } from './blocks/blocks.ts';
import type { WatcherContext } from './context.ts';
import { createInsights, type Insights } from './insights/insights.ts';
import { createWatcher, type Watcher } from './service/watch-service.ts';

/** What Hypha knows of the code: the watcher keeps the canopy true, and the rest follow its ticks. */
export interface Code {
  watcher: Watcher;
  insights: Insights;
  blocks: Blocks;
  close(): Promise<void>;
}

export function createCode(context: WatcherContext): Code {
  const anchors = createAnchors(context);
  const insights = createInsights(context);
  const blocks = createBlocks(context, (projectId) => watcher.isBusy(projectId));
  const watcher: Watcher = createWatcher(context, {
    listeners: [anchors.onTick, insights.onTick, blocks.onTick],
    onActivity: blocks.onActivity,
    reconcileDueAt: blocks.reconcileDueAt,
  });
  return {
    watcher,
    insights,
    blocks,
    async close() {
      await watcher.close();
      await blocks.close();
    },
  };
}
