import { create } from 'zustand';

export type MemoryTab = 'active' | 'rules' | 'superseded' | 'briefing' | 'audit';

/** Outlives the page, so that coming back from a spore or a turn finds the same tab. */
export const useTab = create<{ tab: MemoryTab }>(() => ({ tab: 'active' }));

export const showMemoryTab = (tab: MemoryTab): void => useTab.setState({ tab });

/** The id of a rule that the user has just written, until it has been brought into view from below the suggestions. */
export const useNewRule = create<number | null>(() => null);

export const FROM_MEMORY = { back: { href: '/memory', label: 'Back to Memory' } };
