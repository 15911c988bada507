/** "1 prompt", "5,000 tool calls". */
export function count(amount: number, noun: string, plural: string = `${noun}s`): string {
  // Not `toLocaleString`, whose locale data would stay in the idle daemon's memory.
  const digits = String(amount).replace(/\B(?=(\d{3})+$)/g, ',');
  return `${digits} ${amount === 1 ? noun : plural}`;
}
