// Projects says which project and grove a folder or a session belongs to. It offers the directory, and sessions' routes.
import type { Runtime } from '../runtime/context.ts';
import { createProjects, type Projects } from './directory.ts';
import { createRegistry, type Registry } from './routing.ts';

export interface Placed {
  projects: Projects;
  registry: Registry;
}

export function openProjects(runtime: Runtime): Placed {
  const projects = createProjects(runtime);
  return { projects, registry: createRegistry(runtime, projects) };
}
