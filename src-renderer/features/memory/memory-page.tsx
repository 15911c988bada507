import './memory.css';
import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Tab, TabList, Tabs } from 'react-aria-components';
import { useLocation } from 'wouter';
import { create } from 'zustand';
import { useBack } from '../../app/addresses.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { useProjectScope } from '../../app/project-scope.ts';
import { Button } from '../../ui/button.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { TabPanel } from '../../ui/tab-panel.tsx';
import { Briefing } from './briefing.tsx';
import { Proposals } from './proposals.tsx';
import { FROM_MEMORY, SporeCard } from './spore-card.tsx';
import { NewSpore } from './spore-dialogs.tsx';
import { SporeList } from './spore-list.tsx';

/** Outlives the page, so that coming back from a spore or a turn finds the same tab. */
const useTab = create<{ tab: string }>(() => ({ tab: 'active' }));

export function MemoryPage(): ReactNode {
  const { tab } = useTab();
  const { project } = useProjectScope();
  const [writing, setWriting] = useState(false);
  const actions = (
    <>
      <TabList className="tabs" aria-label="Memory">
        <Tab id="active">Spores</Tab>
        <Tab id="superseded">History</Tab>
        <Tab id="briefing">Briefing</Tab>
      </TabList>
      <Button icon={Plus} onPress={() => setWriting(true)}>
        New spore
      </Button>
    </>
  );
  return (
    <>
      <Tabs className="tabbed" selectedKey={tab} onSelectionChange={(key) => useTab.setState({ tab: String(key) })}>
        <Page title="Memory" actions={actions}>
          <TabPanel id="active">
            <Proposals />
            <SporeList key={project} status="active" />
          </TabPanel>
          <TabPanel id="superseded">
            <SporeList key={project} status="inactive" />
          </TabPanel>
          <TabPanel id="briefing">
            <Briefing />
          </TabPanel>
        </Page>
      </Tabs>
      {writing && <NewSpore onClose={() => setWriting(false)} />}
    </>
  );
}

export function SporePage({ id }: { id: string }): ReactNode {
  const query = useQuery('spore', { id });
  const back = useBack(FROM_MEMORY.back);
  const [, navigate] = useLocation();
  return (
    <Page title="Spore" subtitle={<p className="caption">Id {id}</p>} back={back}>
      <Loaded query={query} what="this spore">
        {(spore) => (
          <div className="card">
            <SporeCard
              spore={spore}
              showProject
              lines={60}
              onForgotten={() => navigate(back.href, { replace: true })}
            />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
