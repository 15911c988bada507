// The tables at the server. Members connect directly and can send any SQL, so every limit on them is stated here.
// The role that makes the tables owns them, and like a superuser is not bound by their policies.

import type { ClientBase } from 'pg';

export const SCHEMA_VERSION = 1;

const CHANNEL_PREFIX = 'hypha_';
// A channel's name has at most 63 bytes.
const CHANNEL_ID_LENGTH = 48;

/** Where a grove's news is announced. An announcement has no content, since any role may listen. */
export const channelOf = (groveId: string): string => CHANNEL_PREFIX + groveId.slice(0, CHANNEL_ID_LENGTH);

/** Whoever may create in a schema on the search path could otherwise replace the operators that a check uses. */
export const BUILT_INS_ONLY = 'SET search_path = pg_catalog, pg_temp';

const TABLES = `
  CREATE SCHEMA IF NOT EXISTS hypha;

  CREATE TABLE hypha.version AS SELECT ${SCHEMA_VERSION} AS number;

  CREATE TABLE hypha.groves (
    id text COLLATE "C" PRIMARY KEY CHECK (length(id) <= 128),
    founder name NOT NULL DEFAULT current_user
  );

  CREATE TABLE hypha.members (
    grove text COLLATE "C" NOT NULL REFERENCES hypha.groves ON DELETE CASCADE,
    role name NOT NULL,
    is_admin boolean NOT NULL DEFAULT false,
    PRIMARY KEY (role, grove)
  );

  CREATE TABLE hypha.streams (
    grove text COLLATE "C" NOT NULL REFERENCES hypha.groves ON DELETE CASCADE,
    stream text COLLATE "C" NOT NULL CHECK (stream ~ '^[A-Za-z0-9_-]{1,128}$'),
    member name NOT NULL DEFAULT current_user,
    head bigint NOT NULL DEFAULT 0,
    heard_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (grove, stream)
  );

  -- The sizes are above any that Hypha writes, and keep one member's row from exhausting every reader's memory.
  CREATE TABLE hypha.records (
    grove text COLLATE "C" NOT NULL,
    stream text COLLATE "C" NOT NULL,
    number bigint NOT NULL,
    subject text COLLATE "C" CHECK (length(subject) <= 256),
    erases text COLLATE "C" CHECK (length(erases) <= 256),
    header bytea NOT NULL CHECK (length(header) <= 4096),
    body bytea CHECK (length(body) <= 128 * 1024 * 1024),
    PRIMARY KEY (grove, stream, number),
    FOREIGN KEY (grove, stream) REFERENCES hypha.streams ON DELETE CASCADE
  );
  -- Ciphertext does not compress.
  ALTER TABLE hypha.records ALTER body SET STORAGE EXTERNAL;
  CREATE INDEX erasable ON hypha.records (subject) WHERE subject IS NOT NULL AND body IS NOT NULL;
  CREATE INDEX tombstones ON hypha.records (erases) WHERE erases IS NOT NULL;

  -- A view reads as its owner, which lets a policy on members ask about members.
  CREATE VIEW hypha.my_groves WITH (security_barrier) AS
    SELECT grove, is_admin FROM hypha.members WHERE role = current_user;`;

const AS_OWNER = `SECURITY DEFINER ${BUILT_INS_ONLY}`;

