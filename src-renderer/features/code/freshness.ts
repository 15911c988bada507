import { CircleCheck, CircleDashed, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { Block } from '../../../src-shared/operations/blocks.ts';
import type { Tone } from '../../ui/badge.tsx';

interface Appearance {
  label: string;
  meaning: string;
  tone: Tone;
  icon: LucideIcon;
}

export const BLOCK_FRESHNESS: Record<Block['freshness'], Appearance> = {
  fresh: { label: 'Fresh', meaning: 'checks passed', tone: 'accent', icon: CircleCheck },
  stale: { label: 'Stale', meaning: 'changed since', tone: 'warning', icon: TriangleAlert },
  unverified: { label: 'Unverified', meaning: 'no receipt', tone: 'neutral', icon: CircleDashed },
};
