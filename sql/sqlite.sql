-- The tables of dq's store, version 0001. dq creates them itself when its account may.
-- DolphinScheduler's two tables are left as they are if they exist.
-- Generated from dq_task/store/tables.py by `python -m dq_task.store.ddl sql`.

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
    PRIMARY KEY (id)
);

CREATE INDEX dq_run_by_start ON dq_run (started_at);

CREATE INDEX dq_run_by_time ON dq_run (business_time);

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
    PRIMARY KEY (run_id, check_number),
    FOREIGN KEY(run_id) REFERENCES dq_run (id) ON DELETE CASCADE
);

CREATE INDEX dq_result_by_check ON dq_result (check_key, business_time);

CREATE INDEX dq_result_by_series ON dq_result (unique_code, business_time);

CREATE INDEX dq_result_by_table ON dq_result (datasource, table_name, business_time);

CREATE TABLE dq_statement (
    run_id VARCHAR(32) NOT NULL,
    statement_number INTEGER NOT NULL,
    place TEXT NOT NULL,
    sql_text TEXT NOT NULL,
    PRIMARY KEY (run_id, statement_number),
    FOREIGN KEY(run_id) REFERENCES dq_run (id) ON DELETE CASCADE
);

CREATE TABLE dq_result_statement (
    run_id VARCHAR(32) NOT NULL,
    check_number INTEGER NOT NULL,
    statement_number INTEGER NOT NULL,
    PRIMARY KEY (run_id, check_number, statement_number),
    FOREIGN KEY(run_id) REFERENCES dq_run (id) ON DELETE CASCADE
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

CREATE TABLE dq_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT dq_version_pkc PRIMARY KEY (version_num)
);

INSERT INTO dq_version (version_num) VALUES ('0001');
