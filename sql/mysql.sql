-- The tables of dq's store, version 0001. dq creates them itself when its account may.
-- DolphinScheduler's two tables are left as they are if they exist.
-- Generated from dq_task/store/tables.py by `python -m dq_task.store.ddl sql`.

CREATE TABLE IF NOT EXISTS t_ds_dq_execute_result (
    id INTEGER NOT NULL AUTO_INCREMENT,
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
)ENGINE=InnoDB CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS t_ds_dq_task_statistics_value (
    id INTEGER NOT NULL AUTO_INCREMENT,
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
)ENGINE=InnoDB CHARSET=utf8mb4;

CREATE TABLE dq_run (
    id VARCHAR(32) NOT NULL,
    name TEXT(16777216) NOT NULL,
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
)ENGINE=InnoDB CHARSET=utf8mb4;

CREATE INDEX dq_run_by_start ON dq_run (started_at);

CREATE INDEX dq_run_by_time ON dq_run (business_time);

CREATE TABLE dq_result (
    run_id VARCHAR(32) NOT NULL,
    check_number INTEGER NOT NULL,
    name TEXT(16777216) NOT NULL,
    datasource VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    scope TEXT(16777216) NOT NULL,
    business_time DATETIME NOT NULL,
    data_day DATE NOT NULL,
    outcome VARCHAR(16) NOT NULL,
    blocking BOOL NOT NULL,
    actual TEXT,
    expected TEXT,
    band_low TEXT,
    band_high TEXT,
    rows_checked BIGINT,
    message TEXT(16777216) NOT NULL,
    error_rows TEXT,
    error_row_count BIGINT NOT NULL,
    error_rows_capped BOOL NOT NULL,
    unique_code VARCHAR(255),
    parameters TEXT(16777216),
    definition TEXT(16777216) NOT NULL,
    result_id INTEGER,
    history_id INTEGER,
    check_key VARCHAR(32) NOT NULL,
    owner TEXT NOT NULL,
    block_group TEXT NOT NULL,
    waiver TEXT(16777216),
    dimension VARCHAR(32) NOT NULL,
    memory TEXT(16777216),
    PRIMARY KEY (run_id, check_number),
    FOREIGN KEY(run_id) REFERENCES dq_run (id) ON DELETE CASCADE
)ENGINE=InnoDB CHARSET=utf8mb4;

CREATE INDEX dq_result_by_check ON dq_result (check_key, business_time);

CREATE INDEX dq_result_by_series ON dq_result (unique_code, business_time);

CREATE INDEX dq_result_by_table ON dq_result (datasource, table_name, business_time);

CREATE TABLE dq_statement (
    run_id VARCHAR(32) NOT NULL,
    statement_number INTEGER NOT NULL,
    place TEXT NOT NULL,
    sql_text TEXT(16777216) NOT NULL,
    PRIMARY KEY (run_id, statement_number),
    FOREIGN KEY(run_id) REFERENCES dq_run (id) ON DELETE CASCADE
)ENGINE=InnoDB CHARSET=utf8mb4;

CREATE TABLE dq_result_statement (
    run_id VARCHAR(32) NOT NULL,
    check_number INTEGER NOT NULL,
    statement_number INTEGER NOT NULL,
    PRIMARY KEY (run_id, check_number, statement_number),
    FOREIGN KEY(run_id) REFERENCES dq_run (id) ON DELETE CASCADE
)ENGINE=InnoDB CHARSET=utf8mb4;

CREATE TABLE dq_waiver (
    id INTEGER NOT NULL AUTO_INCREMENT,
    check_key VARCHAR(32) NOT NULL,
    name TEXT(16777216) NOT NULL,
    reason TEXT(16777216) NOT NULL,
    waived_by TEXT NOT NULL,
    created_at DATETIME NOT NULL,
    expires_at DATETIME NOT NULL,
    PRIMARY KEY (id)
)ENGINE=InnoDB CHARSET=utf8mb4;

CREATE INDEX dq_waiver_by_check ON dq_waiver (check_key);

CREATE TABLE dq_exclusion (
    id INTEGER NOT NULL AUTO_INCREMENT,
    subject TEXT(16777216) NOT NULL,
    run_id VARCHAR(32),
    first_day DATE,
    last_day DATE,
    unique_codes TEXT(16777216) NOT NULL,
    run_name TEXT(16777216),
    undoes INTEGER,
    reason TEXT(16777216) NOT NULL,
    made_by TEXT NOT NULL,
    created_at DATETIME NOT NULL,
    PRIMARY KEY (id)
)ENGINE=InnoDB CHARSET=utf8mb4;

CREATE TABLE dq_alert (
    id INTEGER NOT NULL AUTO_INCREMENT,
    channel VARCHAR(32) NOT NULL,
    state VARCHAR(8) NOT NULL,
    title TEXT(16777216) NOT NULL,
    message TEXT(16777216),
    created_at BIGINT NOT NULL,
    due_at BIGINT,
    robot VARCHAR(32),
    tried_at BIGINT,
    failure TEXT,
    outage VARCHAR(32),
    outage_is_over BOOL,
    streak INTEGER,
    streak_since BIGINT,
    PRIMARY KEY (id)
)ENGINE=InnoDB CHARSET=utf8mb4;

CREATE INDEX dq_alert_by_outage ON dq_alert (channel, outage);

CREATE INDEX dq_alert_by_robot ON dq_alert (robot, tried_at);

CREATE INDEX dq_alert_by_state ON dq_alert (state, channel);

CREATE TABLE dq_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT dq_version_pkc PRIMARY KEY (version_num)
)ENGINE=InnoDB CHARSET=utf8mb4;

INSERT INTO dq_version (version_num) VALUES ('0001');
