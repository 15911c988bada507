// The import rules. `npm run check` applies them, type-only imports included.

/** The parts of the daemon, top first. Each has its queries in `store/<part>`. */
const PARTS = 'api diagnose harness upkeep sync memory watcher capture privacy projects agents runtime'.split(' ');

/** The layers of src-main, top first. A file may import from its own row and from the rows below. */
const LAYERS = [
  'entry/',
  'shell/',
  'host/',
  'cli/',
  // The files directly in daemon/ put its parts together.
  'daemon/[^/]+$',
  ...PARTS.map((part) => `daemon/${part}/`),
  'daemon/store/',
  'base/',
].map((layer) => `^src-main/${layer}`);

/** @type {import('dependency-cruiser').IForbiddenRuleType[]} */
const RULES = [
  ...LAYERS.slice(1).map((layer, row) => ({
    name: 'imports-go-down',
    from: { path: layer },
    to: { path: LAYERS.slice(0, row + 1) },
  })),
  ...PARTS.slice(1).map((part, row) => ({
    name: 'queries-go-down',
    from: { path: `^src-main/daemon/(store/)?${part}/` },
    to: { path: `^src-main/daemon/store/(${PARTS.slice(0, row + 1).join('|')})/` },
  })),
  {
    name: 'only-the-gate-reads-markers-and-rules',
    from: { pathNot: '^src-main/daemon/(store/)?(privacy|projects)/' },
    to: { path: '^src-main/daemon/(store/privacy/withheld|projects/(rules|rule-history))\\.ts$' },
  },
  { name: 'every-file-has-a-layer', from: {}, to: { path: '^src-main/', pathNot: LAYERS } },
  { name: 'no-cycles', from: {}, to: { circular: true } },
  { name: 'imports-resolve', from: {}, to: { couldNotResolve: true } },
  {
    name: 'main-imports-only-shared',
    from: { path: '^src-main/' },
    to: { path: '^(src-renderer|tests|scripts|bin)/' },
  },
  {
    name: 'renderer-imports-only-shared',
    from: { path: '^src-renderer/' },
    to: { pathNot: ['^src-(renderer|shared)/', '^assets/icons/', 'node_modules/'] },
  },
  { name: 'shared-stands-alone', from: { path: '^src-shared/' }, to: { pathNot: ['^src-shared/', 'node_modules/'] } },
  {
    name: 'electron-only-in-shell',
    from: { pathNot: '^src-main/(shell|entry)/' },
    to: { path: 'node_modules/electron(-updater)?/' },
  },
  {
    name: 'sqlite-only-in-store',
    from: {
      pathNot: [
        '^src-main/daemon/store/',
        '^src-main/daemon/agents/foreign-database\\.ts$',
        '^src-main/host/instance-lock\\.ts$',
      ],
    },
    to: { path: 'node_modules/(@types/)?better-sqlite3/' },
  },
];

/** @type {import('dependency-cruiser').IConfiguration} */
export default {
  forbidden: RULES.map((rule) => ({ ...rule, severity: 'error' })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default', 'types'] },
  },
};
