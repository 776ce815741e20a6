"""The store's format. Its version is the number of migrations applied; a released migration never changes."""

SEARCH_SHARDS = 16

_SEARCH_TABLES = ";\n".join(
    f"CREATE VIRTUAL TABLE search_{number} USING fts5(tokens, content='', detail=none, tokenize=ascii)"
    for number in range(SEARCH_SHARDS)
)

# A statement ends at a semicolon that ends a line.
MIGRATIONS = [
    """
    CREATE TABLE agents (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        agent_id TEXT NOT NULL UNIQUE,
        config TEXT NOT NULL,
        origin TEXT,
        spawn_key TEXT
    );
    CREATE INDEX agents_by_spawn_key ON agents (spawn_key) WHERE spawn_key IS NOT NULL;

    CREATE TABLE sessions (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        session_id TEXT NOT NULL UNIQUE,
        agent_id TEXT NOT NULL REFERENCES agents (agent_id) ON DELETE CASCADE,
        workspace TEXT NOT NULL,
        provider TEXT NOT NULL,
        model TEXT,
        override TEXT,
        parent_session_id TEXT,
        isolation TEXT,
        fallback INTEGER,
        fallback_until REAL,
        wanted INTEGER NOT NULL DEFAULT 0,
        status TEXT NOT NULL DEFAULT 'stopped',
        title TEXT,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL
    );
    CREATE INDEX sessions_by_agent ON sessions (agent_id);
    CREATE INDEX sessions_by_workspace ON sessions (workspace);
    CREATE INDEX live_sessions ON sessions (key) WHERE status != 'stopped';

    CREATE TABLE slots (
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        provider TEXT NOT NULL,
        continuation TEXT,
        cwd TEXT,
        standing TEXT NOT NULL DEFAULT 'new',
        seen INTEGER NOT NULL DEFAULT 0,
        floor INTEGER NOT NULL DEFAULT 0,
        fork_of TEXT,
        fork_checkpoint TEXT,
        PRIMARY KEY (session, provider)
    ) WITHOUT ROWID;

    CREATE TABLE turns (
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        turn_id TEXT NOT NULL,
        state TEXT NOT NULL,
        first_seq INTEGER NOT NULL,
        start_seq INTEGER,
        end_seq INTEGER,
        idempotency_key TEXT,
        steerable INTEGER NOT NULL DEFAULT 0,
        cleared INTEGER NOT NULL DEFAULT 0,
        provider TEXT,
        continuation TEXT,
        checkpoint TEXT,
        workspace TEXT,
        started_at REAL,
        ended_at REAL,
        snapshot_owner TEXT,
        tree_before TEXT,
        tree_after TEXT,
        reverted_seq INTEGER,
        PRIMARY KEY (session, turn_id)
    ) WITHOUT ROWID;
    CREATE INDEX turns_in_order ON turns (session, start_seq);
    CREATE INDEX open_turns ON turns (session, first_seq) WHERE state != 'done';
    CREATE INDEX reverted_turns ON turns (session, reverted_seq) WHERE reverted_seq IS NOT NULL;
    CREATE INDEX turns_by_end ON turns (ended_at);
    CREATE UNIQUE INDEX turns_by_key ON turns (session, idempotency_key) WHERE idempotency_key IS NOT NULL;

    CREATE TABLE approvals (
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        approval_id TEXT NOT NULL,
        seq INTEGER NOT NULL,
        turn_id TEXT,
        pending INTEGER NOT NULL DEFAULT 1,
        PRIMARY KEY (session, approval_id)
    ) WITHOUT ROWID;

    CREATE TABLE allowed (
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        request TEXT NOT NULL,
        PRIMARY KEY (session, request)
    ) WITHOUT ROWID;

    CREATE TABLE changes (
        revision INTEGER PRIMARY KEY AUTOINCREMENT,
        noun TEXT NOT NULL,
        id TEXT NOT NULL,
        UNIQUE (noun, id)
    );

    CREATE TABLE commands (key INTEGER PRIMARY KEY, session INTEGER NOT NULL, body TEXT NOT NULL);
    CREATE INDEX commands_by_session ON commands (session);

    -- position is session << 32 | seq, so a session's events lie together and in order with no index.
    CREATE TABLE events (
        position INTEGER PRIMARY KEY,
        time TEXT NOT NULL,
        turn_id TEXT,
        type TEXT NOT NULL,
        item_id TEXT,
        body TEXT NOT NULL
    );
    CREATE INDEX finished_items ON events (item_id)
        WHERE type IN ('message_completed', 'reasoning_completed', 'tool_completed')
    """,
    """
    ALTER TABLE slots RENAME TO provider_histories;
    ALTER TABLE provider_histories RENAME COLUMN standing TO state;
    ALTER TABLE provider_histories RENAME COLUMN seen TO told_through;
    ALTER TABLE provider_histories RENAME COLUMN floor TO hidden_through;
    ALTER TABLE sessions RENAME COLUMN wanted TO should_run;

    -- In format 1, an agent's isolated sessions shared one state folder.
    ALTER TABLE sessions ADD COLUMN state_id TEXT;
    UPDATE sessions SET state_id = agent_id;

    ALTER TABLE agents ADD COLUMN own_folder TEXT;
    CREATE UNIQUE INDEX agents_by_own_folder ON agents (own_folder) WHERE own_folder IS NOT NULL;
    -- In format 1, a folder's own agent was the oldest one that was named after it.
    WITH named AS (
        SELECT key, json_extract(config, '$.workspace') AS folder, json_extract(config, '$.name') AS name
        FROM agents WHERE json_valid(config)
    )
    UPDATE agents SET own_folder = json_extract(config, '$.workspace') WHERE key IN (
        SELECT min(key) FROM named
        WHERE substr(rtrim(folder), -length(name) - 1) = '/' || name AND NOT instr(name, '/')
            OR folder = '/' AND name = 'root'
        GROUP BY folder
    );

    CREATE TABLE orphans (key INTEGER PRIMARY KEY, session_id TEXT NOT NULL, agent_id TEXT NOT NULL, state_id TEXT);

    CREATE INDEX turns_by_id ON turns (turn_id);
    DROP INDEX turns_by_end;
    CREATE TABLE turn_snapshots (
        turn_id TEXT PRIMARY KEY,
        shadow TEXT NOT NULL,
        workspace TEXT NOT NULL,
        began_at REAL NOT NULL,
        ended_at REAL,
        reports_tools INTEGER NOT NULL,
        state TEXT NOT NULL,
        problem TEXT,
        reverted INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX turn_snapshots_by_end ON turn_snapshots (ended_at);
    CREATE INDEX unconverted_snapshots ON turn_snapshots (shadow) WHERE state = 'format_1';
    -- A turn that changed nothing needs no row. Format 1 has no end snapshot for a turn that crashed.
    INSERT OR IGNORE INTO turn_snapshots
        SELECT turn_id, snapshot_owner, workspace, started_at, coalesce(ended_at, started_at), 0,
            CASE WHEN tree_before != tree_after THEN 'format_1' ELSE 'unavailable' END,
            CASE WHEN tree_before != tree_after THEN NULL
                ELSE 'Its workspace could not be snapshotted, or the server crashed during it.' END,
            0
        FROM turns WHERE started_at NOT NULL AND (tree_before = tree_after) IS NOT 1;
    CREATE TABLE format_1_trees (
        turn_id TEXT PRIMARY KEY REFERENCES turn_snapshots ON DELETE CASCADE,
        tree_before TEXT NOT NULL,
        tree_after TEXT NOT NULL,
        reverted_seq INTEGER
    );
    INSERT INTO format_1_trees SELECT turn_id, tree_before, tree_after, max(reverted_seq) FROM turns
        WHERE started_at NOT NULL AND tree_before != tree_after GROUP BY turn_id;
    CREATE TABLE reverts (
        turn_id TEXT NOT NULL REFERENCES turn_snapshots ON DELETE CASCADE,
        number INTEGER NOT NULL,
        paths TEXT NOT NULL,
        PRIMARY KEY (turn_id, number)
    );
    CREATE TABLE pending_reverts (
        shadow TEXT PRIMARY KEY,
        workspace TEXT NOT NULL,
        reapply INTEGER NOT NULL,
        selection TEXT NOT NULL
    );

    ALTER TABLE sessions ADD COLUMN detached INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE sessions ADD COLUMN worktree TEXT;
    ALTER TABLE sessions ADD COLUMN used_at TEXT;
    UPDATE sessions SET used_at = max(created_at, coalesce((
        SELECT max(time) FROM turns JOIN events ON position = (session << 32 | coalesce(end_seq, first_seq))
        WHERE session = key
    ), created_at));
    CREATE INDEX sessions_by_use ON sessions (used_at);
    CREATE INDEX histories_by_continuation ON provider_histories (continuation);

    ALTER TABLE sessions ADD COLUMN permissions TEXT;
    ALTER TABLE sessions ADD COLUMN limits TEXT;
    ALTER TABLE sessions ADD COLUMN tools TEXT;
    ALTER TABLE sessions ADD COLUMN tools_client_id TEXT;
    ALTER TABLE sessions ADD COLUMN usage TEXT;
    -- The events that a fork has copied are older than the fork.
    WITH used AS (
        SELECT session, json_extract(body, '$.usage') AS usage
        FROM sessions JOIN turns ON session = key JOIN events ON position = (session << 32 | end_seq)
        WHERE time >= created_at AND json_valid(body)
    ), totals AS (
        SELECT session, json_object(
            'input_tokens', sum(json_extract(usage, '$.input_tokens')),
            'cached_input_tokens', sum(json_extract(usage, '$.cached_input_tokens')),
            'output_tokens', sum(json_extract(usage, '$.output_tokens')),
            'cost_usd', sum(json_extract(usage, '$.cost_usd'))
        ) AS total FROM used WHERE usage NOT NULL GROUP BY session
    )
    UPDATE sessions SET usage = (SELECT total FROM totals WHERE session = key);
    CREATE TABLE tool_calls (
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        call_id TEXT NOT NULL,
        seq INTEGER NOT NULL,
        turn_id TEXT,
        pending INTEGER NOT NULL,
        PRIMARY KEY (session, call_id)
    ) WITHOUT ROWID;

    ALTER TABLE turns ADD COLUMN is_apply INTEGER NOT NULL DEFAULT 0;

    ALTER TABLE sessions ADD COLUMN added_rules TEXT;
    CREATE INDEX prompts ON events (position) WHERE type = 'user_message';
    CREATE TABLE waiting_steers (
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        seq INTEGER NOT NULL,
        turn_id TEXT NOT NULL,
        PRIMARY KEY (session, seq)
    ) WITHOUT ROWID;
    CREATE TABLE provider_reports (
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        provider TEXT NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (session, provider)
    );

    CREATE TABLE prompt_masks (
        turn_id TEXT NOT NULL,
        time TEXT NOT NULL,
        start INTEGER NOT NULL,
        length INTEGER NOT NULL,
        PRIMARY KEY (turn_id, time, start, length)
    ) WITHOUT ROWID;
    CREATE TABLE search_resets AS SELECT 0 AS count;
    CREATE TABLE search_progress (
        session INTEGER PRIMARY KEY,
        through INTEGER NOT NULL DEFAULT 0,
        title_tokens TEXT,
        pending INTEGER NOT NULL DEFAULT 1
    );
    CREATE INDEX unindexed_sessions ON search_progress (session) WHERE pending;
    INSERT INTO search_progress (session) SELECT key FROM sessions;
    CREATE TRIGGER index_session AFTER INSERT ON sessions
        BEGIN INSERT INTO search_progress (session) VALUES (new.key); END;
    CREATE TRIGGER index_title AFTER UPDATE OF title ON sessions WHEN new.title IS NOT old.title
        BEGIN UPDATE search_progress SET pending = 1 WHERE session = new.key; END;
    CREATE TRIGGER index_event AFTER INSERT ON events
        BEGIN UPDATE search_progress SET pending = 1 WHERE session = new.position >> 32 AND NOT pending; END;
    """
    + _SEARCH_TABLES,
]
