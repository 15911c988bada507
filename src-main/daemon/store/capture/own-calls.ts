/**
 * SQL: whether a row of `activities` is a call to one of Hypha's MCP tools, as each agent spells them. Its arguments
 * and result repeat memory, and would bring back a spore that has since been superseded or forgotten.
 */
export const IS_OWN_CALL = `(action = 'mcp'
  AND (tool_name GLOB 'mcp__hypha__*' OR tool_name GLOB 'mcp_hypha_*' OR tool_name GLOB 'hypha[-_]*'))`;
