/** The projects whose name or folder holds every word of `filter`. */
export function filterProjects<Item extends { name: string; root: string }>(projects: Item[], filter: string): Item[] {
  const words = filter.toLowerCase().split(/\s+/);
  return projects.filter(({ name, root }) => {
    const text = `${name} ${root}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** False for "No project", which collects the sessions that name no folder, and can only be listed or deleted. */
export function hasFolder({ root }: { root: string }): boolean {
  return root !== '';
}

export function isGone(project: { root: string; exists: boolean }): boolean {
  return hasFolder(project) && !project.exists;
}
