import './memory.css';
import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Tab, TabList, Tabs } from 'react-aria-components';
import { useLocation } from 'wouter';
import { useBack } from '../../app/addresses.ts';
import { useQuery } from '../../app/daemon/use-query.ts';
import { useProjectScope } from '../../app/project-scope.ts';
import { Button } from '../../ui/button.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Page } from '../../ui/page.tsx';
import { TabPanel } from '../../ui/tab-panel.tsx';
import { AuditTab } from './audit-tab.tsx';
import { Briefing } from './briefing.tsx';
import { FROM_MEMORY, type MemoryTab, showMemoryTab, useTab } from './navigation.ts';
import { Proposals } from './proposals.tsx';
import { NewRule } from './rules/rule-dialogs.tsx';
import { RulesTab } from './rules/rules-tab.tsx';
import { SuggestionCount } from './rules/suggestions.tsx';
import { SporeCard } from './spore-card.tsx';
import { NewSpore } from './spore-dialogs.tsx';
import { SporeList } from './spore-list.tsx';

export function MemoryPage(): ReactNode {
  const { tab } = useTab();
  const { project } = useProjectScope();
  const [writing, setWriting] = useState(false);
  const NewDialog = tab === 'rules' ? NewRule : NewSpore;
  const actions = (
    <>
      <TabList className="tabs memory-tabs" aria-label="Memory">
        <Tab id="active">Spores</Tab>
        <Tab id="rules">
          Rules <SuggestionCount />
        </Tab>
        <Tab id="superseded">History</Tab>
        <Tab id="briefing">Briefing</Tab>
        <Tab id="audit">Audit</Tab>
      </TabList>
      <Button icon={Plus} onPress={() => setWriting(true)}>
        {tab === 'rules' ? 'New rule' : 'New spore'}
      </Button>
    </>
  );
  return (
    <>
      <Tabs className="tabbed" selectedKey={tab} onSelectionChange={(key) => showMemoryTab(key as MemoryTab)}>
        <Page title="Memory" actions={actions}>
          <TabPanel id="active">
            <Proposals />
            <SporeList key={project} status="active" />
          </TabPanel>
          <TabPanel id="rules">
            <RulesTab key={project} />
          </TabPanel>
          <TabPanel id="superseded">
            <SporeList key={project} status="inactive" />
          </TabPanel>
          <TabPanel id="briefing">
            <Briefing />
          </TabPanel>
          <TabPanel id="audit">
            <AuditTab key={project} />
          </TabPanel>
        </Page>
      </Tabs>
      {writing && <NewDialog onClose={() => setWriting(false)} />}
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
