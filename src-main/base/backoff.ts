/** How long to wait after so many failures in a row: `first` after one, doubling with each further one up to `longest`. */
export function backoff(failures: number, first: number, longest: number): number {
  return Math.min(first * 2 ** Math.max(0, failures - 1), longest);
}
