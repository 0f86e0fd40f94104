-- The tables of dq's store, version 0001. dq creates them itself when its account may.
-- DolphinScheduler's two tables are left as they are if they exist.
-- Generated from dq_task/store by `python -m dq_task.store.ddl sql`.

CREATE TABLE dq_alert (
    id INTEGER NOT NULL,
    channel VARCHAR(32) NOT NULL,
    state VARCHAR(8) NOT NULL,
    title TEXT NOT NULL,
    message TEXT,
    created_at BIGINT NOT NULL,
    due_at BIGINT,
    robot VARCHAR(32),
    tried_at BIGINT,
    failure TEXT,
    outage VARCHAR(32),
    outage_is_over BOOLEAN,
    streak INTEGER,
    streak_since BIGINT,
    PRIMARY KEY (id)
);

CREATE INDEX dq_alert_by_outage ON dq_alert (channel, outage);

CREATE INDEX dq_alert_by_robot ON dq_alert (robot, tried_at);

CREATE INDEX dq_alert_by_state ON dq_alert (state, channel);

CREATE TABLE dq_exclusion (
    id INTEGER NOT NULL,
    subject TEXT NOT NULL,
    run_id VARCHAR(32),
    first_day DATE,
    last_day DATE,
    unique_codes TEXT NOT NULL,
    run_name TEXT,
    undoes INTEGER,
    reason TEXT NOT NULL,
    made_by TEXT NOT NULL,
    created_at DATETIME NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE dq_run (
    id VARCHAR(32) NOT NULL,
    name TEXT NOT NULL,
    business_time DATETIME NOT NULL,
    time_zone VARCHAR(64) NOT NULL,
    started_at DATETIME NOT NULL,
    finished_at DATETIME NOT NULL,
    engine VARCHAR(32) NOT NULL,
    exit_status INTEGER NOT NULL,
    caller VARCHAR(255) NOT NULL,
    version VARCHAR(64) NOT NULL,
    source VARCHAR(32) NOT NULL,
    kind VARCHAR(8) NOT NULL,
    workflow_id VARCHAR(255),
    workflow_instance_id VARCHAR(255),
    task_instance_id VARCHAR(255),
    sequence_number BIGINT NOT NULL,
    is_summed BOOLEAN NOT NULL,
    PRIMARY KEY (id)
);

CREATE INDEX dq_run_by_source ON dq_run (source, business_time);

CREATE INDEX dq_run_by_start ON dq_run (started_at);

CREATE INDEX dq_run_by_summing ON dq_run (is_summed, business_time);

CREATE INDEX dq_run_by_time ON dq_run (business_time);

CREATE TABLE dq_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT dq_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE dq_waiver (
    id INTEGER NOT NULL,
    check_key VARCHAR(32) NOT NULL,
    name TEXT NOT NULL,
    reason TEXT NOT NULL,
    waived_by TEXT NOT NULL,
    created_at DATETIME NOT NULL,
    expires_at DATETIME NOT NULL,
    PRIMARY KEY (id)
);

CREATE INDEX dq_waiver_by_check ON dq_waiver (check_key);

CREATE TABLE IF NOT EXISTS t_ds_dq_execute_result (
    id INTEGER NOT NULL,
    process_definition_id INTEGER,
    process_instance_id INTEGER,
    task_instance_id INTEGER,
    rule_type INTEGER,
    rule_name VARCHAR(255),
    statistics_value DOUBLE,
    comparison_value DOUBLE,
    check_type INTEGER,
    threshold DOUBLE,
    operator INTEGER,
    failure_strategy INTEGER,
    state INTEGER,
    user_id INTEGER,
    comparison_type INTEGER,
    error_output_path TEXT,
    create_time DATETIME,
    update_time DATETIME,
    PRIMARY KEY (id)
);

CREATE TABLE IF NOT EXISTS t_ds_dq_task_statistics_value (
    id INTEGER NOT NULL,
    process_definition_id INTEGER,
    task_instance_id INTEGER,
    rule_id INTEGER NOT NULL,
    unique_code VARCHAR(255),
    statistics_name VARCHAR(255),
    statistics_value DOUBLE,
    data_time DATETIME,
    create_time DATETIME,
    update_time DATETIME,
    PRIMARY KEY (id),
    CONSTRAINT dq_history_by_series UNIQUE (unique_code, data_time, id)
);

CREATE TABLE dq_result (
    run_id VARCHAR(32) NOT NULL,
    check_number INTEGER NOT NULL,
    name TEXT NOT NULL,
    datasource VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    scope TEXT NOT NULL,
    business_time DATETIME NOT NULL,
    data_day DATE NOT NULL,
    outcome VARCHAR(16) NOT NULL,
    blocking BOOLEAN NOT NULL,
    actual TEXT,
    expected TEXT,
    band_low TEXT,
    band_high TEXT,
    rows_checked BIGINT,
    message TEXT NOT NULL,
    error_rows TEXT,
    error_row_count BIGINT NOT NULL,
    error_rows_capped BOOLEAN NOT NULL,
    unique_code VARCHAR(255),
    parameters TEXT,
    definition TEXT NOT NULL,
    result_id INTEGER,
    history_id INTEGER,
    check_key VARCHAR(32) NOT NULL,
    owner TEXT NOT NULL,
    block_group TEXT NOT NULL,
    waiver TEXT,
    dimension VARCHAR(32) NOT NULL,
    memory TEXT,
    chinese_message TEXT,
    areas TEXT NOT NULL,
    areas_key VARCHAR(32) NOT NULL,
    is_seed BOOLEAN NOT NULL,
    recency BIGINT NOT NULL,
    strand_key VARCHAR(32) NOT NULL,
    PRIMARY KEY (run_id, check_number),
    FOREIGN KEY(run_id) REFERENCES dq_run (id) ON DELETE CASCADE
);

CREATE INDEX dq_result_by_check ON dq_result (check_key, business_time);

CREATE INDEX dq_result_by_series ON dq_result (unique_code, business_time);

CREATE INDEX dq_result_by_strand ON dq_result (strand_key, business_time, recency);

CREATE INDEX dq_result_by_table ON dq_result (datasource, table_name, business_time);

CREATE INDEX dq_result_by_time ON dq_result (business_time, recency);

CREATE TABLE dq_result_statement (
    run_id VARCHAR(32) NOT NULL,
    check_number INTEGER NOT NULL,
    statement_number INTEGER NOT NULL,
    PRIMARY KEY (run_id, check_number, statement_number),
    FOREIGN KEY(run_id) REFERENCES dq_run (id) ON DELETE CASCADE
);

CREATE TABLE dq_statement (
    run_id VARCHAR(32) NOT NULL,
    statement_number INTEGER NOT NULL,
    place TEXT NOT NULL,
    sql_text TEXT NOT NULL,
    PRIMARY KEY (run_id, statement_number),
    FOREIGN KEY(run_id) REFERENCES dq_run (id) ON DELETE CASCADE
);

CREATE TABLE dq_area_set (
    areas_key VARCHAR(32) NOT NULL,
    areas TEXT NOT NULL,
    PRIMARY KEY (areas_key)
);

CREATE TABLE dq_audit (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    made_at BIGINT NOT NULL,
    user_id INTEGER,
    user_name VARCHAR(128) NOT NULL,
    action VARCHAR(64) NOT NULL,
    subject TEXT NOT NULL
);

CREATE INDEX dq_audit_by_user ON dq_audit (user_name, id);

CREATE TABLE dq_catalogue (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    kind VARCHAR(16) NOT NULL,
    name TEXT NOT NULL,
    name_digest VARCHAR(32) NOT NULL,
    given_id INTEGER,
    revision INTEGER NOT NULL,
    settings TEXT,
    UNIQUE (name_digest),
    UNIQUE (given_id)
);

CREATE TABLE dq_code_block (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    created_at BIGINT NOT NULL
);

CREATE TABLE dq_griffin_run_trace (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER,
    app_id VARCHAR(255),
    livy_state VARCHAR(32),
    sealed_sample TEXT
);

CREATE TABLE dq_griffin_stream (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL,
    name VARCHAR(128) NOT NULL,
    is_wanted BOOLEAN NOT NULL,
    revision INTEGER NOT NULL,
    server_id VARCHAR(16),
    home_id VARCHAR(16),
    heard_at BIGINT,
    started_at BIGINT,
    due_at BIGINT NOT NULL,
    failures INTEGER NOT NULL,
    error TEXT,
    sealed_order TEXT
);

CREATE TABLE dq_key_check (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    sample TEXT NOT NULL
);

CREATE TABLE dq_login_attempt (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    subject VARCHAR(32) NOT NULL,
    made_at BIGINT NOT NULL
);

CREATE INDEX dq_login_attempt_by_subject ON dq_login_attempt (subject, made_at);

CREATE TABLE dq_metric (
    name_key VARCHAR(32) NOT NULL,
    tmst BIGINT NOT NULL,
    measure_key VARCHAR(32) NOT NULL,
    origin_key VARCHAR(32) NOT NULL,
    size INTEGER NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (name_key, tmst, measure_key)
);

CREATE INDEX dq_metric_by_origin ON dq_metric (origin_key, tmst);

CREATE TABLE dq_metric_origin (
    origin_key VARCHAR(32) NOT NULL,
    name_key VARCHAR(32) NOT NULL,
    name VARCHAR(255) NOT NULL,
    areas TEXT NOT NULL,
    caller VARCHAR(255) NOT NULL,
    written_at BIGINT NOT NULL,
    PRIMARY KEY (origin_key)
);

CREATE INDEX dq_metric_origin_by_name ON dq_metric_origin (name_key);

CREATE TABLE dq_notice (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    content TEXT NOT NULL,
    due_at BIGINT NOT NULL
);

CREATE TABLE dq_queue_turn (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    turn BIGINT NOT NULL
);

CREATE TABLE dq_queued_run (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL,
    name VARCHAR(128) NOT NULL,
    origin VARCHAR(128) NOT NULL,
    saved_id INTEGER,
    state VARCHAR(16) NOT NULL,
    key_digest VARCHAR(32),
    order_digest VARCHAR(32),
    server_id VARCHAR(16),
    queued_at BIGINT NOT NULL,
    started_at BIGINT,
    heard_at BIGINT,
    finished_at BIGINT,
    exit_status INTEGER,
    http_status INTEGER,
    run_id VARCHAR(32),
    retried_as INTEGER,
    needs TEXT NOT NULL,
    areas TEXT,
    error TEXT,
    log TEXT,
    answer TEXT,
    rendering TEXT,
    sealed_order TEXT,
    UNIQUE (key_digest)
);

CREATE INDEX dq_queued_run_by_end ON dq_queued_run (finished_at);

CREATE INDEX dq_queued_run_by_origin ON dq_queued_run (origin, id);

CREATE INDEX dq_queued_run_by_saved ON dq_queued_run (saved_id, id);

CREATE INDEX dq_queued_run_by_state ON dq_queued_run (state, id);

CREATE INDEX dq_queued_run_by_user ON dq_queued_run (user_id, id);

CREATE TABLE dq_standing (
    check_key VARCHAR(32) NOT NULL,
    areas_key VARCHAR(32) NOT NULL,
    run_id VARCHAR(32) NOT NULL,
    check_number INTEGER NOT NULL,
    business_time DATETIME NOT NULL,
    recency BIGINT NOT NULL,
    is_failing BOOLEAN NOT NULL,
    PRIMARY KEY (check_key)
);

CREATE INDEX dq_standing_by_state ON dq_standing (is_failing, recency);

CREATE TABLE dq_strand (
    strand_key VARCHAR(32) NOT NULL,
    check_key VARCHAR(32) NOT NULL,
    areas_key VARCHAR(32) NOT NULL,
    datasource VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    folded_name TEXT NOT NULL,
    outcome VARCHAR(16) NOT NULL,
    is_seed BOOLEAN NOT NULL,
    first_time DATETIME NOT NULL,
    last_time DATETIME NOT NULL,
    last_recency BIGINT NOT NULL,
    PRIMARY KEY (strand_key)
);

CREATE INDEX dq_strand_by_areas ON dq_strand (areas_key);

CREATE INDEX dq_strand_by_check ON dq_strand (check_key);

CREATE INDEX dq_strand_by_time ON dq_strand (last_time, last_recency);

CREATE TABLE dq_summing_turn (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    taken_at BIGINT NOT NULL
);

CREATE TABLE dq_tally (
    tally_key VARCHAR(32) NOT NULL,
    day DATE NOT NULL,
    table_key VARCHAR(32) NOT NULL,
    areas_key VARCHAR(32) NOT NULL,
    datasource VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    dimension VARCHAR(32) NOT NULL,
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    no_baseline INTEGER NOT NULL,
    error INTEGER NOT NULL,
    PRIMARY KEY (tally_key)
);

CREATE INDEX dq_tally_by_areas ON dq_tally (areas_key, day);

CREATE INDEX dq_tally_by_day ON dq_tally (day);

CREATE TABLE dq_user (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name VARCHAR(128) NOT NULL,
    password_hash TEXT,
    is_admin BOOLEAN NOT NULL,
    is_active BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (name)
);

CREATE TABLE dq_deadline (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name VARCHAR(128) NOT NULL,
    user_id INTEGER NOT NULL,
    cron VARCHAR(255) NOT NULL,
    time_zone VARCHAR(64) NOT NULL,
    starts_at BIGINT,
    ends_at BIGINT,
    is_enabled BOOLEAN NOT NULL,
    alert_group VARCHAR(128),
    next_at BIGINT,
    revision BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    saved_id INTEGER,
    suite TEXT,
    look_back_seconds INTEGER NOT NULL,
    last_judged_at BIGINT,
    last_missed_at BIGINT,
    FOREIGN KEY(user_id) REFERENCES dq_user (id)
);

CREATE INDEX dq_deadline_by_next ON dq_deadline (next_at);

CREATE INDEX dq_deadline_by_user ON dq_deadline (user_id);

CREATE TABLE dq_grant (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL,
    datasource VARCHAR(255) NOT NULL,
    database_name VARCHAR(255) NOT NULL,
    FOREIGN KEY(user_id) REFERENCES dq_user (id)
);

CREATE INDEX dq_grant_by_user ON dq_grant (user_id);

CREATE TABLE dq_measure (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name VARCHAR(128) NOT NULL,
    live_name VARCHAR(32),
    user_id INTEGER NOT NULL,
    author_id INTEGER NOT NULL,
    document TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    UNIQUE (live_name),
    FOREIGN KEY(user_id) REFERENCES dq_user (id),
    FOREIGN KEY(author_id) REFERENCES dq_user (id)
);

CREATE INDEX dq_measure_by_user ON dq_measure (user_id);

CREATE TABLE dq_metric_owner (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name VARCHAR(128) NOT NULL,
    name_digest VARCHAR(32) NOT NULL,
    user_id INTEGER NOT NULL,
    UNIQUE (name_digest),
    FOREIGN KEY(user_id) REFERENCES dq_user (id)
);

CREATE INDEX dq_metric_owner_by_user ON dq_metric_owner (user_id);

CREATE TABLE dq_project (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name VARCHAR(128) NOT NULL,
    description TEXT NOT NULL,
    owner_id INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (name),
    FOREIGN KEY(owner_id) REFERENCES dq_user (id)
);

CREATE INDEX dq_project_by_owner ON dq_project (owner_id);

CREATE TABLE dq_saved_check (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name VARCHAR(128) NOT NULL,
    document TEXT NOT NULL,
    parameters TEXT NOT NULL,
    areas TEXT NOT NULL,
    check_count INTEGER NOT NULL,
    owner_id INTEGER NOT NULL,
    author_id INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    CONSTRAINT dq_saved_check_by_owner UNIQUE (owner_id, name),
    FOREIGN KEY(owner_id) REFERENCES dq_user (id),
    FOREIGN KEY(author_id) REFERENCES dq_user (id)
);

CREATE TABLE dq_schedule (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name VARCHAR(128) NOT NULL,
    user_id INTEGER NOT NULL,
    cron VARCHAR(255) NOT NULL,
    time_zone VARCHAR(64) NOT NULL,
    starts_at BIGINT,
    ends_at BIGINT,
    is_enabled BOOLEAN NOT NULL,
    alert_group VARCHAR(128),
    next_at BIGINT,
    revision BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    kind VARCHAR(16) NOT NULL,
    target_id BIGINT NOT NULL,
    parameters TEXT NOT NULL,
    FOREIGN KEY(user_id) REFERENCES dq_user (id)
);

CREATE INDEX dq_schedule_by_next ON dq_schedule (next_at);

CREATE INDEX dq_schedule_by_target ON dq_schedule (kind, target_id);

CREATE INDEX dq_schedule_by_user ON dq_schedule (user_id);

CREATE TABLE dq_token (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL,
    digest VARCHAR(64) NOT NULL,
    name VARCHAR(128) NOT NULL,
    is_session BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    FOREIGN KEY(user_id) REFERENCES dq_user (id),
    UNIQUE (digest)
);

CREATE INDEX dq_token_by_user ON dq_token (user_id);

CREATE TABLE dq_firing (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    schedule_id INTEGER NOT NULL,
    fire_time BIGINT NOT NULL,
    outcome VARCHAR(16) NOT NULL,
    started_id BIGINT,
    is_followed BOOLEAN NOT NULL,
    reason TEXT,
    reason_in_chinese TEXT,
    CONSTRAINT dq_firing_once UNIQUE (schedule_id, fire_time),
    FOREIGN KEY(schedule_id) REFERENCES dq_schedule (id)
);

CREATE INDEX dq_firing_followed ON dq_firing (is_followed);

CREATE TABLE dq_measure_job (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name VARCHAR(128) NOT NULL,
    live_name VARCHAR(32),
    user_id INTEGER NOT NULL,
    measure_id INTEGER NOT NULL,
    is_streaming BOOLEAN NOT NULL,
    settings TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (live_name),
    FOREIGN KEY(user_id) REFERENCES dq_user (id),
    FOREIGN KEY(measure_id) REFERENCES dq_measure (id)
);

CREATE INDEX dq_measure_job_by_measure ON dq_measure_job (measure_id);

CREATE INDEX dq_measure_job_by_user ON dq_measure_job (user_id);

CREATE TABLE dq_workflow (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL,
    name VARCHAR(128) NOT NULL,
    version INTEGER NOT NULL,
    is_online BOOLEAN NOT NULL,
    settings TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    CONSTRAINT dq_workflow_by_name UNIQUE (project_id, name),
    FOREIGN KEY(project_id) REFERENCES dq_project (id)
);

CREATE TABLE dq_measure_instance (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    job_id INTEGER NOT NULL,
    schedule_id INTEGER,
    fired_at BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    tmst BIGINT NOT NULL,
    run_id INTEGER,
    state VARCHAR(16),
    next_look_at BIGINT,
    looks_left INTEGER NOT NULL,
    message TEXT,
    FOREIGN KEY(job_id) REFERENCES dq_measure_job (id)
);

CREATE INDEX dq_measure_instance_by_age ON dq_measure_instance (created_at);

CREATE INDEX dq_measure_instance_by_job ON dq_measure_instance (job_id, id);

CREATE INDEX dq_measure_instance_by_look ON dq_measure_instance (next_look_at);

CREATE TABLE dq_workflow_node (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL,
    workflow_id INTEGER,
    code BIGINT NOT NULL,
    name VARCHAR(128) NOT NULL,
    version INTEGER NOT NULL,
    definition TEXT NOT NULL,
    upstream_codes TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    CONSTRAINT dq_workflow_node_by_code UNIQUE (project_id, code),
    FOREIGN KEY(project_id) REFERENCES dq_project (id),
    FOREIGN KEY(workflow_id) REFERENCES dq_workflow (id)
);

CREATE INDEX dq_workflow_node_by_workflow ON dq_workflow_node (workflow_id);

CREATE TABLE dq_workflow_trigger (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    workflow_id INTEGER NOT NULL,
    user_id INTEGER NOT NULL,
    "plan" TEXT NOT NULL,
    FOREIGN KEY(workflow_id) REFERENCES dq_workflow (id),
    FOREIGN KEY(user_id) REFERENCES dq_user (id)
);

CREATE INDEX dq_workflow_trigger_by_workflow ON dq_workflow_trigger (workflow_id);

CREATE TABLE dq_workflow_instance (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL,
    workflow_id INTEGER NOT NULL,
    trigger_id INTEGER NOT NULL,
    name VARCHAR(255) NOT NULL,
    state VARCHAR(32) NOT NULL,
    lane VARCHAR(32) NOT NULL,
    revision INTEGER NOT NULL,
    run_times INTEGER NOT NULL,
    is_overdue BOOLEAN NOT NULL,
    business_time BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at BIGINT,
    FOREIGN KEY(project_id) REFERENCES dq_project (id),
    FOREIGN KEY(workflow_id) REFERENCES dq_workflow (id),
    FOREIGN KEY(trigger_id) REFERENCES dq_workflow_trigger (id)
);

CREATE INDEX dq_workflow_instance_by_end ON dq_workflow_instance (ended_at);

CREATE INDEX dq_workflow_instance_by_project ON dq_workflow_instance (project_id, id);

CREATE INDEX dq_workflow_instance_by_trigger ON dq_workflow_instance (trigger_id);

CREATE INDEX dq_workflow_instance_by_workflow ON dq_workflow_instance (workflow_id, ended_at);

CREATE TABLE dq_workflow_task (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    instance_id INTEGER NOT NULL,
    code BIGINT NOT NULL,
    name VARCHAR(128) NOT NULL,
    retry INTEGER NOT NULL,
    is_current BOOLEAN NOT NULL,
    is_overdue BOOLEAN NOT NULL,
    state VARCHAR(32) NOT NULL,
    note TEXT NOT NULL,
    queued_id INTEGER,
    run_id VARCHAR(32),
    due_at BIGINT NOT NULL,
    started_at BIGINT,
    ended_at BIGINT,
    FOREIGN KEY(instance_id) REFERENCES dq_workflow_instance (id)
);

CREATE INDEX dq_workflow_task_by_instance ON dq_workflow_task (instance_id);

CREATE INDEX dq_workflow_task_by_run ON dq_workflow_task (run_id);

INSERT INTO dq_version (version_num) VALUES ('0001');