const FUNCTIONS = `
  CREATE FUNCTION hypha.has_grove(grove text) RETURNS boolean LANGUAGE sql STABLE ${AS_OWNER} AS $$
    SELECT EXISTS (SELECT FROM hypha.groves WHERE id = grove)
  $$;

  CREATE FUNCTION hypha.is_erasable(named hypha.records) RETURNS boolean LANGUAGE sql STABLE ${BUILT_INS_ONLY} AS $$
    SELECT named.erases IS NULL AND EXISTS (
      SELECT FROM hypha.records tombstone
      WHERE tombstone.grove = named.grove AND tombstone.erases IN (named.subject, named.stream || ':' || named.number)
    )
  $$;

  CREATE FUNCTION hypha.admit_founder() RETURNS trigger LANGUAGE plpgsql ${AS_OWNER} AS $$
  BEGIN
    INSERT INTO hypha.members (grove, role, is_admin) VALUES (NEW.id, NEW.founder, true);
    RETURN NULL;
  END $$;
  CREATE TRIGGER admit_founder AFTER INSERT ON hypha.groves FOR EACH ROW EXECUTE FUNCTION hypha.admit_founder();

  CREATE FUNCTION hypha.advance_heads() RETURNS trigger LANGUAGE plpgsql ${AS_OWNER} AS $$
  DECLARE batch record;
  BEGIN
    FOR batch IN
      SELECT grove, stream, min(number) AS lowest, max(number) AS highest, count(*) AS size FROM added GROUP BY 1, 2
    LOOP
      UPDATE hypha.streams SET head = batch.highest
      WHERE grove = batch.grove AND stream = batch.stream AND head = batch.lowest - 1 AND head + batch.size = batch.highest;
      IF NOT FOUND THEN
        RAISE unique_violation USING MESSAGE = 'the records do not follow the head of their stream', TABLE = 'records';
      END IF;
      PERFORM pg_notify('${CHANNEL_PREFIX}' || left(batch.grove, ${CHANNEL_ID_LENGTH}), '');
    END LOOP;
    RETURN NULL;
  END $$;
  CREATE TRIGGER advance_heads AFTER INSERT ON hypha.records
    REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION hypha.advance_heads();

  -- Otherwise a member could attach these to a table of their own, and run them as the owner on any rows.
  REVOKE EXECUTE ON FUNCTION hypha.admit_founder, hypha.advance_heads FROM PUBLIC;`;

const IS_MEMBER = 'grove IN (SELECT grove FROM hypha.my_groves)';
// No admin may remove or demote themselves, so a grove keeps one.
const MAY_MANAGE = 'role <> current_user AND grove IN (SELECT grove FROM hypha.my_groves WHERE is_admin)';

// A column that is not granted keeps its default, which is how a grove's founder and a stream's member are vouched for.
const ACCESS = `
  GRANT USAGE ON SCHEMA hypha TO PUBLIC;
  GRANT SELECT ON ALL TABLES IN SCHEMA hypha TO PUBLIC;

  ALTER TABLE hypha.groves ENABLE ROW LEVEL SECURITY;
  GRANT INSERT (id) ON hypha.groves TO PUBLIC;
  CREATE POLICY read ON hypha.groves FOR SELECT USING (id IN (SELECT grove FROM hypha.my_groves));
  CREATE POLICY found ON hypha.groves FOR INSERT WITH CHECK (founder = current_user);

  ALTER TABLE hypha.members ENABLE ROW LEVEL SECURITY;
  GRANT INSERT, UPDATE (is_admin), DELETE ON hypha.members TO PUBLIC;
  CREATE POLICY read ON hypha.members FOR SELECT USING (${IS_MEMBER});
  CREATE POLICY manage ON hypha.members USING (${MAY_MANAGE});

  ALTER TABLE hypha.streams ENABLE ROW LEVEL SECURITY;
  GRANT INSERT (grove, stream), UPDATE (heard_at) ON hypha.streams TO PUBLIC;
  CREATE POLICY read ON hypha.streams FOR SELECT USING (${IS_MEMBER});
  CREATE POLICY own ON hypha.streams USING (member = current_user AND ${IS_MEMBER})
    WITH CHECK (member = current_user AND ${IS_MEMBER} AND heard_at = now());

  ALTER TABLE hypha.records ENABLE ROW LEVEL SECURITY;
  GRANT INSERT, UPDATE (body) ON hypha.records TO PUBLIC;
  CREATE POLICY read ON hypha.records FOR SELECT USING (${IS_MEMBER});
  CREATE POLICY append ON hypha.records FOR INSERT WITH CHECK (
    ${IS_MEMBER} AND (grove, stream) IN (SELECT grove, stream FROM hypha.streams WHERE member = current_user)
  );
  CREATE POLICY erase ON hypha.records FOR UPDATE
    USING (${IS_MEMBER} AND hypha.is_erasable(records)) WITH CHECK (body IS NULL);`;

/** Makes the tables unless they are there. Call it in a transaction, which makes two first uses take turns. */
export async function ensureSchema(client: ClientBase): Promise<void> {
  await client.query("SELECT pg_advisory_xact_lock(hashtext('hypha.schema'))");
  const found = await client.query("SELECT FROM pg_tables WHERE schemaname = 'hypha' AND tablename = 'version'");
  if (found.rows.length === 0) await client.query(TABLES + FUNCTIONS + ACCESS);
}
