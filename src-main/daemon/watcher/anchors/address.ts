import type { Address } from '../../store/watcher/anchors.ts';

/** `Cart.total`, or null for a file. */
export const symbolAt = ({ name, parent }: Address): string | null => (parent ? `${parent}.${name}` : name);

export const isSameAddress = (a: Address, b: Address): boolean =>
  a.path === b.path && a.name === b.name && a.parent === b.parent;

export const describeAddress = (address: Address): string =>
  address.name === null ? address.path : `${symbolAt(address)} in ${address.path}`;
